package sale

// State is what a shopper can expect of a claim on an item.
type State string

// The states.
const (
	StateUpcoming        State = "upcoming"
	StateEntering        State = "entering"
	StateDrawing         State = "drawing"
	StateEarlyAccess     State = "early_access"
	StateOpen            State = "open"
	StateBetweenReleases State = "between_releases"
	StateAllHeld         State = "all_held"
	StateSoldOut         State = "sold_out"
	StatePaused          State = "paused"
	StateEnded           State = "ended"
)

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
// wins, so a late "sold out" cannot overwrite a restock. It counts the whole
// stock, so it stays true across a release: see Round.Narrow.
type Mark struct {
	ActivityID string
	ItemID     string
	Stamp      Stamp
	Available  int64
	// Taken counts the item's own units that are held or sold.
	Taken int64
	// Waiting is the length of its line.
	Waiting int64
	// State is open, all_held or sold_out; or drawing, until a draw has been served.
	State State
}
