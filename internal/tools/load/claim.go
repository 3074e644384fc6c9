package load

import (
	"context"
	"net/http"
	"time"

	"flashsale/internal/core/sale"
)

// Outcome is how a step ended: Won, Unknown or the code of a refusal.
type Outcome string

// The outcomes that are not refusals.
const (
	Won     Outcome = "won"
	Unknown Outcome = "unknown"
)

const maxTries = 10

// Target is an item to race for.
type Target struct {
	ActivityID string
	ItemID     string
	ClaimURL   string
}

// Targets returns the items of an activity that has started.
func Targets(activity sale.ShopActivity) []Target {
	var targets []Target
	for _, item := range activity.Items {
		if item.ClaimURL != "" {
			targets = append(targets, Target{ActivityID: activity.ID, ItemID: item.ID, ClaimURL: item.ClaimURL})
		}
	}
	return targets
}

// Claim races once for the target, as a shopper who does not hold it yet.
//
// After a 5xx or no answer the claim may have won all the same, so it is sent
// again. A refusal does not resolve that doubt, since the lost answer may have
// taken the last unit; the shopper's list of claims does.
func (c *Client) Claim(ctx context.Context, target Target, token string) (Outcome, sale.OrderID) {
	var doubtedAt time.Time
	for try := 1; ; try++ {
		reply, err := c.Do(Request{Method: http.MethodPost, Path: target.ClaimURL, Token: token})
		if err != nil || reply.Status >= http.StatusInternalServerError {
			doubtedAt = time.Now()
			if try == maxTries || !WaitUntil(ctx, doubtedAt.Add(c.retryPause)) {
				return Unknown, 0
			}
			continue
		}
		answer, inDoubt := reply.read(), !doubtedAt.IsZero()
		switch {
		case answer.OrderID != 0 && (reply.Status == http.StatusAccepted || inDoubt):
			return Won, answer.OrderID
		case !inDoubt:
			return Outcome(answer.Code), 0
		case !WaitUntil(ctx, doubtedAt.Add(c.finalAfter)):
			return Unknown, 0
		default:
			return c.lookUp(target, token, Outcome(answer.Code))
		}
	}
}

func (c *Client) lookUp(target Target, token string, refusal Outcome) (Outcome, sale.OrderID) {
	claims, err := get[sale.Page[sale.LiveClaim]](c, activityPath(target.ActivityID)+"/claims", token)
	if err != nil {
		return Unknown, 0
	}
	for _, claim := range claims.Data {
		if claim.ItemID == target.ItemID {
			return Won, claim.OrderID
		}
	}
	return refusal, 0
}
