//go:build topology

package topology

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestSeveralOfEachService(t *testing.T) {
	c := harness.Start(t, harness.Options{Flags: []string{"--nodes", "2", "--coupon-syncs", "2", "--order-services", "2"}})

	t.Run("a rolling restart fails no request", func(t *testing.T) {
		unpaid := c.Stored(t, c.Win(t, c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1))).Items[0].ClaimURL, "alice"))
		crowd := startCrowd(t, c, newSale(t))
		stop := keepAsking(t, c,
			harness.Request{Method: http.MethodGet, Path: "/api/v1/activities"},
			harness.Request{Method: http.MethodGet, Path: "/api/v1/orders", Token: c.Token("alice")},
			harness.Request{Method: http.MethodPost, Path: "/admin/v1/activities/" + unpaid.ActivityID + "/resume", Token: c.AdminToken},
			c.NoticeRequest(t, harness.Payment(unpaid), time.Now()),
		)
		for range 2 {
			for _, name := range []string{"node-1", "node-2", "coupon-sync", "coupon-sync-2", "order-service", "order-service-2"} {
				c.Restart(t, name)
			}
			crowd.requireSelling(t)
		}
		stop()
		crowd.finishUnnoticed(t)
		c.RequireCleanAudit(t, unpaid.ActivityID)
	})

	t.Run("either order-service stores and expires alone", func(t *testing.T) {
		crowd := startCrowd(t, c, newSale(t))
		brief := harness.Activity(t, harness.Item("shoe", 499, 2))
		brief.PayWithinSeconds = 1
		claimURL := c.Open(t, brief).Items[0].ClaimURL
		for _, name := range []string{"order-service", "order-service-2"} {
			id := c.Stored(t, c.Win(t, claimURL, "before "+name)).ID
			c.Down(t, name, syscall.SIGKILL)
			crowd.requireSelling(t)
			c.AwaitStatus(t, id, sale.StatusExpired)
			c.Resume(t, name)
		}
		crowd.finishUnnoticed(t)
		c.RequireCleanAudit(t, brief.ID)
	})

	t.Run("the other coupon-sync takes the lead and rebuilds", func(t *testing.T) {
		crowd := startCrowd(t, c, newSale(t))
		led := func(view sale.Cluster) bool { return view.Leader != nil }
		lost := *harness.Await(t, c, "/admin/v1/cluster", c.AdminToken, led).Leader
		c.Down(t, lost, syscall.SIGKILL)
		c.Restart(t, "redis")
		crowd.requireSelling(t)
		harness.Await(t, c, "/admin/v1/cluster", c.AdminToken, func(view sale.Cluster) bool { return led(view) && *view.Leader != lost })
		c.Open(t, newSale(t))
		crowd.finish(t)
	})
}

// keepAsking repeats each request until stop, which requires that all got 200.
func keepAsking(t *testing.T, c *harness.Cluster, requests ...harness.Request) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	answered := make([]int, len(requests))
	failures := make([][]string, len(requests))
	for n, request := range requests {
		done.Go(func() {
			pace := time.NewTicker(5 * time.Millisecond)
			defer pace.Stop()
			for ; ctx.Err() == nil; <-pace.C {
				if reply, err := c.Try(t.Context(), request); err != nil || reply.Status != http.StatusOK {
					failures[n] = append(failures[n], fmt.Sprint(reply, err))
				}
				answered[n]++
			}
		})
	}
	return func() {
		cancel()
		done.Wait()
		for n, request := range requests {
			require.Positive(t, answered[n])
			assert.Empty(t, failures[n], "%s %s", request.Method, request.Path)
		}
	}
}
