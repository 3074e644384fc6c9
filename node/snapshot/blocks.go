package snapshot

import "flashsale/internal/core/sale"

// blocks are the blocked shoppers, by the number of their shard.
type blocks map[int]map[string]struct{}

func (b blocks) replace(shard sale.BlockShard) {
	b[shard.Number] = make(map[string]struct{}, len(shard.ShopperIDs))
	for _, id := range shard.ShopperIDs {
		b[shard.Number][id] = struct{}{}
	}
}

// Blocked reports whether a shopper is kept out of every sale.
func (s *Snapshot) Blocked(shopperID string) (blocked bool) {
	if shards := s.view.Load().blocks; len(shards) > 0 {
		_, blocked = shards[sale.BlockShardOf(shopperID)][shopperID]
	}
	return blocked
}
