package snapshot

import (
	"bytes"
	"encoding/json"
	"sync/atomic"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// rendering is an activity's JSON, with what it was made from.
type rendering struct {
	// until is when the clock outdates it.
	until time.Time
	marks []*sale.Mark

	whole *httpapi.Piece
	// ends has the length of the text with no item, with one, and so on.
	ends []int
	// short is the last shorter piece that was asked for. A storefront always asks for the same.
	short atomic.Pointer[httpapi.Piece]
}

// Rendered returns the activity as shoppers read it, up to the end of its first items.
// The caller closes the list and adds server_time. All readers share the result.
func (a *Activity) Rendered(now time.Time, items int) *httpapi.Piece {
	r := a.renderingAt(now)
	if items >= len(a.Spec.Items) {
		return r.whole
	}
	short := r.short.Load()
	if short == nil || len(short.Text) != r.ends[items] {
		short = httpapi.NewPiece(r.whole.Text[:r.ends[items]])
		r.short.Store(short)
	}
	return short
}

func (a *Activity) renderingAt(now time.Time) *rendering {
	if r := a.rendered.Load(); a.current(r, now) {
		return r
	}
	a.renderer.Lock()
	defer a.renderer.Unlock()
	r := a.rendered.Load()
	if !a.current(r, now) {
		r = a.render(now)
		a.rendered.Store(r)
	}
	return r
}

func (a *Activity) current(r *rendering, now time.Time) bool {
	if r == nil || !r.until.Equal(a.NextChange(now)) {
		return false
	}
	for n, item := range a.ordered {
		if item.mark.Load() != r.marks[n] {
			return false
		}
	}
	return true
}

func (a *Activity) render(now time.Time) *rendering {
	spec := &a.Spec
	r := &rendering{until: a.NextChange(now)}
	view := sale.ShopActivity{ID: spec.ID, Header: spec.Public(), State: spec.Phase(now), ItemCount: len(spec.Items)}
	for _, terms := range spec.Items {
		mark, round := a.items[terms.ID].mark.Load(), a.items[terms.ID].roundAt(now)
		onSale := round.Narrow(*mark)
		item := sale.ShopItem{Item: terms, Remaining: onSale.Available, NextReleaseAt: round.NextRelease, State: spec.ItemState(terms, onSale.State, now)}
		item.Audience = terms.Audience.Public()
		if terms.Stock == sale.NoOwnStock {
			item.Stock = sale.OwnStock(spec.MostUnits(terms)) // Storefronts show what remains as a share of it.
		}
		if !now.Before(spec.SellsFrom()) {
			item.ClaimCode = round.code
			item.ClaimURL = "/api/v1/activities/" + spec.ID + "/items/" + terms.ID + "/claims/" + item.ClaimCode
		}
		if spec.KeepsLine() {
			item.Waiting = &mark.Waiting
		}
		if (spec.Draw != nil || !now.Before(spec.StartsAt)) && spec.TakesEntries(terms, item.State, item.Remaining) {
			item.EntryURL = "/api/v1/activities/" + spec.ID + "/items/" + terms.ID + "/entries"
		}
		view.Items, r.marks = append(view.Items, item), append(r.marks, mark)
	}
	r.encode(view)
	return r
}

// encode cannot fail, as the listing came as JSON.
func (r *rendering) encode(view sale.ShopActivity) {
	items := view.Items
	view.Items = []sale.ShopItem{}
	text, _ := json.Marshal(view)
	text = text[:bytes.LastIndexByte(text, ']')]
	r.ends = append(r.ends, len(text))
	for n, item := range items {
		if n > 0 {
			text = append(text, ',')
		}
		encoded, _ := json.Marshal(item)
		text = append(text, encoded...)
		r.ends = append(r.ends, len(text))
	}
	r.whole = httpapi.NewPiece(text)
}
