package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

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
	holders, err := n.Gates.Holders(c.UserContext(), activity.Spec.ID, wanted)
	if err != nil {
		return refuseRedisDown.Send(c)
	}
	// Under limit_scope activity, every item's slot is the same one.
	holders = slices.DeleteFunc(holders, func(h sale.LiveClaim) bool { return int64(h.OrderID) <= after })
	slices.SortFunc(holders, func(a, b sale.LiveClaim) int { return cmp.Compare(a.OrderID, b.OrderID) })
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, slices.Compact(holders), func(h sale.LiveClaim) string { return h.OrderID.String() }))
}
