package snapshot

import (
	"sync"
	"sync/atomic"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
)

// Activity is one revision of a listed activity, with its items' latest marks.
type Activity struct {
	gate.Listing
	items map[string]*Item
	// ordered has the items as the definition lists them.
	ordered []*Item

	readAt   atomic.Int64 // Unix nanoseconds of the last try to read the counts.
	reading  atomic.Pointer[reading]
	rendered atomic.Pointer[rendering]
	// renderer is held while rendering, so that a crowd waits for one result.
	renderer sync.Mutex
	lull     atomic.Pointer[lull]
}

// Item is an item with its latest mark.
type Item struct {
	sale.Item
	Paused   bool
	activity *Activity
	round    atomic.Pointer[round]
	// mark is shared with the activity's other revisions, so that news which
	// arrives during a swap is not lost.
	mark *atomic.Pointer[sale.Mark]
}

func newActivity(listing gate.Listing, before *Activity) *Activity {
	a := &Activity{Listing: listing, items: make(map[string]*Item, len(listing.Spec.Items))}
	for _, terms := range listing.Spec.Items {
		item := &Item{Item: terms, Paused: listing.Spec.ItemPaused(terms), activity: a}
		if before != nil && before.Code == a.Code && before.items[terms.ID] != nil {
			item.mark = before.items[terms.ID].mark
		} else {
			item.mark = &atomic.Pointer[sale.Mark]{}
			// Until Redis says otherwise only a draw refuses here. The stamp keeps out
			// the marks of an earlier activity with the same id.
			first := &sale.Mark{Stamp: sale.Stamp{Epoch: listing.Epoch}, Available: listing.Spec.MostUnits(terms), State: sale.StateOpen}
			if listing.Spec.Draw != nil {
				first.State = sale.StateDrawing
			}
			item.mark.Store(first)
		}
		a.items[terms.ID], a.ordered = item, append(a.ordered, item)
	}
	return a
}

// Item returns nil for an unknown id.
func (a *Activity) Item(id string) *Item { return a.items[id] }

func (a *Activity) apply(mark sale.Mark) {
	item := a.items[mark.ItemID]
	if item == nil {
		return
	}
	for {
		current := item.mark.Load()
		if !mark.Stamp.After(current.Stamp) || item.mark.CompareAndSwap(current, &mark) {
			return
		}
	}
}
