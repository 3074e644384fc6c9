package sale

// State is what a shopper can expect of a claim on an item.
type State string

// The states.
const (
	StateUpcoming State = "upcoming"
	StateOpen     State = "open"
	StateAllHeld  State = "all_held"
	StateSoldOut  State = "sold_out"
	StatePaused   State = "paused"
	StateEnded    State = "ended"
)

// Counts says where an item's units are.
type Counts struct {
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Sold      int64 `json:"sold"`
}

// Counts splits the item's units, given how many are taken (held or sold) and sold.
func (i Item) Counts(taken, sold int64) Counts {
	counts := Counts{Held: max(taken-sold, 0), Sold: sold}
	if sold < i.Stock {
		counts.Available = max(i.Stock+i.Overbook-taken, 0)
	}
	return counts
}

// StockState is open, all_held or sold_out. At price 0 a held unit is only
// waiting to be stored, so it will not come back.
func (i Item) StockState(counts Counts) State {
	switch {
	case counts.Available > 0:
		return StateOpen
	case counts.Sold >= i.Stock || i.Price == 0:
		return StateSoldOut
	default:
		return StateAllHeld
	}
}

// Stamp orders the states of one gate. Every load raises the epoch, and every
// change within an epoch raises the version.
type Stamp struct {
	Epoch   int64
	Version int64
}

// After reports whether s is a later state than other.
func (s Stamp) After(other Stamp) bool {
	return s.Epoch > other.Epoch || s.Epoch == other.Epoch && s.Version > other.Version
}

// Mark is an item's availability at one state of its gate. The later stamp
// wins, so a late "sold out" cannot overwrite a restock.
type Mark struct {
	ActivityID string
	ItemID     string
	Stamp      Stamp
	Available  int64
	// State is open, all_held or sold_out.
	State State
}

// Tally is the ledger's count of an item. Version rises with every change.
type Tally struct {
	Held    int64
	Sold    int64
	Orders  int64
	Version int64
}

// Taken counts the units that are held or sold.
func (t Tally) Taken() int64 { return t.Held + t.Sold }
