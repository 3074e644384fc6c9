package main

import (
	"context"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/load"
)

var members = sale.Audience{Claim: "tier", AnyOf: []string{"gold"}}

func (c *cluster) signMember(shopperID string) string {
	return token.Config{Secret: c.info.JWTSecret}.SignWith(shopperID, c.expires, map[string][]string{members.Claim: members.AnyOf})
}

// openRuledItem is openHotItem under a pool, an allowance and an audience.
func (c *cluster) openRuledItem(ctx context.Context) (load.Target, error) {
	definition := load.NewSale(load.NewItem(hotItem, 0, sale.MaxStock), load.NewItem("other", 0, sale.MaxStock))
	definition.Pools, definition.MaxPerShopper, definition.Audience = []sale.Pool{{ID: "shared", Stock: sale.MaxStock}}, 4, &members
	for n := range definition.Items {
		definition.Items[n].Pool = definition.Pools[0].ID
	}
	targets, err := c.open(ctx, definition)
	if err != nil {
		return load.Target{}, err
	}
	return targets[0], nil
}
