package node

import (
	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/node/snapshot"
)

// shopper is a caller whose token is good. The token is the request's memory.
type shopper struct{ id, token string }

func (n *Node) identify(c *fiber.Ctx) (s shopper, err error) {
	if s.token, err = httpapi.ShopperToken(c); err == nil {
		s.id, err = n.Tokens.Verify(s.token, c.Context().Time())
	}
	return s, err
}

func (s shopper) hasEarlyAccess(activity *snapshot.Activity) bool {
	early := activity.Spec.EarlyAccess
	return early != nil && token.InAudience(s.token, early.Audience)
}

// exclusion says why a shopper may not have an item, or is empty.
func (n *Node) exclusion(s shopper, activity *snapshot.Activity, item *sale.Item) sale.Exclusion {
	switch {
	case n.snapshot.Blocked(s.id):
		return sale.ExcludedByBlock
	case !token.InAudience(s.token, activity.Spec.Audience) || !token.InAudience(s.token, item.Audience):
		return sale.ExcludedByAudience
	default:
		return ""
	}
}

// admit returns the caller, unless their token, a block or an audience keeps them from the item.
func (n *Node) admit(c *fiber.Ctx, activity *snapshot.Activity, item *snapshot.Item) (shopper, *httpapi.Rendered) {
	s, err := n.identify(c)
	if err != nil {
		return s, refusalOfError(err)
	}
	return s, refusalOfExclusion[n.exclusion(s, activity, &item.Item)]
}

// getEligibility tells a shopper beforehand what their claims would meet. It needs Redis only for allowances.
func (n *Node) getEligibility(c *fiber.Ctx) error {
	s, err := n.identify(c)
	if err != nil {
		return err
	}
	activity, refused := n.visibleActivity(c, n.clock.now())
	if refused != nil {
		return refused.Send(c)
	}
	var held lookedUp
	if activity.Spec.HasAllowance() {
		if held, refused = n.lookUp(c, activity, s.id); refused != nil {
			return refused.Send(c)
		}
	}
	reply := sale.Eligibility{EarlyAccess: s.hasEarlyAccess(activity) && !n.snapshot.Blocked(s.id)}
	for _, item := range activity.Spec.Items {
		reason := n.exclusion(s, activity, &item)
		verdict := sale.ItemEligibility{ItemID: item.ID, Eligible: reason == "", Reason: reason}
		if allowance := activity.Spec.Allowance(item); allowance.Applies() {
			verdict.Remaining = new(allowance.Remaining(held.claims, item.ID))
		}
		reply.Items = append(reply.Items, verdict)
	}
	return httpapi.JSON(c, fiber.StatusOK, reply)
}
