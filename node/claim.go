package node

import (
	"crypto/subtle"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/node/captcha"
	"flashsale/node/snapshot"
)

const headerIdempotencyKey = "Idempotency-Key"

type claimRequest struct {
	Quantity      *int64 `json:"quantity"`
	Price         *int64 `json:"price"`
	CaptchaID     string `json:"captcha_id"`
	CaptchaAnswer string `json:"captcha_answer"`
}

func (n *Node) claim(c *fiber.Ctx) error {
	arrived := c.Context().Time()
	order, refused := n.race(c, arrived)
	if refused != nil {
		n.stats.count(refused.Code, time.Since(arrived))
		return refused.Send(c)
	}
	n.stats.count(outcomeWon, time.Since(arrived))
	var buffer [64]byte
	body := strconv.AppendInt(append(buffer[:0], `{"order_id":"`...), int64(order), 10)
	return accept(c, append(body, `","status":"queued"}`...))
}

func accept(c *fiber.Ctx, body []byte) error {
	response := c.Response()
	response.SetStatusCode(fiber.StatusAccepted)
	response.Header.SetContentType(fiber.MIMEApplicationJSON)
	httpapi.NoStore(c)
	response.SetBody(body)
	return nil
}

// race returns the won order, or the refusal.
func (n *Node) race(c *fiber.Ctx, arrived time.Time) (sale.OrderID, *httpapi.Rendered) {
	now := n.clock.redisTime(arrived)
	activity, item, refused := n.listedItem(c, now)
	if refused != nil {
		return 0, refused
	}
	order, refused := n.raceFor(c, activity, item, arrived, now)
	outcome := outcomeWon
	if refused != nil {
		outcome = refused.Code
	}
	n.countDemand(c.Context(), activity, item, outcome)
	return order, refused
}

// raceFor decides a claim on a listed item. The cheapest checks come first.
func (n *Node) raceFor(c *fiber.Ctx, activity *snapshot.Activity, item *snapshot.Item, arrived, now time.Time) (sale.OrderID, *httpapi.Rendered) {
	if refused := n.refusalOfAnyone(activity, item, arrived, now); refused != nil {
		return 0, refused
	}
	s, refused := n.admit(c, activity, item)
	if refused != nil {
		return 0, refused
	}
	// The window comes before the code, so that guessing tells nothing early.
	if refused := refusalOfPhase(activity, item, now); refused != nil {
		return 0, refused
	}
	claim := gate.Claim{ItemID: item.ID, ShopperID: s.id, Quantity: 1, Early: now.Before(activity.Spec.StartsAt)}
	if claim.Early {
		if !s.hasEarlyAccess(activity) {
			return 0, refuseEarlyAccessOnly
		}
		if refused := n.refusalOfStock(activity, item, arrived, now); refused != nil {
			return 0, refused
		}
	}
	if subtle.ConstantTimeCompare([]byte(c.Params("code")), []byte(item.Code(now))) != 1 {
		return 0, refuseWrongCode
	}
	// A sale with no allowance has no use for the key, so there a bad one is ignored.
	if key := c.Get(headerIdempotencyKey); sale.ValidKey(key) {
		claim.Key = strings.Clone(key)
	} else if activity.Spec.Allowance(item.Item).Applies() {
		return 0, refuseKey
	}
	if refused := readClaim(c, activity, item, &claim, now); refused != nil {
		return 0, refused
	}
	return n.askGate(activity.Spec.ID, claim, arrived)
}

func refusalOfPhase(activity *snapshot.Activity, item *snapshot.Item, now time.Time) *httpapi.Rendered {
	switch phase := activity.Spec.Phase(now); {
	case phase == sale.StateEnded || item.Expired(now):
		return refuseEnded
	case item.Paused:
		return refusePaused
	case phase == sale.StateUpcoming || phase == sale.StateEntering:
		return refuseNotStarted
	default:
		return nil
	}
}

// refusalOfAnyone needs no token: the sale is open to all, and has nothing left.
func (n *Node) refusalOfAnyone(activity *snapshot.Activity, item *snapshot.Item, arrived, now time.Time) *httpapi.Rendered {
	if now.Before(activity.Spec.StartsAt) || refusalOfPhase(activity, item, now) != nil {
		return nil
	}
	return n.refusalOfStock(activity, item, arrived, now)
}

func (n *Node) refusalOfStock(activity *snapshot.Activity, item *snapshot.Item, arrived, now time.Time) *httpapi.Rendered {
	if item.OnSale(now).State == sale.StateOpen {
		return nil
	}
	n.freshen(arrived, activity) // Only a refusal needs recent counts: Redis checks the rest.
	switch item.OnSale(now).State {
	case sale.StateBetweenReleases:
		return refuseBetweenReleases
	case sale.StateSoldOut:
		return refuseSoldOut
	case sale.StateAllHeld:
		return refuseAllHeld
	case sale.StateDrawing:
		return refuseDrawing
	default:
		return nil
	}
}

func readClaim(c *fiber.Ctx, activity *snapshot.Activity, item *snapshot.Item, claim *gate.Claim, now time.Time) *httpapi.Rendered {
	if len(c.Request().Body()) == 0 {
		return nil
	}
	var request claimRequest
	if err := httpapi.ReadJSON(c, httpapi.ShopperBodyLimit, &request); err != nil {
		return refusalOfError(err)
	}
	if request.Quantity != nil {
		claim.Quantity = *request.Quantity
	}
	if claim.Quantity < 1 || claim.Quantity > item.MaxQuantity {
		return refuseQuantity
	}
	claim.Price = request.Price
	if request.CaptchaID != "" {
		claim.CaptchaNonce, claim.CaptchaRight = captcha.Check(activity.Secret, claim.ShopperID, request.CaptchaID, request.CaptchaAnswer, now)
	}
	return nil
}

func (n *Node) askGate(activityID string, claim gate.Claim, arrived time.Time) (sale.OrderID, *httpapi.Rendered) {
	if !n.ids.Ready() {
		return 0, refuseStarting
	}
	// An answered captcha goes to Redis even so, to be spent.
	if claim.CaptchaNonce == "" && n.shoppers.throttled(activityID, claim.ShopperID, arrived) {
		return 0, refuseRate
	}
	answer, err := n.batcher.Claim(activityID, claim, arrived)
	switch {
	case err != nil:
		return 0, refusalOfError(err)
	case answer.Verdict == gate.Won:
		return answer.OrderID, nil
	case answer.Verdict == gate.RateLimited:
		n.shoppers.throttle(activityID, claim.ShopperID, arrived.Add(answer.Wait))
	}
	return 0, refusalOfAnswer(answer)
}
