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
		units := stock.Item(item.ID)
		items = append(items, AdminItem{
			Item: item, Counts: units.Counts(), State: s.ItemState(item, units.State(), now), Paused: slices.Contains(s.PausedItems, item.ID),
		})
	}
	for _, pool := range s.Pools {
		pools = append(pools, AdminPool{pool, stock.PoolCounts(pool)})
	}
	return items, pools
}
