package sale

import "time"

// The limits of a line. The gate keeps a queue for each quantity, and a shopper's entries in one value.
const (
	MaxEntries        = 5_000_000
	MaxShopperEntries = 200
	MaxEntryQuantity  = 100
)

// EntryID is a snowflake id, from the same source as those of orders.
type EntryID int64

// ParseEntryID reads an id in the one spelling that String gives it.
func ParseEntryID(text string) (EntryID, bool) {
	id, ok := ParseOrderID(text)
	return EntryID(id), ok
}

func (id EntryID) String() string { return OrderID(id).String() }

// MarshalText makes the id a JSON string.
func (id EntryID) MarshalText() ([]byte, error) { return OrderID(id).MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (id *EntryID) UnmarshalText(text []byte) error {
	parsed, ok := ParseEntryID(string(text))
	*id = parsed
	return require("entry_id", ok, "is not an entry id")
}

// EntryStatus is where an entry stands.
type EntryStatus string

// The statuses. Lost is never stored: it is waiting, once the sale is over.
const (
	EntryWaiting   EntryStatus = "waiting"
	EntryWon       EntryStatus = "won"
	EntryWithdrawn EntryStatus = "withdrawn"
	EntrySkipped   EntryStatus = "skipped"
	EntryLost      EntryStatus = "lost"
)

// EntryStatuses lists them all.
var EntryStatuses = []EntryStatus{EntryWaiting, EntryWon, EntryWithdrawn, EntrySkipped, EntryLost}

// EntryStatus returns what a stored status means now.
func (s *Spec) EntryStatus(stored EntryStatus, now time.Time) EntryStatus {
	if stored == EntryWaiting && s.Phase(now) == StateEnded {
		return EntryLost
	}
	return stored
}

// SkipReason says why an entry got nothing when its turn came.
type SkipReason string

// The reasons.
const (
	SkippedBlocked      SkipReason = "blocked"
	SkippedLimitReached SkipReason = "limit_reached"
)

// Entry is a shopper's wish for units of an item, which waits in the item's line.
type Entry struct {
	ID       EntryID `json:"entry_id"`
	ItemID   string  `json:"item_id"`
	Quantity int64   `json:"quantity"`
	// Price is that of a unit when the shopper entered, and the one they would pay.
	Price   int64       `json:"price"`
	Status  EntryStatus `json:"status"`
	Reason  *SkipReason `json:"reason"`
	OrderID *OrderID    `json:"order_id"`
}

// ShopEntry is an entry as its shopper reads it. Position counts from 1, and is
// null unless the entry waits in a line that has its order.
type ShopEntry struct {
	Entry
	Position *int64 `json:"position"`
}

// Waiter is an entry in a line, as a gate finds it.
type Waiter struct {
	ID        EntryID
	ShopperID string
}

// AdminEntry is an entry as the ledger has it.
type AdminEntry struct {
	Entry
	ActivityID string    `json:"activity_id"`
	ShopperID  string    `json:"shopper_id"`
	EnteredAt  time.Time `json:"entered_at"`
	// InDraw says that the entry is on the draw's sealed list, or will be.
	InDraw    bool `json:"in_draw"`
	Rehearsal bool `json:"rehearsal,omitempty"`
}

// EntryCount is a number of entries, and of the units that they ask for.
type EntryCount struct {
	Count int64 `json:"count"`
	Units int64 `json:"units"`
}

// EntryCounts are an item's entries by status.
type EntryCounts map[EntryStatus]EntryCount

// Total counts the entries of every status.
func (c EntryCounts) Total() (total int64) {
	for _, of := range c {
		total += of.Count
	}
	return total
}
