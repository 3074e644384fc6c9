package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestOnePaymentCannotPayTwoOrders(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 3)))
	orders := storedWins(t, c, shop, 2)
	elsewhere := storedWin(t, c, c.Open(t, harness.Activity(t, harness.Item("hat", 499, 1))).Items[0], "alice")
	notice := harness.Payment(orders[0])
	c.Pay(t, notice)

	for _, other := range []string{orders[1].ID.String(), elsewhere.ID.String(), "cart-1041"} {
		reused := notice
		reused.OrderID = other
		problem := c.Do(t, c.NoticeRequest(t, reused, time.Now())).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		assert.Equal(t, notice.OrderID, problem.OrderID)
		assert.Contains(t, problem.Detail, "order_id "+notice.OrderID)

		reused.Status = "failed"
		answer := c.Pay(t, reused)
		assert.Equal(t, sale.OutcomeIgnored, answer.Outcome)
		assert.Equal(t, other, answer.OrderID)
	}
	assert.True(t, c.Pay(t, notice).Replayed)
	assert.Equal(t, elsewhere, c.Stored(t, elsewhere.ID))
	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(orders[1])).Outcome)

	// The first order may be a slip of the shop's, and no order at all.
	slip := harness.Payment(elsewhere)
	slip.OrderID = "cart-1042"
	requireDueBack(t, c, slip, sale.ReasonUnknownOrder)
	slip.OrderID = elsewhere.ID.String()
	assert.Equal(t, "cart-1042", c.Do(t, c.NoticeRequest(t, slip, time.Now())).RequireProblem(t, http.StatusConflict, sale.CodeConflict).OrderID)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1, Sold: 2})
}

func TestARefundIsWholeOrRefused(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	item := harness.Item("shoe", 500, 3)
	item.MaxQuantity = 3
	shop := c.Open(t, harness.Activity(t, item))
	order := c.Stored(t, c.As(t, "alice", http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 3}`).Require(t, http.StatusAccepted).OrderID())
	c.Pay(t, harness.Payment(order))
	refund := adminOrderPath(order.ID) + "/refund"

	for body, field := range map[string]string{
		`{"amount": 500}`: "amount", `{"amount": 0}`: "amount", `{"amount": 15.00}`: "amount", `{"amount": "500"}`: "amount",
		`{"amount": {"value": 500}}`: "amount", `{"amount": 1500, "quantity": 1}`: "quantity", `{"quantity": 4}`: "quantity",
		`{"restok": false}`: "restock",
	} {
		assert.Contains(t, c.Admin(t, http.MethodPost, refund, body).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, field, body)
	}
	c.Admin(t, http.MethodPost, refund+"?amount=500", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 3})

	for _, body := range []string{`{"amount": 1500, "quantity": 3}`, `{"amount": "1500", "quantity": 3.0}`, `{"amount": null}`} {
		c.Admin(t, http.MethodPost, refund, body).Require(t, http.StatusOK)
	}
	requireUnits(t, c, shop.ID, sale.Counts{Available: 3})
}

func TestOfManyWhoDoOneThingAllButOneHearThatItWasDone(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 2)))
	paid, unpaid := paidOrder(t, c, shop.Items[0], "alice"), storedWin(t, c, shop.Items[0], "bob")
	second := harness.Payment(paid)
	requireDueBack(t, c, second, sale.ReasonAlreadyPaid)

	for path, bearer := range map[string]string{
		orderPath(unpaid.ID) + "/cancel":                        c.Token("bob"),
		adminOrderPath(paid.ID) + "/refund":                     c.AdminToken,
		"/admin/v1/refunds-due/" + second.PaymentID + "/settle": c.AdminToken,
	} {
		request := harness.Request{Method: http.MethodPost, Path: path, Token: bearer}
		var replayed []bool
		for _, reply := range c.AtOnce(t, request, request, request) {
			replayed = append(replayed, harness.Decode[struct{ Replayed bool }](t, reply).Replayed)
		}
		assert.ElementsMatch(t, []bool{false, true, true}, replayed, path)
	}
	assert.NotContains(t, string(c.Admin(t, http.MethodGet, adminOrderPath(paid.ID), nil).Body), "replayed")
	cancelled := harness.List[sale.Order](t, c, "/admin/v1/orders?status=canceled&activity="+shop.ID, c.AdminToken)
	assert.Equal(t, []sale.Order{c.Stored(t, unpaid.ID)}, cancelled)
}

func TestAPaymentIsSettledWhateverItsID(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	order := paidOrder(t, c, c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1))).Items[0], "alice")
	for _, id := range []string{"..", ".", "settle", "../activities", "../../../../x", "a/b", "%2E%2E", " ", "\x00", "支付#1?"} {
		notice := harness.Payment(order)
		notice.PaymentID = id
		requireDueBack(t, c, notice, sale.ReasonAlreadyPaid)
		settled := harness.Decode[sale.Payment](t, c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/settle", map[string]string{"payment_id": id}))
		require.Equal(t, id, settled.PaymentID)
		require.NotNil(t, settled.SettledAt)
	}
	// A path serves too, if the client leaves it as it is.
	for _, segment := range []string{"..", "%2E%2E", ".", "%2e", "settle", "a%2Fb", "%252E%252E"} {
		id, _ := url.PathUnescape(segment)
		reply := c.Admin(t, http.MethodPost, strings.Join([]string{"/admin/v1/refunds-due", segment, "settle"}, "/"), nil)
		assert.Equal(t, id, harness.Decode[sale.Payment](t, reply).PaymentID)
	}
	c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/settle", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
}
