package crowd

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/load"
)

const (
	// shopperPrefix labels the crowd's orders wherever they are shown or exported.
	shopperPrefix = "simulated:"

	claimers = 64
	payers   = 8
	// Of every ten winners, these many pay and cancel. The rest let the order expire.
	payingTenths     = 7
	cancellingTenths = 2
	checkoutRetry    = 500 * time.Millisecond
)

type crowd struct {
	shop    *load.Client
	tokens  token.Config
	name    string
	plan    load.Plan
	targets []load.Target
	priced  map[string]bool
	// thinkTime lies between a win and its checkout, so that held stock shows on a chart.
	thinkTime time.Duration
}

type win struct {
	path  string
	token string
	at    time.Time
}

func newCrowd(shop *load.Client, tokens token.Config, activity sale.ShopActivity, wanted order) *crowd {
	priced := map[string]bool{}
	for _, item := range activity.Items {
		priced[item.ID] = item.Price > 0
	}
	return &crowd{
		shop:      shop,
		tokens:    tokens,
		name:      strings.ToLower(rand.Text()[:6]),
		plan:      load.Plan{Count: wanted.Shoppers, Workers: claimers, Rate: float64(wanted.Shoppers) / float64(wanted.Seconds)},
		targets:   load.Targets(activity),
		priced:    priced,
		thinkTime: time.Duration(wanted.Seconds) * time.Second / 5,
	}
}

// run has each shopper claim one of the items in turn, and returns once the
// winners have checked out.
func (c *crowd) run(ctx context.Context) load.Report {
	wins := make(chan win, c.plan.Count)
	var checkouts sync.WaitGroup
	for range payers {
		checkouts.Go(func() {
			for won := range wins {
				c.checkOut(ctx, won)
			}
		})
	}
	var winners atomic.Int64
	report := load.Run(ctx, c.plan, func(ctx context.Context, n int) load.Outcome {
		target := c.targets[n%len(c.targets)]
		bearer := c.tokens.Sign(fmt.Sprintf("%s%s-%d", shopperPrefix, c.name, n+1), time.Now().Add(2*lingerLimit+maxSeconds*time.Second))
		outcome, id := c.shop.Claim(ctx, target, bearer)
		if outcome == load.Won && c.priced[target.ItemID] {
			if action := actionOf(winners.Add(1) - 1); action != "" {
				wins <- win{path: "/api/v1/orders/" + id.String() + "/" + action, token: bearer, at: time.Now()}
			}
		}
		return outcome
	})
	close(wins)
	checkouts.Wait()
	return report
}

// actionOf says what the n-th winner, counting from 0, does with the order.
func actionOf(n int64) string {
	switch tenth := n % 10; {
	case tenth < payingTenths:
		return "pay"
	case tenth < payingTenths+cancellingTenths:
		return "cancel"
	default:
		return ""
	}
}

// checkOut pays or cancels. While the order is not stored yet it tries again,
// until the crowd's time is up.
func (c *crowd) checkOut(ctx context.Context, won win) {
	for due := won.at.Add(c.thinkTime); load.WaitUntil(ctx, due); due = time.Now().Add(checkoutRetry) {
		reply, err := c.shop.Do(load.Request{Method: http.MethodPost, Path: won.path, Token: won.token})
		if err == nil && reply.Status < http.StatusInternalServerError && reply.Code() != sale.CodeOrderQueued {
			return
		}
	}
}
