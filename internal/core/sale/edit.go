package sale

import (
	"cmp"
	"maps"
	"slices"
)

// The refusals of an edit that the orders forbid, whoever finds them.

// ErrDeletedWithOrders refuses to delete an activity that has orders.
var ErrDeletedWithOrders = Errorf(CodeConflict, "the activity has orders or entries, so it cannot be deleted; end it instead")

// ErrRehearsalFixed keeps a rehearsal's orders from becoming real, and real ones from being deleted.
var ErrRehearsalFixed = Errorf(CodeConflict, "rehearsal cannot change; use a new id, or delete the activity first")

// DroppedWithOrders refuses to drop an item that has orders.
func DroppedWithOrders(itemID string) error {
	return Errorf(CodeConflict, "item %s has orders or entries, so it cannot be dropped; pause it instead", itemID)
}

// OverbookedWithFreeEntries refuses overbooking where an entry can still win at price 0.
// Such a win is sold as it is stored, so it could be granted a unit that does not exist.
func OverbookedWithFreeEntries(itemID string) error {
	return Errorf(CodeConflict, "item %s has entries that were made at price 0, so it cannot have an overbook", itemID)
}

// FixedByOrders refuses to change what the orders depend on.
func FixedByOrders(what string) error {
	return Errorf(CodeConflict, "%s cannot change once the activity has orders or entries", what)
}

// BelowTaken refuses to lower the named bound below what is held or sold.
func BelowTaken(bound string, taken int64) error {
	return Errorf(CodeStockBelowTaken, "%s has %d already held or sold", bound, taken)
}

// CheckEdit says why orders with those tallies forbid an edit, or returns nil.
// It decides as the gate does, which also knows the wins that are not stored yet.
func CheckEdit(current, next *Spec, tallies map[string]Tally) error {
	if err := cmp.Or(CheckDraw(current, next, tallies), checkKept(next, tallies), checkFixed(current, next, tallies)); err != nil {
		return err
	}
	before := NewStock(&current.Definition, tallies)
	return belowTaken(NewStock(&next.Definition, tallies).find(func(b Bound, sum Tally) bool {
		// Overbooked holds may exceed the stock already, which must not block other edits.
		old := before.shares[b.Name]
		return sum.Taken() > b.Capacity || sum.Taken() > b.Stock && old != nil && b.Stock < old.Stock
	}))
}

// CheckOrders says why orders with those tallies cannot stand under a spec, or returns nil.
func CheckOrders(spec *Spec, tallies map[string]Tally) error {
	return cmp.Or(checkKept(spec, tallies), belowTaken(NewStock(&spec.Definition, tallies).Excesses()))
}

func belowTaken(excesses []Excess) error {
	if len(excesses) == 0 {
		return nil
	}
	return BelowTaken(excesses[0].Name, excesses[0].Taken())
}

func checkKept(next *Spec, tallies map[string]Tally) error {
	items := next.itemsByID()
	for _, id := range slices.Sorted(maps.Keys(tallies)) {
		switch item, kept := items[id]; {
		case !tallies[id].Used():
		case next.Deleted && !next.Discarded():
			return ErrDeletedWithOrders
		case !kept:
			return DroppedWithOrders(id)
		case item.Overbook > 0 && tallies[id].FreeEntries > 0:
			return OverbookedWithFreeEntries(id)
		}
	}
	return nil
}

func checkFixed(current, next *Spec, tallies map[string]Tally) error {
	switch {
	case !HasOrders(tallies) && !HasEntries(tallies):
		return nil
	case next.LimitScope != current.LimitScope:
		return FixedByOrders("limit_scope")
	case next.Currency != current.Currency:
		return FixedByOrders("currency")
	case (next.MaxPerShopper == 0) != (current.MaxPerShopper == 0):
		return FixedByOrders("whether there is a max_per_shopper")
	}
	items := next.itemsByID()
	for _, old := range current.Items {
		switch item, kept := items[old.ID]; {
		case !kept:
		case item.Pool != old.Pool:
			return FixedByOrders("the pool of item " + item.ID)
		case (item.MaxPerShopper == 0) != (old.MaxPerShopper == 0):
			return FixedByOrders("whether item " + item.ID + " has a max_per_shopper")
		case item.Coupon.OwnCodesPer() != old.Coupon.OwnCodesPer() && tallies[item.ID].Orders > 0:
			return CodesFixed(item.ID)
		}
	}
	return nil
}

// HasOrders reports whether any of the tallies counts an order.
func HasOrders(tallies map[string]Tally) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(tallies)), func(t Tally) bool { return t.Orders > 0 })
}

// HasEntries reports whether any of the tallies counts an entry.
func HasEntries(tallies map[string]Tally) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(tallies)), func(t Tally) bool { return t.Entries > 0 })
}

func (d *Definition) itemsByID() map[string]Item {
	items := make(map[string]Item, len(d.Items))
	for _, item := range d.Items {
		items[item.ID] = item
	}
	return items
}

// BoundsInForce returns each item's bounds. While an edit is pending they allow
// what either revision allows, because the gate may be selling under the new one
// before the ledger hears of it. Pending may be nil.
func BoundsInForce(current, pending *Spec) map[string][]Bound {
	byItem, widest := map[string][]Bound{}, map[string]Bound{}
	for _, spec := range []*Spec{current, pending} {
		if spec == nil {
			continue
		}
		for _, item := range spec.Items {
			bounds := spec.Bounds(item)
			for _, b := range bounds {
				if old, ok := widest[b.Name]; ok {
					b.Stock, b.Capacity, b.Firm = max(b.Stock, old.Stock), max(b.Capacity, old.Capacity), min(b.Firm, old.Firm)
				}
				widest[b.Name] = b
			}
			if before, ok := byItem[item.ID]; ok {
				bounds = slices.DeleteFunc(bounds, func(b Bound) bool {
					return !slices.ContainsFunc(before, func(old Bound) bool { return old.Name == b.Name })
				})
			}
			byItem[item.ID] = bounds
		}
	}
	for _, bounds := range byItem {
		for n, b := range bounds {
			bounds[n] = widest[b.Name]
		}
	}
	return byItem
}
