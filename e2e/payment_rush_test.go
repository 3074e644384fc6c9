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

// Two order-services get every notice, and one of them is killed a third of the way through.
func TestKillingOrderServiceInARushUndoesNoAnsweredPayment(t *testing.T) {
	const count, payers = 600, 32
	c := harness.Shared(t)
	feed := followFeed(t, c)
	item := harness.Coupon("c10", count)
	item.Price = 100
	shop := c.Open(t, harness.Activity(t, item))
	orders := storedWins(t, c, shop, count)
	doomed := c.StartService(t, sale.RoleOrderService)
	requests := make([]harness.Request, count)
	for n, order := range orders {
		requests[n] = c.NoticeRequest(t, harness.Payment(order), time.Now())
	}

	// The survivor gets the even notices only, so it cannot make up for an odd one that was undone.
	replies := map[string][]*harness.Reply{doomed.URL: make([]*harness.Reply, count), c.URL: make([]*harness.Reply, count)}
	var rush sync.WaitGroup
	for base, stride := range map[string]int64{doomed.URL: 1, c.URL: 2} {
		var next atomic.Int64
		for range payers {
			rush.Go(func() {
				for n := next.Add(stride) - stride; n < count; n = next.Add(stride) - stride {
					request := requests[n]
					request.Path = base + request.Path
					if reply, err := c.Try(t.Context(), request); err == nil && reply.Status == http.StatusOK {
						replies[base][n] = reply
					}
					if base == doomed.URL && n == count/3+1 {
						doomed.Kill()
					}
				}
			})
		}
	}
	rush.Wait()

	stored, answeredByDoomed := c.Orders(t, shop.ID), 0
	for n, order := range stored {
		firstAnswers := 0
		for base, answers := range replies {
			if answers[n] == nil {
				continue
			}
			answer := harness.Decode[sale.Payment](t, answers[n])
			require.Equal(t, sale.OutcomeConfirmed, answer.Outcome)
			require.Equal(t, &answer.PaymentID, order.PaymentID)
			if !answer.Replayed {
				firstAnswers++
			}
			if base == doomed.URL {
				answeredByDoomed++
			}
		}
		require.LessOrEqual(t, firstAnswers, 1)
	}
	require.Positive(t, answeredByDoomed)
	require.Less(t, answeredByDoomed, count, "the kill came after the rush")

	// The shop sends all again, and each order is paid once.
	for n, reply := range c.AtOnce(t, requests...) {
		answer := harness.Decode[sale.Payment](t, reply)
		assert.Equal(t, sale.OutcomeConfirmed, answer.Outcome)
		if stored[n].PaymentID != nil {
			assert.True(t, answer.Replayed)
		}
	}
	confirmations := 0
	for _, event := range feed.all(t) {
		if event.Type == "order.confirmed" && event.Order.ActivityID == shop.ID {
			confirmations++
		}
	}
	assert.Equal(t, count, confirmations)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: count})
}
