package sale

import (
	"slices"
	"time"
)

// AdminPool is a pool with its live counts.
type AdminPool struct {
	Pool
	Counts
}

// AdminStock returns the items and the pools as an admin reads them, given the items' tallies.
func (s *Spec) AdminStock(tallies map[string]Tally, now time.Time) (items []AdminItem, pools []AdminPool) {
	stock := NewStock(&s.Definition, tallies)
	for _, item := range s.Items {
		units, round := stock.Item(item.ID), s.Round(&item, now)
		onSale := round.Narrow(Mark{Available: units.Available(), Taken: units.Taken(), State: units.State()})
		items = append(items, AdminItem{
			Item: item, Counts: Counts{Available: onSale.Available, Held: units.Held, Sold: units.Sold}, NextReleaseAt: round.NextRelease,
			State: s.ItemState(item, onSale.State, now), Paused: slices.Contains(s.PausedItems, item.ID),
		})
		if item.Coupon.OwnCodesPer() != "" {
			items[len(items)-1].UnusedCodes = new(units.Codes.Unused())
		}
	}
	for _, pool := range s.Pools {
		pools = append(pools, AdminPool{pool, stock.PoolCounts(pool)})
	}
	return items, pools
}
