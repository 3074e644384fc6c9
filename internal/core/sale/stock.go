package sale

import (
	"math"
	"slices"
	"strings"
)

// This file is the arithmetic of stock in Go, and lua/stock.lua is the same for
// the gate. A test in package gate runs both on the same histories.

// Bound limits the units of an item, or of all the items that name it.
type Bound struct {
	// Name reads as in a sentence: "item shoe" or "pool hall".
	Name string `json:"name"`
	// Stock is the most that may be sold, and Capacity the most that may be held or sold.
	Stock    int64 `json:"stock"`
	Capacity int64 `json:"capacity"`
	// Firm is below Stock only while an edit that changes the stock is pending.
	Firm int64 `json:"firm"`
}

// ItemID is empty for a bound that items share.
func (b Bound) ItemID() string {
	if id, own := strings.CutPrefix(b.Name, "item "); own {
		return id
	}
	return ""
}

// Bounds returns all that limits an item's units, its own bound first.
func (h *Header) Bounds(item Item) []Bound {
	own := int64(item.Stock)
	bounds := []Bound{{Name: "item " + item.ID, Stock: own, Firm: own, Capacity: own + item.Overbook}}
	if pool, ok := h.Pool(item.Pool); ok {
		bounds = append(bounds, pool.bound())
	}
	return bounds
}

// Tally is the ledger's count of an item. Version rises with every change.
type Tally struct {
	Held    int64
	Sold    int64
	Orders  int64
	Version int64
	Codes   CodeTally
	Entries int64
	// FreeEntries are those that were made at price 0.
	FreeEntries int64
}

// Used reports whether the item has ever had an order or an entry.
func (t Tally) Used() bool { return t.Orders > 0 || t.Entries > 0 }

// Taken counts the units that are held or sold.
func (t Tally) Taken() int64 { return t.Held + t.Sold }

// Counts says where the units of an item or a pool are.
type Counts struct {
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Sold      int64 `json:"sold"`
}

// Stock is the units of an activity's items, under their bounds. The zero value has no items.
type Stock struct {
	items  map[string]*ItemStock
	shares map[string]*share
}

// ItemStock is one item's part of a Stock. A change to its tally shows at once
// in the items that share a bound with it.
type ItemStock struct {
	Tally
	// free says that a held unit is only waiting to be stored, and will not come back.
	free   bool
	shares []*share
	// These two say how far the shop's own codes reach, if the item has them.
	ownCodesPer CouponsPer
	maxQuantity int64
}

// share is a bound with the items that count against it.
type share struct {
	Bound
	items []*ItemStock
}

// NewStock returns the stock of a definition whose items have those tallies.
func NewStock(d *Definition, tallies map[string]Tally) *Stock {
	s := &Stock{}
	for _, item := range d.Items {
		added := s.Add(item.ID, d.Bounds(item), tallies[item.ID])
		added.free, added.ownCodesPer, added.maxQuantity = item.Price == 0, item.Coupon.OwnCodesPer(), item.MaxQuantity
	}
	return s
}

// Add puts an item under its bounds.
func (s *Stock) Add(itemID string, bounds []Bound, tally Tally) *ItemStock {
	if s.items == nil {
		s.items, s.shares = map[string]*ItemStock{}, map[string]*share{}
	}
	item := &ItemStock{Tally: tally}
	for _, bound := range bounds {
		shared := s.shares[bound.Name]
		if shared == nil {
			shared = &share{Bound: bound}
			s.shares[bound.Name] = shared
		}
		shared.items, item.shares = append(shared.items, item), append(item.shares, shared)
	}
	s.items[itemID] = item
	return item
}

// Item returns nil for an unknown id.
func (s *Stock) Item(id string) *ItemStock { return s.items[id] }

// PoolCounts says where a pool's units are.
func (s *Stock) PoolCounts(pool Pool) Counts {
	shared := s.shares[pool.bound().Name]
	if shared == nil {
		return Counts{Available: pool.Stock}
	}
	sum := shared.sum()
	return Counts{Available: shared.available(sum), Held: sum.Held, Sold: sum.Sold}
}

func (s *share) sum() (sum Tally) {
	for _, item := range s.items {
		sum.Held, sum.Sold = sum.Held+item.Held, sum.Sold+item.Sold
	}
	return sum
}

func (b *Bound) available(sum Tally) int64 {
	if sum.Sold >= b.Stock {
		return 0
	}
	return max(b.Capacity-sum.Taken(), 0)
}

// least returns the smallest room that any of the item's bounds leaves.
func (i *ItemStock) least(room func(*Bound, Tally) int64) int64 {
	least := int64(math.MaxInt64)
	for _, shared := range i.shares {
		least = min(least, room(&shared.Bound, shared.sum()))
	}
	return least
}

// Available counts the units that are on sale.
func (i *ItemStock) Available() int64 { return min(i.least((*Bound).available), i.codeRoom()) }

// Unsold is the largest quantity that can still be confirmed.
func (i *ItemStock) Unsold() int64 {
	return i.least(func(b *Bound, sum Tally) int64 { return b.Stock - sum.Sold })
}

// FirmUnsold is what Unsold is at least, whatever becomes of a pending edit.
func (i *ItemStock) FirmUnsold() int64 {
	return i.least(func(b *Bound, sum Tally) int64 { return b.Firm - sum.Sold })
}

// Grants reports whether a claim for that many units fits.
func (i *ItemStock) Grants(quantity int64) bool { return quantity <= min(i.Available(), i.Unsold()) }

// Stores reports whether a win fits the ledger. One that must be paid for fits
// even if the stock has been sold meanwhile: it is then cancelled as overbooked.
func (i *ItemStock) Stores(quantity int64, free bool) bool {
	return quantity <= i.least(func(b *Bound, sum Tally) int64 { return b.Capacity - sum.Taken() }) && (!free || quantity <= i.Unsold())
}

// State is open, all_held if units may come back, or else sold_out.
func (i *ItemStock) State() State {
	state := StateOpen
	if i.codeRoom() == 0 {
		if state = StateAllHeld; i.free || i.Held == 0 {
			return StateSoldOut
		}
	}
	for _, shared := range i.shares {
		switch sum := shared.sum(); {
		case shared.available(sum) > 0:
		case sum.Sold >= shared.Stock || !slices.ContainsFunc(shared.items, func(i *ItemStock) bool { return !i.free }):
			return StateSoldOut
		default:
			state = StateAllHeld
		}
	}
	return state
}

// Excess is a bound that its items have gone beyond, with their sum.
type Excess struct {
	Bound
	Tally
}

// Excesses returns the bounds that are broken, by name.
func (s *Stock) Excesses() []Excess {
	return s.find(func(b Bound, sum Tally) bool { return sum.Sold > b.Stock || sum.Taken() > b.Capacity })
}

func (s *Stock) find(broken func(Bound, Tally) bool) (found []Excess) {
	for _, shared := range s.shares {
		if sum := shared.sum(); broken(shared.Bound, sum) {
			found = append(found, Excess{shared.Bound, sum})
		}
	}
	slices.SortFunc(found, func(a, b Excess) int { return strings.Compare(a.Name, b.Name) })
	return found
}
