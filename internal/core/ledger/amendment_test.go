package ledger_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

var pricedCoupon = sale.Item{Price: 100, Stock: 1000, Coupon: &sale.CouponTerms{Value: 500}}

// desk makes requests to the activity "a", each of which says its answer in a word.
type desk struct {
	*ledgertest.Ledger
	t *testing.T
}

type request func() string

func openDesk(t *testing.T, orders int) (desk, []sale.Order) {
	d := desk{ledgertest.Open(t), t}
	d.Sell("a", pricedCoupon)
	return d, d.Win("a", slices.Repeat([]int64{1}, orders)...)
}

func answer(word string, replayed bool, err error) string {
	switch {
	case sale.CodeOf(err) != "":
		return string(sale.CodeOf(err))
	case err != nil:
		return "failed"
	case replayed:
		return word + " again"
	default:
		return word
	}
}

func (d desk) pay(order sale.Order, paymentID string) request {
	return func() string {
		notice := ledgertest.Notice(order)
		notice.PaymentID = paymentID
		payment, err := d.RecordPayment(d.t.Context(), notice, order)
		return answer(cmp.Or(string(payment.Reason), string(payment.Outcome)), payment.Replayed, err)
	}
}

func (d desk) cancel(order sale.Order) request {
	return func() string {
		amended, err := d.Cancel(d.t.Context(), order, sale.ClosedByShopper)
		return answer(string(amended.Status), amended.Replayed, err)
	}
}

func (d desk) refund(order sale.Order, restock bool) request {
	return func() string {
		amended, err := d.Refund(d.t.Context(), order, sale.Refund{Restock: restock, Reason: "asked for"})
		return answer(string(amended.Status), amended.Replayed, err)
	}
}

func (d desk) use(how func(context.Context, ledger.CouponUse) (sale.Coupon, error), order sale.Order, reference string) request {
	code := *d.Reread(order).CouponCode
	return func() string {
		coupon, err := how(d.t.Context(), ledger.CouponUse{Code: code, Reference: reference})
		return answer(string(coupon.Status), false, err)
	}
}

// together has the requests share one batch, in their order, and returns their answers.
func (d desk) together(requests ...request) []string {
	lock, answers := d.Lock("a"), make([]string, len(requests))
	lock.Queue(func() { d.cancel(sale.Order{ID: 1, ActivityID: "a"})() })
	for n, request := range requests {
		lock.Go(func() { answers[n] = request() })
		require.Eventually(d.t, func() bool { return d.WaitingAmendments("a") == n+1 }, stacktest.Patience, time.Millisecond)
	}
	lock.Release()
	return answers
}

func (d desk) feed() (events []string) {
	all, err := d.Events(d.t.Context(), 0, 1000)
	require.NoError(d.t, err)
	for _, event := range all {
		encoded, err := json.Marshal(event)
		require.NoError(d.t, err)
		events = append(events, string(encoded))
	}
	return events
}

func TestABatchIsDecidedInOrderAndCommittedOnce(t *testing.T) {
	t.Parallel()
	d, o := openDesk(t, 6)
	d.pay(o[4], "earlier")()
	d.Pay(o[5])
	changesBefore, err := d.GateChanges(t.Context(), 0, 100)
	require.NoError(t, err)

	var requests []request
	var want []string
	for _, step := range []struct {
		request
		answer string
	}{
		{d.pay(o[0], `it's "?" \`), "confirmed"},
		{d.pay(o[0], `it's "?" \`), "confirmed again"},
		{d.pay(o[1], `it's "?" \`), "conflict"},
		{d.pay(o[1], "earlier"), "conflict"},
		{d.pay(o[4], "earlier"), "confirmed again"},
		{d.pay(o[0], "twice"), "already_paid"},
		{d.cancel(o[0]), "conflict"},
		{d.cancel(o[1]), "cancelled"},
		{d.cancel(o[1]), "cancelled again"},
		{d.pay(o[1], "late"), "late"},
		{d.refund(o[2], true), "conflict"},
		{d.pay(o[2], "支付"), "confirmed"},
		{d.refund(o[2], true), "refunded"},
		{d.use(d.Redeem, o[4], "cart-1"), "redeemed"},
		{d.use(d.Redeem, o[4], "cart-2"), "already_redeemed"},
		{d.refund(o[4], true), "already_redeemed"},
		{d.refund(o[4], false), "refunded"},
		{d.use(d.ReleaseCoupon, o[4], "cart-1"), "void"},
		{d.use(d.Redeem, o[5], "购物车"), "redeemed"},
	} {
		requests, want = append(requests, step.request), append(want, step.answer)
	}
	assert.Equal(t, want, d.together(requests...))

	var rows []string
	for _, order := range o {
		order = d.Reread(order)
		rows = append(rows, fmt.Sprint(order.Status, " ", order.CouponCode != nil, " ", order.Restocked, " ", order.RedeemedAt != nil))
	}
	assert.Equal(t, []string{
		"confirmed true false false", "cancelled false true false", "refunded true true false",
		"unpaid false false false", "refunded true false false", "confirmed true false true",
	}, rows, "status, has a code, restocked, redeemed")
	assert.Equal(t, new(`it's "?" \`), d.Reread(o[0]).PaymentID)
	assert.Equal(t, new("支付"), d.Reread(o[2]).PaymentID)
	assert.Equal(t, new("购物车"), d.Reread(o[5]).Coupons[0].Redemption.Reference)
	assert.Equal(t, sale.Counts{Held: 1, Sold: 3}, d.Units("a"))
	changes, err := d.GateChanges(t.Context(), 0, 100)
	require.NoError(t, err)
	assert.Len(t, changes, len(changesBefore)+1, "each transaction leaves one")

	events, err := d.Events(t.Context(), 0, 100)
	require.NoError(t, err)
	refund := events[len(events)-3]
	assert.Equal(t, sale.OrderEvent(sale.StatusRefunded), refund.Type)
	assert.NotNil(t, refund.Order.RedeemedAt, "the coupon was spent at the refund, though no row ever said so")
}

func TestAPaymentIsDecidedByItsOrderAsItIsNow(t *testing.T) {
	t.Parallel()
	d, seen := openDesk(t, 5)
	d.cancel(seen[0])()
	d.pay(seen[1], "first")()

	assert.Equal(t, "late", d.pay(seen[0], "alone")())
	assert.Equal(t, []string{"confirmed", "late", "already_paid"}, d.together(d.pay(seen[2], "a"), d.pay(seen[0], "b"), d.pay(seen[1], "c")))
	assert.Equal(t, []string{"confirmed", "already_paid"}, d.together(d.pay(seen[3], "d"), d.pay(seen[3], "e")))
	assert.Equal(t, sale.StatusCancelled, d.Reread(seen[0]).Status)
	assert.Equal(t, "first", *d.Reread(seen[1]).PaymentID)
	assert.Equal(t, "d", *d.Reread(seen[3]).PaymentID)
}

func TestARequestThatCannotBeStoredFailsAlone(t *testing.T) {
	t.Parallel()
	d, o := openDesk(t, 7)
	_, err := d.DB.ExecContext(t.Context(), "ALTER TABLE payments ADD CONSTRAINT picky CHECK (payment_id NOT LIKE 'bad%')")
	require.NoError(t, err)

	answers := d.together(d.pay(o[0], "0"), d.pay(o[1], "bad"), d.cancel(o[2]), d.pay(o[3], "3"), d.pay(o[4], "4"), d.pay(o[5], "bad too"), d.pay(o[1], "1"))

	assert.Equal(t, []string{"confirmed", "failed", "cancelled", "confirmed", "confirmed", "failed", "confirmed"}, answers)
	assert.Equal(t, o[5], d.Reread(o[5]))
	assert.Equal(t, sale.Counts{Held: 2, Sold: 4}, d.Units("a"))
	assert.Len(t, d.feed(), len(o)+5)
}

func TestALockedSaleHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	d, o := openDesk(t, 1)
	d.Sell("b", pricedCoupon)
	stuck := d.Win("b", slices.Repeat([]int64{1}, 60)...)
	lock := d.Lock("b")
	lock.Queue(func() { d.Pay(stuck[0]) })
	for _, order := range stuck[1:] { // More than the pool has connections.
		lock.Go(func() { d.Pay(order) })
	}
	stacktest.Eventually(t, "the payers to wait", func() bool { return d.WaitingAmendments("b") == len(stuck)-1 })
	// This wants both locks, and "a" is the one that it would take first.
	wins := []message.Message{d.Message("a", 1), d.Message("b", 1)}
	lock.Queue(func() {
		_, err := d.Store(t.Context(), wins)
		assert.NoError(t, err)
	})

	d.Pay(o[0])
	assert.Zero(t, d.Units("b").Sold)
	lock.Release()
	assert.Equal(t, sale.Counts{Held: 1, Sold: 60}, d.Units("b"))
}

// Two order-services, or two activities of one, decide without knowing of each other.
func TestAPaymentIDIsStoredOnceAcrossLedgers(t *testing.T) {
	t.Parallel()
	d, o := openDesk(t, 2)
	other := desk{&ledgertest.Ledger{Ledger: ledger.New(d.DB)}, t}
	third := desk{&ledgertest.Ledger{Ledger: ledger.New(d.DB)}, t}
	lock, answers := d.Lock("a"), make([]string, 3)
	for n, pay := range []request{d.pay(o[0], "p"), other.pay(o[0], "p"), third.pay(o[1], "p")} {
		lock.Queue(func() { answers[n] = pay() })
	}
	lock.Release()
	assert.Equal(t, []string{"confirmed", "confirmed again", "conflict"}, answers)
	assert.Equal(t, sale.Counts{Held: 1, Sold: 1}, d.Units("a"))
}

func TestNoLaterChangeAltersAnEvent(t *testing.T) {
	t.Parallel()
	d, orders := openDesk(t, 12)
	random, before := rand.New(rand.NewPCG(1, 2)), d.feed()
	for step := range 250 {
		order := d.Reread(orders[random.IntN(len(orders))])
		choices := []request{d.pay(order, fmt.Sprint(step)), d.pay(order, fmt.Sprint(step)), d.cancel(order)}
		if order.CouponCode != nil {
			redeem := d.use(d.Redeem, order, "cart")
			choices = []request{redeem, redeem, d.use(d.ReleaseCoupon, order, "cart"), d.refund(order, false), d.refund(order, true)}
		}
		require.NotEqual(t, "failed", choices[random.IntN(len(choices))]())
		if _, err := d.SettleRefund(t.Context(), fmt.Sprint(step-1)); err != nil {
			require.Equal(t, sale.CodeNotFound, sale.CodeOf(err))
		}
		after := d.feed()
		require.Equal(t, before, after[:len(before)], "step %d", step)
		before = after
	}
	assert.Regexp(t, `"coupon.released"[^\n]*"status":"refunded"`, strings.Join(before, "\n"), "the seed no longer releases a refunded order's coupon")
}
