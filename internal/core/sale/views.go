package sale

import "time"

// Page is one page of a list. Next is null on the last.
type Page[T any] struct {
	Data []T     `json:"data"`
	Next *string `json:"next"`
}

// AdminActivity is an activity as an admin reads it.
type AdminActivity struct {
	ID string `json:"id"`
	Header
	// Pools hides the header's, in JSON too.
	Pools      []AdminPool `json:"pools,omitempty"`
	Items      []AdminItem `json:"items"`
	State      State       `json:"state"`
	Paused     bool        `json:"paused"`
	EndedAt    *time.Time  `json:"ended_at,omitempty"`
	ArchivedAt *time.Time  `json:"archived_at,omitempty"`
	Source     Source      `json:"source"`
	Revision   int64       `json:"revision"`
	// HasOrders counts ended ones too, and entries. Only a rehearsal can be deleted with any.
	HasOrders bool `json:"has_orders"`
	// Upstream is left out for a pushed activity.
	Upstream *Upstream `json:"upstream,omitempty"`
}

// AdminItem is an item with its live counts.
type AdminItem struct {
	Item
	Counts
	NextReleaseAt *time.Time `json:"next_release_at,omitempty"`
	State         State      `json:"state"`
	Paused        bool       `json:"paused"`
	// UnusedCodes is set for a coupon with the shop's own codes.
	UnusedCodes *int64 `json:"unused_codes,omitempty"`
	// Waiting is left out where there is no line, here and for shoppers.
	Waiting *int64      `json:"waiting,omitempty"`
	Entries EntryCounts `json:"entries,omitempty"`
}

// Definition drops what the server added.
func (a AdminActivity) Definition() Definition {
	d := Definition{ID: a.ID, Header: a.Header, Items: make([]Item, len(a.Items))}
	d.Enabled = normalSwitch(d.Enabled)
	for n, item := range a.Items {
		d.Items[n] = item.Item
		d.Items[n].Enabled = normalSwitch(item.Enabled)
	}
	d.Pools = nil
	for _, pool := range a.Pools {
		d.Pools = append(d.Pools, pool.Pool)
	}
	return d
}

// ShopActivity is an activity as a shopper reads it.
type ShopActivity struct {
	ID string `json:"id"`
	Header
	State State `json:"state"`
	// ItemCount is more than len(Items) in a list that was asked for fewer.
	ItemCount int `json:"item_count"`
	// These two come last, as a node writes them apart from the rest.
	Items      []ShopItem `json:"items"`
	ServerTime time.Time  `json:"server_time"`
}

// ShopItem is an item with what is left of it. ClaimURL, and ClaimCode with which it ends, are set once anyone may claim.
type ShopItem struct {
	Item
	Remaining     int64      `json:"remaining"`
	NextReleaseAt *time.Time `json:"next_release_at,omitempty"`
	State         State      `json:"state"`
	ClaimURL      string     `json:"claim_url,omitempty"`
	ClaimCode     string     `json:"claim_code,omitempty"`
	// EntryURL is set while the item takes entries.
	EntryURL string `json:"entry_url,omitempty"`
	Waiting  *int64 `json:"waiting,omitempty"`
}

// Audit is the verdict on the promises.
type Audit struct {
	// OK says that there is no problem, and that Redis and MySQL take writes.
	OK bool `json:"ok"`
	// InFlight counts unstored claims and unapplied changes. Gate and ledger
	// are compared only for activities that have none.
	InFlight int64     `json:"in_flight"`
	Problems []Problem `json:"problems"`
	// NotChecked names the activities for which they were not.
	NotChecked []Unchecked `json:"not_checked"`
	Troubles   []Trouble   `json:"troubles"`
}

// Unchecked is an activity whose gate was not compared with its orders.
type Unchecked struct {
	ActivityID string `json:"activity_id"`
	Title      string `json:"title"`
	Reason     string `json:"reason"`
}

// Acknowledgement says that staff have seen to a rejected order.
type Acknowledgement struct {
	OrderID OrderID   `json:"order_id"`
	At      time.Time `json:"acknowledged_at"`
	// Replayed says that they had done so before.
	Replayed bool `json:"replayed,omitempty"`
}

// Problem is a broken promise.
type Problem struct {
	Promise    Promise `json:"promise"`
	ActivityID string  `json:"activity_id,omitempty"`
	ItemID     string  `json:"item_id,omitempty"`
	Detail     string  `json:"detail"`
	// RejectedOrders are those to acknowledge, if that is the problem.
	RejectedOrders []OrderID `json:"rejected_order_ids,omitempty"`
}

// Promise names one of the promises.
type Promise string

// The promises.
const (
	NoOversell       Promise = "no_oversell"
	NoUndersell      Promise = "no_undersell"
	WinKept          Promise = "win_kept"
	OneLiveOrder     Promise = "one_live_order"
	NoMoneyDropped   Promise = "no_money_dropped"
	EntryKept        Promise = "entry_kept"
	NobodyPassedOver Promise = "nobody_passed_over"
)

// DeadLetter is a message that could not be stored.
type DeadLetter struct {
	ID         int64     `json:"id,string"`
	ActivityID string    `json:"activity_id,omitempty"`
	OrderIDs   []OrderID `json:"order_ids"`
	Error      string    `json:"error"`
	Attempts   int       `json:"attempts"`
	FailedAt   time.Time `json:"failed_at"`
	// RetryAt is set for a message that is still tried, and so not dead yet.
	RetryAt *time.Time `json:"retry_at,omitempty"`
	// Unreadable says that OrderIDs is empty because nobody knows what it holds.
	Unreadable bool `json:"unreadable"`
	// Body is the start of the message, as text.
	Body string `json:"body"`
}
