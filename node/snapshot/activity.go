package snapshot

import (
	"bytes"
	"encoding/json"
	"sync/atomic"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
)

// Activity is one revision of a listed activity, with its items' latest marks.
type Activity struct {
	gate.Listing
	items map[string]*Item

	readAt   atomic.Int64 // Unix nanoseconds of the last try to read the counts.
	reading  atomic.Pointer[reading]
	rendered atomic.Pointer[rendering]
}

// Item is an item with its latest mark.
type Item struct {
	sale.Item
	Paused bool
	// mark is shared with the activity's other revisions, so that news which
	// arrives during a swap is not lost.
	mark *atomic.Pointer[sale.Mark]
}

func newActivity(listing gate.Listing, before *Activity) *Activity {
	a := &Activity{Listing: listing, items: make(map[string]*Item, len(listing.Spec.Items))}
	for _, terms := range listing.Spec.Items {
		item := &Item{Item: terms, Paused: listing.Spec.ItemPaused(terms)}
		if before != nil && before.Code == a.Code && before.items[terms.ID] != nil {
			item.mark = before.items[terms.ID].mark
		} else {
			item.mark = &atomic.Pointer[sale.Mark]{}
			// Until Redis says otherwise nothing is refused here. The stamp keeps out
			// the marks of an earlier activity with the same id.
			item.mark.Store(&sale.Mark{Stamp: sale.Stamp{Epoch: listing.Epoch}, Available: listing.Spec.MostUnits(terms), State: sale.StateOpen})
		}
		a.items[terms.ID] = item
	}
	return a
}

// Item returns nil for an unknown id.
func (a *Activity) Item(id string) *Item { return a.items[id] }

// Stock says whether the item was open, all held or sold out when last heard of.
func (i *Item) Stock() sale.State { return i.mark.Load().State }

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

// rendering is an activity's JSON up to the value of server_time, its last field.
type rendering struct {
	phase   sale.State
	started bool
	expired []bool
	marks   []*sale.Mark
	head    []byte
}

// AppendJSON appends the activity as shoppers read it.
func (a *Activity) AppendJSON(body []byte, now time.Time) []byte {
	r := a.rendered.Load()
	if r == nil || !a.current(r, now) {
		r = a.render(now)
		a.rendered.Store(r)
	}
	return append(AppendTime(append(body, r.head...), now), '}')
}

// AppendTime appends a time as a JSON string.
func AppendTime(body []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(body, '"'), "2006-01-02T15:04:05.000Z"), '"')
}

func (a *Activity) current(r *rendering, now time.Time) bool {
	if r.phase != a.Spec.Phase(now) || r.started == now.Before(a.Spec.StartsAt) {
		return false
	}
	for n := range a.Spec.Items {
		if item := a.items[a.Spec.Items[n].ID]; item.mark.Load() != r.marks[n] || item.Expired(now) != r.expired[n] {
			return false
		}
	}
	return true
}

func (a *Activity) render(now time.Time) *rendering {
	spec := &a.Spec
	r := &rendering{phase: spec.Phase(now), started: !now.Before(spec.StartsAt)}
	view := sale.ShopActivity{ID: spec.ID, Header: spec.Header, State: r.phase}
	for _, terms := range spec.Items {
		mark := a.items[terms.ID].mark.Load()
		item := sale.ShopItem{Item: terms, Remaining: mark.Available, State: spec.ItemState(terms, mark.State, now)}
		if terms.Stock == sale.NoOwnStock {
			item.Stock = sale.OwnStock(spec.MostUnits(terms)) // Storefronts show what remains as a share of it.
		}
		r.expired = append(r.expired, terms.Expired(now))
		if r.started {
			item.ClaimURL = "/api/v1/activities/" + spec.ID + "/items/" + terms.ID + "/claims/" + a.Code
		}
		view.Items, r.marks = append(view.Items, item), append(r.marks, mark)
	}
	encoded, _ := json.Marshal(view) // The listing came as JSON.
	const lastField = `"server_time":`
	r.head = encoded[:bytes.LastIndex(encoded, []byte(lastField))+len(lastField)]
	return r
}
