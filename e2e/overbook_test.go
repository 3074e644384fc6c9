package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestTheFirstPaymentsWinAnOverbookedItem(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	item := harness.Item("seat", 499, 3)
	item.Overbook = 5
	shop := c.Open(t, harness.Activity(t, item))
	orders := storedWins(t, c, shop, 8)
	awaitRefusal(t, c, shop, sale.StateAllHeld)

	neverPaid, paying := orders[0], orders[1:]
	var notices []harness.Request
	for _, order := range paying {
		notices = append(notices, c.NoticeRequest(t, harness.Payment(order), time.Now()))
	}
	reasons := map[sale.Reason]int{}
	for n, reply := range c.AtOnce(t, notices...) {
		payment := harness.Decode[sale.Payment](t, reply)
		reasons[payment.Reason]++
		if payment.Outcome == sale.OutcomeConfirmed {
			feed.requireHistory(t, paying[n].ID, "order.unpaid", "order.confirmed")
		} else {
			feed.requireHistory(t, paying[n].ID, "order.unpaid", "order.cancelled", sale.EventRefundDue)
		}
	}
	assert.Equal(t, map[sale.Reason]int{"": 3, sale.ReasonOverbooked: 4}, reasons)
	assert.Equal(t, new(sale.ClosedByOverbook), c.AwaitStatus(t, neverPaid.ID, sale.StatusCancelled).ClosedBy)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 3})
	awaitRefusal(t, c, shop, sale.StateSoldOut)
}

func TestAHoldForMoreThanIsUnsoldIsCancelled(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	item := harness.Item("seat", 499, 2)
	item.Overbook, item.MaxQuantity = 2, 2
	shop := c.Open(t, harness.Activity(t, item))
	pair := c.Stored(t, c.As(t, "alice", http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID())
	paidOrder(t, c, shop.Items[0], "bob")

	c.AtRest(t, shop.ID)
	assert.Equal(t, new(sale.ClosedByOverbook), c.Stored(t, pair.ID).ClosedBy)
	requireDueBack(t, c, harness.Payment(pair), sale.ReasonOverbooked)
	// There is room to hold two, but that order could never be paid.
	c.As(t, "alice", http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 2}`).RequireProblem(t, http.StatusConflict, sale.CodeInsufficientStock)
	paidOrder(t, c, shop.Items[0], "alice")
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 2})
}
