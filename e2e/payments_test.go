package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

func paymentsOf(t testing.TB, c *harness.Cluster, activityID string) []sale.Payment {
	t.Helper()
	return harness.List[sale.Payment](t, c, "/admin/v1/payments?activity="+activityID, c.AdminToken)
}

// refundsDue returns the listed refunds by payment id.
func refundsDue(t testing.TB, c *harness.Cluster, query string) map[string]sale.Payment {
	t.Helper()
	due := map[string]sale.Payment{}
	for _, payment := range harness.List[sale.Payment](t, c, "/admin/v1/refunds-due"+query, c.AdminToken) {
		due[payment.PaymentID] = payment
	}
	return due
}

// requireDueBack sends a notice, and requires that it is answered and listed as a refund due.
func requireDueBack(t testing.TB, c *harness.Cluster, notice sale.Notice, reason sale.Reason) {
	t.Helper()
	answer := c.Pay(t, notice)
	require.Equal(t, sale.OutcomeRefundDue, answer.Outcome)
	require.Equal(t, reason, answer.Reason)
	listed := refundsDue(t, c, "?settled=false")[notice.PaymentID]
	require.Equal(t, reason, listed.Reason)
	require.Equal(t, notice, sale.Notice{
		OrderID: listed.OrderID, PaymentID: listed.PaymentID, Status: sale.PaymentSucceeded, Amount: listed.Amount, Currency: listed.Currency,
	})
}

func TestOnlyASuccessfulNoticeCounts(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	unpaid := storedWin(t, c, shop.Items[0], "alice")
	notice := harness.Payment(unpaid)
	sendOthers := func() {
		for _, status := range []string{"pending", "failed", "expired", "cancelled", "canceled"} {
			other := notice
			other.Status = status
			if answer := c.Pay(t, other); !answer.Replayed {
				assert.Equal(t, sale.OutcomeIgnored, answer.Outcome, status)
			}
		}
	}

	sendOthers()
	assert.Equal(t, unpaid, c.Stored(t, unpaid.ID))
	assert.Empty(t, paymentsOf(t, c, shop.ID))

	answer := c.Pay(t, notice)
	assert.Equal(t, sale.OutcomeConfirmed, answer.Outcome)
	assert.False(t, answer.Replayed)
	confirmed := c.Stored(t, unpaid.ID)
	assert.Equal(t, sale.StatusConfirmed, confirmed.Status)
	assert.Equal(t, &notice.PaymentID, confirmed.PaymentID)
	assert.NotNil(t, confirmed.ConfirmedAt)

	sendOthers() // Overtaken by the success.
	assert.Equal(t, confirmed, c.Stored(t, unpaid.ID))
	answer.ShopperID = "alice"
	assert.Equal(t, []sale.Payment{answer}, paymentsOf(t, c, shop.ID))
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

func TestBadNoticesChangeNothing(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	order := storedWin(t, c, shop.Items[0], "alice")
	notice := harness.Payment(order)
	body, err := json.Marshal(notice)
	require.NoError(t, err)

	altered := c.NoticeRequest(t, bytes.Replace(body, []byte(":499"), []byte(":1"), 1), time.Now())
	altered.Body = body
	otherShop := *c
	otherShop.PaymentSecret = "whsec_" + strings.Repeat("A", 32)
	for name, request := range map[string]harness.Request{
		"unsigned":             {Method: http.MethodPost, Path: "/api/v1/payments", Body: body, Token: c.AdminToken},
		"altered":              altered,
		"signed by another":    otherShop.NoticeRequest(t, body, time.Now()),
		"ten minutes old":      c.NoticeRequest(t, body, time.Now().Add(-10*time.Minute)),
		"ten minutes too soon": c.NoticeRequest(t, body, time.Now().Add(10*time.Minute)),
	} {
		reply := c.Do(t, request)
		assert.Equal(t, http.StatusUnauthorized, reply.Status, name)
		assert.Equal(t, sale.CodeUnauthorized, reply.Code(), name)
	}

	for _, mistake := range []struct{ field, value string }{
		{"status", `"paid"`}, {"status", ""}, {"order_id", ""}, {"order_id", order.ID.String()}, {"payment_id", `""`},
		{"payment_id", `"` + strings.Repeat("x", 1000) + `"`}, {"amount", ""}, {"amount", "4.99"}, {"amount", `"499"`},
		{"amount", "-499"}, {"currency", ""}, {"currency", `"yuan"`},
	} {
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(body, &fields))
		if delete(fields, mistake.field); mistake.value != "" {
			fields[mistake.field] = json.RawMessage(mistake.value)
		}
		reply := c.Do(t, c.NoticeRequest(t, fields, time.Now()))
		assert.Equal(t, sale.CodeInvalid, reply.Code(), "%s: %s", mistake, reply)
		assert.Contains(t, reply.Problem().Detail, mistake.field)
	}
	for _, malformed := range []string{"", "[]", string(body[:20])} {
		c.Do(t, c.NoticeRequest(t, malformed, time.Now())).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	}

	assert.Equal(t, order, c.Stored(t, order.ID))
	assert.Empty(t, paymentsOf(t, c, shop.ID))
	c.Do(t, c.NoticeRequest(t, string(body)+strings.Repeat(" ", 1<<20), time.Now())).RequireProblem(t, http.StatusRequestEntityTooLarge, sale.CodeTooLarge)
	slow := c.NoticeRequest(t, `{"metadata": "`+strings.Repeat("x", 5000)+`", `+string(body[1:]), time.Now().Add(-3*time.Minute))
	assert.Equal(t, sale.OutcomeConfirmed, harness.Decode[sale.Payment](t, c.Do(t, slow)).Outcome)
}

func TestMoneyWithinTheGraceConfirms(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 1), harness.Item("witness", 1, 1))
	definition.PayWithinSeconds, definition.GraceSeconds = 1, 3600
	shop := c.Open(t, definition)
	order := storedWin(t, c, shop.Items[0], "alice")

	// Once an order with a later pay_by and no grace has expired, the sweep has passed over ours.
	definition.GraceSeconds = 0
	c.Put(t, definition)
	c.AwaitStatus(t, c.Win(t, shop.Items[1].ClaimURL, "bob"), sale.StatusExpired)
	awaitRefusal(t, c, shop, sale.StateAllHeld)

	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)
	assert.True(t, c.Stored(t, order.ID).ConfirmedAt.After(*order.PayBy))
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

func TestMoneyAfterExpiryIsDueBackUntilSettled(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	feed := followFeed(t, c)
	definition := harness.Activity(t, harness.Item("shoe", 499, 5))
	definition.PayWithinSeconds = 1
	shop := c.Open(t, definition)
	expired := c.AwaitStatus(t, c.Win(t, shop.Items[0].ClaimURL, "alice"), sale.StatusExpired)
	notice := harness.Payment(expired)
	notice.PaymentID += "/1+1 %?"

	requireDueBack(t, c, notice, sale.ReasonLate)
	again := c.Pay(t, notice)
	assert.True(t, again.Replayed)
	assert.Equal(t, sale.ReasonLate, again.Reason)
	expired.RefundDue, expired.RefundDueCurrency = 499, "CNY"
	assert.Equal(t, expired, c.Stored(t, expired.ID))
	feed.requireHistory(t, expired.ID, "order.unpaid", "order.expired", sale.EventRefundDue)
	assert.Equal(t, notice.PaymentID, feed.of(t, expired.ID)[2].Payment.PaymentID)
	assert.NotContains(t, refundsDue(t, c, "?settled=true"), notice.PaymentID)

	settle := "/admin/v1/refunds-due/" + url.PathEscape(notice.PaymentID) + "/settle"
	settled := harness.Decode[sale.Payment](t, c.Admin(t, http.MethodPost, settle, nil))
	require.NotNil(t, settled.SettledAt)
	assert.False(t, settled.Replayed)
	repeated := settled
	repeated.Replayed, repeated.AlreadyDone = true, &sale.AlreadyDone{By: staff.AdminToken.Name, At: *settled.SettledAt}
	assert.Equal(t, repeated, harness.Decode[sale.Payment](t, c.Admin(t, http.MethodPost, settle, nil)))
	assert.NotContains(t, refundsDue(t, c, "?settled=false"), notice.PaymentID)
	settled.ShopperID = "alice" // Only lists name the shopper.
	assert.Equal(t, settled, refundsDue(t, c, "?settled=true")[notice.PaymentID])
	assert.Equal(t, settled, refundsDue(t, c, "")[notice.PaymentID])
	assert.Equal(t, again, c.Pay(t, notice))
	requireUnits(t, c, shop.ID, sale.Counts{Available: 5})
}

func TestPaymentsRacingExpiryAreConfirmedOrDueBack(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	const count = 100
	definition := harness.Activity(t, harness.Item("shoe", 499, count))
	definition.PayWithinSeconds = 2
	shop := c.Open(t, definition)
	orders := storedWins(t, c, shop, count)

	replies := make([]*harness.Reply, count)
	var paying sync.WaitGroup
	for n, order := range orders {
		request := c.NoticeRequest(t, harness.Payment(order), time.Now())
		paying.Add(1)
		// The notices are spread over the time in which the sweep comes.
		time.AfterFunc(time.Until(*order.PayBy)+time.Duration(n-20)*5*time.Millisecond, func() {
			defer paying.Done()
			var err error
			replies[n], err = c.Try(t.Context(), request)
			assert.NoError(t, err)
		})
	}
	paying.Wait()
	require.False(t, t.Failed())

	due, sold := refundsDue(t, c, ""), int64(0)
	for n, order := range orders {
		payment, final := harness.Decode[sale.Payment](t, replies[n]), c.Stored(t, order.ID)
		if payment.Outcome == sale.OutcomeConfirmed {
			sold++
			assert.Equal(t, sale.StatusConfirmed, final.Status)
			assert.NotContains(t, due, payment.PaymentID)
		} else {
			assert.Equal(t, sale.StatusExpired, final.Status)
			assert.Equal(t, sale.ReasonLate, due[payment.PaymentID].Reason)
		}
	}
	t.Logf("%d of %d payments came in time", sold, count)
	requireUnits(t, c, shop.ID, sale.Counts{Available: count - sold, Sold: sold})
}

func TestOneNoticeTwiceAtOnceBuysOneCoupon(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	feed := followFeed(t, c)
	item := harness.Coupon("c10", 2)
	item.Price = 100
	shop := c.Open(t, harness.Activity(t, item))
	order := storedWin(t, c, shop.Items[0], "alice")
	assert.Nil(t, order.CouponCode)

	request := c.NoticeRequest(t, harness.Payment(order), time.Now())
	elsewhere := request
	elsewhere.Path = c.StartService(t, sale.RoleOrderService).URL + request.Path
	held, letGo := c.HoldActivity(t, shop.ID)
	held()
	first, second := c.Begin(t, request), c.Begin(t, elsewhere)
	c.AwaitWaiters(t, shop.ID, 2) // Both have found the payment new.
	letGo()

	var replayed []bool
	for _, reply := range []*harness.Reply{first(), second()} {
		answer := harness.Decode[sale.Payment](t, reply)
		assert.Equal(t, sale.OutcomeConfirmed, answer.Outcome)
		replayed = append(replayed, answer.Replayed)
	}
	assert.ElementsMatch(t, []bool{false, true}, replayed)
	feed.requireHistory(t, order.ID, "order.unpaid", "order.confirmed")
	var coupons int
	require.NoError(t, c.SQL(t).QueryRowContext(t.Context(), "SELECT COUNT(*) FROM coupons WHERE order_id = ?", int64(order.ID)).Scan(&coupons))
	assert.Equal(t, 1, coupons)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1, Sold: 1})
}

func TestASecondPaymentIsDueBack(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 2)))
	order := storedWin(t, c, shop.Items[0], "alice")
	notices := []sale.Notice{harness.Payment(order), harness.Payment(order)}
	replies := c.AtOnce(t, c.NoticeRequest(t, notices[0], time.Now()), c.NoticeRequest(t, notices[1], time.Now()))
	if harness.Decode[sale.Payment](t, replies[1]).Outcome == sale.OutcomeConfirmed {
		slices.Reverse(notices)
	}
	first, second := notices[0], notices[1]

	assert.Equal(t, &first.PaymentID, c.Stored(t, order.ID).PaymentID)
	requireDueBack(t, c, second, sale.ReasonAlreadyPaid)
	assert.Len(t, paymentsOf(t, c, shop.ID), 2)
	c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/"+first.PaymentID+"/settle", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	c.Admin(t, http.MethodPost, adminOrderPath(order.ID)+"/refund", nil).Require(t, http.StatusOK)
	answer := c.Pay(t, first)
	assert.Equal(t, sale.OutcomeConfirmed, answer.Outcome, "a repeat gets the first answer, whatever has happened since")
	assert.True(t, answer.Replayed)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 2})
}

func TestAWrongAmountLeavesTheOrderPayable(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("tea", 200, 1))
	definition.Currency = "JPY"
	shop := c.Open(t, definition)
	order := storedWin(t, c, shop.Items[0], "alice")
	paying := func(amount int64, currency string) sale.Notice {
		notice := harness.Payment(order)
		notice.Amount, notice.Currency = amount, currency
		return notice
	}

	requireDueBack(t, c, paying(20000, "JPY"), sale.ReasonAmountMismatch)
	requireDueBack(t, c, paying(200, "CNY"), sale.ReasonAmountMismatch)
	order.RefundDue, order.RefundDueCurrency = 20000, "JPY"
	assert.Equal(t, order, c.Stored(t, order.ID))
	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, paying(200, "jpy")).Outcome)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

// Not parallel: while another test's gate is closed, an unknown id gets 503.
func TestMoneyForAnUnknownOrderIsDueBack(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	feed := followFeed(t, c)
	for _, id := range []string{"1234567890123456789", "cart-1041"} {
		notice := harness.Payment(sale.Order{Amount: 499, Currency: "CNY"})
		notice.OrderID = id
		requireDueBack(t, c, notice, sale.ReasonUnknownOrder)
		events := feed.all(t)
		n := slices.IndexFunc(events, func(e sale.Event) bool { return e.Payment != nil && e.Payment.PaymentID == notice.PaymentID })
		require.GreaterOrEqual(t, n, 0)
		assert.Equal(t, sale.EventRefundDue, events[n].Type)
		assert.Nil(t, events[n].Order)
	}
}

func TestOnlyADemoPaysWithoutMoney(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	order := storedWin(t, c, shop.Items[0], "alice")
	pay := orderPath(order.ID) + "/pay"
	c.As(t, "alice", http.MethodPost, pay, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	demo := c.StartService(t, sale.RoleOrderService, "--demo", "--payment-secret=")
	notice := c.NoticeRequest(t, harness.Payment(order), time.Now())
	notice.Path = demo.URL + notice.Path
	c.Do(t, notice).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.As(t, "bob", http.MethodPost, demo.URL+pay, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	assert.Equal(t, order, c.Stored(t, order.ID))
	for range 2 {
		c.As(t, "alice", http.MethodPost, demo.URL+pay, nil).Require(t, http.StatusOK)
	}
	assert.Len(t, paymentsOf(t, c, shop.ID), 1)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}
