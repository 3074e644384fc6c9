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
	"flashsale/node/copies"
	"flashsale/node/snapshot"
)

const lookupTimeout = 3 * time.Second

// listClaims asks Redis, so it knows of a win whose answer never arrived.
func (n *Node) listClaims(c *fiber.Ctx) error {
	shopperID, activity, refused := n.shopperOf(c)
	if refused != nil {
		return refused.Send(c)
	}
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	found, refused := n.lookUp(c, activity, shopperID)
	if refused != nil {
		return refused.Send(c)
	}
	holders := found.claims
	if len(holders) > 0 && found.clearance.Await() != nil {
		return refuseUnsure.Send(c)
	}
	slices.SortFunc(holders, func(a, b sale.LiveClaim) int { return cmp.Compare(a.OrderID, b.OrderID) })
	holders = httpapi.Rest(paging, slices.Compact(holders), func(h sale.LiveClaim) int { return cmp.Compare(int64(h.OrderID), after) })
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, holders, func(h sale.LiveClaim) string { return h.OrderID.String() }))
}

// lookUp reads all of a shopper's live claims in an activity.
func (n *Node) lookUp(c *fiber.Ctx, activity *snapshot.Activity, shopperID string) (lookedUp, *httpapi.Rendered) {
	if !n.batcher.Reachable() {
		return lookedUp{}, refuseRedisDown
	}
	var wanted []sale.LiveClaim
	for _, item := range activity.Spec.Items {
		wanted = append(wanted, sale.LiveClaim{ItemID: item.ID, ShopperID: shopperID})
		if activity.Spec.HolderScope(item.ID) == "" {
			break // This holder has the orders of every item.
		}
	}
	found, err := n.lookups.Do(c.UserContext(), activity.Spec.ID, wanted)
	if err != nil {
		return found, refuseRedisDown
	}
	return found, nil
}

// lookups lets the shoppers of an activity share the calls to its gate.
type lookups = batch.Lanes[[]sale.LiveClaim, lookedUp]

// lookedUp is live claims that may be shown once they are cleared.
type lookedUp struct {
	claims    []sale.LiveClaim
	clearance *copies.Clearance
}

func newLookups(gates *gate.Gates, kept *copies.Copies) *lookups {
	return &lookups{
		Size: func(wanted []sale.LiveClaim) int { return len(wanted) },
		Run: func(ctx context.Context, activityID string, calls []*batch.Call[[]sale.LiveClaim, lookedUp]) error {
			wanted := make([]sale.LiveClaim, 0, len(calls))
			for _, call := range calls {
				wanted = append(wanted, call.Request...)
			}
			holdings, err := gates.Holdings(ctx, activityID, wanted)
			if err != nil {
				return err
			}
			holders := holdings.Holders
			var clearance *copies.Clearance
			if !holdings.AllStored {
				deadline, _ := ctx.Deadline()
				clearance = kept.Cover(activityID, holdings.Epoch, orderIDs(slices.Concat(holders...)), deadline)
			}
			for _, call := range calls {
				n := len(call.Request)
				call.Reply, holders = lookedUp{slices.Concat(holders[:n]...), clearance}, holders[n:]
			}
			return nil
		},
	}
}

func orderIDs(claims []sale.LiveClaim) (ids []sale.OrderID) {
	for _, claim := range claims {
		ids = append(ids, claim.OrderID)
	}
	return ids
}
