package e2e

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func reportOf(t testing.TB, c *harness.Cluster, activityID string) sale.Report {
	t.Helper()
	return harness.Decode[sale.Report](t, c.Admin(t, http.MethodGet, "/admin/v1/report?activity="+activityID, nil))
}

// exportedSums adds up the columns of the CSV export of a sale whose currency has two decimal places.
func exportedSums(t testing.TB, c *harness.Cluster, activityID string) sale.Sums {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(exportOf(t, c, activityID, "csv"))).ReadAll()
	require.NoError(t, err)
	sum := func(heading string) (total int64) {
		for _, row := range rows[1:] {
			number, err := strconv.ParseInt(strings.Replace(row[slices.Index(rows[0], heading)], ".", "", 1), 10, 64)
			require.NoError(t, err)
			total += number
		}
		return total
	}
	return sale.Sums{
		UnitsSold: sum("units_sold"), Revenue: sum("revenue_major"), RefundedAmount: sum("refunded_amount_major"),
		CouponsIssued: sum("coupons_issued"), CouponsRedeemed: sum("coupons_redeemed"),
		DiscountGiven: sum("discount_given_major"), RedeemedOrderTotal: sum("redeemed_order_total_major"),
	}
}

func TestTheBooksOfASaleReconcile(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	voucher := harness.Item("voucher", 4000, 20)
	voucher.MaxQuantity, voucher.Coupon = 2, &sale.CouponTerms{Value: 5000, Per: sale.PerUnit}
	shop := c.Open(t, harness.Activity(t, voucher, harness.Coupon("free", 5), harness.Item("unsold", 1, 1)))
	assert.Empty(t, reportOf(t, c, shop.ID).Timeline.Points)
	pay := func(order sale.Order, amount, extra int64) *harness.Reply {
		notice := harness.Payment(order)
		notice.Amount, notice.ExtraAmount = amount, extra
		return c.Do(t, c.NoticeRequest(t, notice, time.Now()))
	}
	pair := c.Stored(t, c.As(t, "ann", http.MethodPost, shop.Items[0].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID())
	pay(pair, 7000, -1000).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	assert.Equal(t, sale.ReasonAmountMismatch, harness.Decode[sale.Payment](t, pay(pair, 8000, 600)).Reason)
	payment := harness.Decode[sale.Payment](t, pay(pair, 8600, 600))
	assert.Equal(t, []any{sale.OutcomeConfirmed, int64(8600), int64(600)}, []any{payment.Outcome, payment.Amount, payment.ExtraAmount})
	c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem",
		map[string]any{"code": c.Stored(t, pair.ID).Coupons[1].Code, "reference": "cart", "order_total": 4550}).Require(t, http.StatusOK)

	refunded := paidOrder(t, c, shop.Items[0], "bob")
	c.Admin(t, http.MethodPost, adminOrderPath(refunded.ID)+"/refund", map[string]string{"reason": strings.Repeat("x", 301)}).
		RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	for _, reason := range []string{"疑似欺诈", "a repeat keeps the first"} {
		reply := c.Admin(t, http.MethodPost, adminOrderPath(refunded.ID)+"/refund", map[string]string{"reason": reason})
		assert.Equal(t, new("疑似欺诈"), harness.Decode[sale.Order](t, reply).RefundReason)
	}
	for _, path := range []string{orderPath(refunded.ID), "/api/v1/orders?activity=" + shop.ID} {
		assert.NotContains(t, string(c.As(t, "bob", http.MethodGet, path, nil).Require(t, http.StatusOK).Body), "refund_reason")
	}
	c.Admin(t, http.MethodPost, adminOrderPath(storedWin(t, c, shop.Items[0], "cy").ID)+"/cancel", nil).Require(t, http.StatusOK)
	storedWin(t, c, shop.Items[0], "di")
	storedWin(t, c, shop.Items[1], "ann")

	report := reportOf(t, c, shop.ID)
	assert.Equal(t, sale.Figures{
		Orders: map[sale.Status]int64{"unpaid": 1, "confirmed": 2, "cancelled": 1, "expired": 0, "refunded": 1, "rejected": 0},
		Sums:   sale.Sums{UnitsSold: 3, Revenue: 8000, RefundedAmount: 4000, CouponsIssued: 4, CouponsRedeemed: 1, DiscountGiven: 4550, RedeemedOrderTotal: 4550},
	}, report.Total)
	require.Len(t, report.Items, 3)
	assert.Equal(t, sale.Sums{UnitsSold: 1, CouponsIssued: 1}, report.Items[1].Sums)
	assert.Equal(t, report.Total.Sums, exportedSums(t, c, shop.ID))
	var whole sale.TimelinePoint
	for _, point := range report.Timeline.Points {
		whole.Claims, whole.Sales = whole.Claims+point.Claims, whole.Sales+point.Sales
	}
	assert.Equal(t, sale.TimelinePoint{Claims: 5, Sales: 3}, whole)
	assert.Regexp(t, `(?s)\(all\) +3 +80\.00 +40\.00\n.*\(all\) +4 +1 +45\.50 +45\.50\n`, c.CLI(t, "report", shop.ID).Output(t))
	c.Admin(t, http.MethodGet, "/admin/v1/report", nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	c.Admin(t, http.MethodGet, "/admin/v1/report?activity=no-such", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.RequireCleanAudit(t, shop.ID)
}

func TestAnOrderIsFoundByWhatItsShopperQuotesAndShowsWhatIsDue(t *testing.T) {
	t.Parallel()
	c, username := harness.Shared(t), "Kim-"+harness.NewID(t)
	feed := followFeed(t, c)
	// The shared cluster has accounts switched off, which hides none that exist.
	_, err := c.SQL(t).ExecContext(t.Context(), "INSERT INTO accounts (username, folded_name, shopper_id, password_hash, created_at) VALUES (?, ?, ?, '', NOW())",
		username, strings.ToLower(username), "local:"+username)
	require.NoError(t, err)
	shopper, item := "local:"+username, harness.Item("coat", 499, 5)
	item.Title, item.Coupon = "Coat", &sale.CouponTerms{Value: 100}
	definition := harness.Activity(t, item, harness.Coupon("free", 1))
	shop := c.Open(t, definition)
	order, second := paidOrder(t, c, shop.Items[0], shopper), storedWin(t, c, shop.Items[1], shopper)
	surplus := c.Pay(t, harness.Payment(order))

	search := func(text, more string) (ids []sale.OrderID) {
		for _, found := range harness.List[sale.Order](t, c, "/admin/v1/orders?q="+url.QueryEscape(text)+more, c.AdminToken) {
			ids = append(ids, found.ID)
		}
		return ids
	}
	id := order.ID.String()
	for _, text := range []string{id, "#" + id, "'" + id, " " + id + "。\n", *order.PaymentID, surplus.PaymentID, strings.ToLower(*order.CouponCode)} {
		assert.Equal(t, []sale.OrderID{order.ID}, search(text, ""), text)
	}
	both := slices.Sorted(slices.Values([]sale.OrderID{order.ID, second.ID}))
	assert.Equal(t, both, search(shopper, ""))
	assert.Equal(t, []sale.OrderID{both[1], both[0]}, search(strings.ToUpper(username), "&order=desc"))
	assert.Empty(t, search(id, "&status=unpaid"))
	assert.Empty(t, search("%", ""))
	assert.Empty(t, search(" ", "&activity="+shop.ID))

	definition.Title, definition.Items[0].Title = "Renamed", "外套"
	c.Put(t, definition)
	own := func() sale.Annotations {
		return harness.Decode[sale.Order](t, c.As(t, shopper, http.MethodGet, orderPath(order.ID), nil)).Annotations
	}
	assert.Equal(t, sale.Annotations{ActivityTitle: "Renamed", ItemTitle: "外套", RefundDue: 499, RefundDueCurrency: "CNY"}, own())
	c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/"+surplus.PaymentID+"/settle", nil).Require(t, http.StatusOK)
	assert.Zero(t, own().RefundDue)
	c.Admin(t, http.MethodPost, adminOrderPath(order.ID)+"/refund", nil).Require(t, http.StatusOK)
	var titles []string
	for _, event := range feed.of(t, order.ID) {
		titles = append(titles, event.Order.ItemTitle)
	}
	assert.Equal(t, []string{"Coat", "Coat", "Coat", "外套"}, titles, "an event keeps the title of its time")
}
