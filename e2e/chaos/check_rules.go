package chaos

import (
	"time"

	"flashsale/internal/core/sale"
)

// checkRules judges each order by what its shopper, and everybody, held when it was won.
func (f *findings) checkRules(stored ledger, terms sale.Definition) {
	byShopper, byItem := map[string][]order{}, map[string][]order{}
	for _, o := range stored.orders {
		if o.status != sale.StatusRejected {
			byShopper[o.shopper], byItem[o.item] = append(byShopper[o.shopper], o), append(byItem[o.item], o)
		}
	}
	for _, item := range terms.Items {
		for _, o := range byItem[item.ID] {
			if o.shopper == blockedShopper || isGuest(o.shopper) && (item.Audience != nil || o.claimedAt.Before(terms.StartsAt)) {
				f.add(ineligible, 1, "order %s gives %s to %s, who was to be kept out", o.id, item.ID, o.shopper)
			}
			all, ofItem := liveUnits(byShopper[o.shopper], o)
			if terms.MaxPerShopper > 0 && all > terms.MaxPerShopper || item.MaxPerShopper > 0 && ofItem > item.MaxPerShopper {
				f.add(doubled, 1, "with order %s, %s had %d units, %d of them %s, which is beyond their allowance", o.id, o.shopper, all, ofItem, item.ID)
			}
			if len(item.Releases) == 0 {
				continue
			}
			if taken, _ := liveUnits(byItem[item.ID], o); taken > released(item, o.claimedAt) {
				f.add(oversold, 1, "with order %s, %d of %s were taken, and %d released", o.id, taken, item.ID, released(item, o.claimedAt))
			}
		}
	}
}

// liveUnits sums the orders that were surely live once a win was granted: all, and those of its item.
// Times are in whole milliseconds, so an order that ended in that of the win is left out.
func liveUnits(orders []order, win order) (all, ofItem int64) {
	for _, o := range orders {
		if o.claimedAt.After(win.claimedAt) || o.closedAt.Valid && o.closedAt.Time.Sub(win.claimedAt) <= time.Millisecond {
			continue
		}
		if all += o.quantity; o.item == win.item {
			ofItem += o.quantity
		}
	}
	return all, ofItem
}

// released is how many units of the item's own stock have come on sale by a time.
func released(item sale.Item, by time.Time) int64 {
	units := int64(item.Stock)
	for _, release := range item.Releases {
		if release.At.After(by) {
			units -= release.Units
		}
	}
	return units
}

// allowance is the most units of the item that a new shopper may take, or 0 for any number.
func allowance(terms sale.Definition, item sale.Item) int64 {
	if min(terms.MaxPerShopper, item.MaxPerShopper) == 0 {
		return max(terms.MaxPerShopper, item.MaxPerShopper)
	}
	return min(terms.MaxPerShopper, item.MaxPerShopper)
}
