package node

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/batch"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

const lookupTimeout = 3 * time.Second

// listClaims asks Redis, so it knows of a win whose answer never arrived.
func (n *Node) listClaims(c *fiber.Ctx) error {
	shopperID, err := n.Tokens.Shopper(c)
	if err != nil {
		return err
	}
	activity, refused := n.visibleActivity(c, n.clock.now())
	if refused != nil {
		return refused.Send(c)
	}
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	if !n.batcher.Reachable() {
		return refuseRedisDown.Send(c)
	}
	var wanted []sale.LiveClaim
	for _, item := range activity.Spec.Items {
		wanted = append(wanted, sale.LiveClaim{ItemID: item.ID, ShopperID: shopperID})
	}
	holders, err := n.lookups.Do(c.UserContext(), activity.Spec.ID, wanted)
	if err != nil {
		return refuseRedisDown.Send(c)
	}
	// Under limit_scope activity, every item's slot is the same one.
	holders = slices.DeleteFunc(holders, func(h sale.LiveClaim) bool { return int64(h.OrderID) <= after })
	slices.SortFunc(holders, func(a, b sale.LiveClaim) int { return cmp.Compare(a.OrderID, b.OrderID) })
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, slices.Compact(holders), func(h sale.LiveClaim) string { return h.OrderID.String() }))
}

// lookups lets the shoppers of an activity share one call to its gate.
type lookups = batch.Lanes[[]sale.LiveClaim, []sale.LiveClaim]

func newLookups(gates *gate.Gates) *lookups {
	return &lookups{
		Size: func(wanted []sale.LiveClaim) int { return len(wanted) },
		Run: func(ctx context.Context, activityID string, calls []*batch.Call[[]sale.LiveClaim, []sale.LiveClaim]) error {
			var wanted []sale.LiveClaim
			for _, call := range calls {
				wanted = append(wanted, call.Request...)
			}
			holders, err := gates.Holders(ctx, activityID, wanted)
			if err != nil {
				return err
			}
			for _, call := range calls {
				n := len(call.Request)
				call.Reply, holders = holders[:n:n], holders[n:]
			}
			return nil
		},
	}
}
