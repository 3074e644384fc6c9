package e2e

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestAnEventShowsItsOrderAsItWasThen(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	later := *feed
	item := harness.Coupon("c10", 1)
	item.Price = 100
	unpaid := storedWin(t, c, c.Open(t, harness.Activity(t, item)).Items[0], "alice")
	c.Pay(t, harness.Payment(unpaid))
	confirmed := c.Stored(t, unpaid.ID)
	couponDesk{Cluster: c, code: *confirmed.CouponCode}.use(t, "redeem", "cart-1").Require(t, http.StatusOK)
	redeemed := c.Stored(t, unpaid.ID)
	refunded := harness.Decode[sale.Order](t, c.Admin(t, http.MethodPost, adminOrderPath(unpaid.ID)+"/refund", `{"restock": false}`))

	before := feed.of(t, unpaid.ID)
	couponDesk{Cluster: c, code: *confirmed.CouponCode}.use(t, "release", "cart-1").Require(t, http.StatusOK)
	assert.Nil(t, c.Stored(t, unpaid.ID).RedeemedAt)
	assert.Equal(t, before, later.of(t, unpaid.ID)[:len(before)])

	var orders []sale.Order
	for _, event := range before {
		orders = append(orders, *event.Order)
		assert.WithinRange(t, event.At, unpaid.ClaimedAt, *refunded.ClosedAt)
	}
	assert.Equal(t, []sale.Order{unpaid, confirmed, redeemed, refunded}, orders)

	fromTheFirst := &eventFeed{cluster: c}
	assert.Equal(t, 3, fromTheFirst.readPage(t, 3))
}

func TestTheFeedMissesNothingDuringConcurrentCommits(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	const activities, ordersEach = 4, 30
	feed := followFeed(t, c)
	start := *feed
	// Transactions on one activity take turns, so it takes several to commit at once.
	endings := make([][]harness.Request, activities)
	want := map[sale.OrderID]sale.EventType{}
	for n := range endings {
		for i, order := range storedWins(t, c, c.Open(t, harness.Activity(t, harness.Item("shoe", 499, ordersEach))), ordersEach) {
			request := c.NoticeRequest(t, harness.Payment(order), time.Now())
			want[order.ID] = "order.confirmed"
			if i%2 == 0 {
				request = harness.Request{Method: http.MethodPost, Path: adminOrderPath(order.ID) + "/cancel", Token: c.AdminToken}
				want[order.ID] = "order.cancelled"
			}
			endings[n] = append(endings[n], request)
		}
	}
	feed.all(t)

	var writers sync.WaitGroup
	var finished atomic.Int64
	defer writers.Wait()
	for _, requests := range endings {
		writers.Go(func() {
			defer finished.Add(1)
			for _, request := range requests {
				if reply, err := c.Try(t.Context(), request); assert.NoError(t, err) {
					assert.Equal(t, http.StatusOK, reply.Status)
				}
			}
		})
	}
	for finished.Load() < activities {
		feed.readPage(t, 7)
	}

	for id, ending := range want {
		feed.requireHistory(t, id, "order.unpaid", ending)
	}
	require.Equal(t, feed.events, start.all(t)[:len(feed.events)], "a later reader sees what the live one saw")
}
