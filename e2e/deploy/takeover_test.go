package deploy

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const noRetries = "FLASHSALE_RETRY_DELAYS=1ms"

// The servers keep running, so today's binary meets the release's gates as they are.
func TestNewServicesTakeOverASaleFromTheLastRelease(t *testing.T) {
	s := newSite(t)
	s.Options.Binary, s.Outdated = releaseBinary(t), true
	old := s.start(t, noRetries)
	left := leaveInMidFlight(t, &s.Cluster, old[sale.RoleOrderService].Stop)
	old.stop()

	s.Options.Binary, s.Outdated = harness.Binary(t), false
	all := s.start(t)
	left.requireItCarriesOn(t)
	assert.Zero(t, s.Metric(t, all[sale.RoleCouponSync].URL, "flashsale_rebuilds_total"))
}

// The servers restart too, so today's binary rebuilds the gates from the release's data.
func TestUpTakesOverAFolderFromTheLastRelease(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, harness.Options{Binary: releaseBinary(t), Flags: []string{"--nodes", "1"}, Env: []string{noRetries}})
	c.Outdated = true
	left := leaveInMidFlight(t, c, func() { c.Down(t, sale.RoleOrderService, syscall.SIGTERM) })
	c.Stop(t)

	c.Options.Binary, c.Outdated = harness.Binary(t), false
	c.Up(t)
	left.requireItCarriesOn(t)
}

// midFlight is a sale as the release left it. Each order's shopper is named after its state.
type midFlight struct {
	*harness.Cluster
	id, shoeURL, couponURL string
	orders                 map[string]sale.Order
	// notice paid for the order "paid".
	notice sale.Notice
	// said has the release's last replies, by path, and feedCursor is where its events ended.
	said       map[string]any
	feedCursor string
}

const shoes = 7

func leaveInMidFlight(t *testing.T, c *harness.Cluster, stopStoring func()) *midFlight {
	definition := harness.Activity(t, harness.Item("shoe", 49900, shoes), harness.Coupon("c10", 3))
	c.Put(t, definition)
	items := harness.Await(t, c, "/api/v1/activities/"+definition.ID, "", func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" }).Items
	m := &midFlight{Cluster: c, id: definition.ID, shoeURL: items[0].ClaimURL, couponURL: items[1].ClaimURL, orders: map[string]sale.Order{}}

	for _, shopper := range []string{"unpaid", "overdue", "paid", "refunded"} {
		m.orders[shopper] = c.Stored(t, c.Win(t, m.shoeURL, shopper))
	}
	m.notice = harness.Payment(m.orders["paid"])
	c.Pay(t, m.notice)
	c.Pay(t, harness.Payment(m.orders["refunded"]))
	c.Admin(t, http.MethodPost, m.orderPath("refunded")+"/refund", nil).Require(t, http.StatusOK)
	m.orders["spent"] = c.Stored(t, c.Win(t, m.couponURL, "spent"))
	m.useCoupon(t, "redeem", m.orders["spent"], "cart-1").Require(t, http.StatusOK)
	c.RequireCleanAudit(t, m.id)

	m.execute(t, `CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW SIGNAL SQLSTATE '45000'`)
	m.orders["dead"] = sale.Order{ID: c.Win(t, m.shoeURL, "dead")}
	harness.Await(t, c, "/admin/v1/dead-letters", c.AdminToken, func(page sale.Page[sale.DeadLetter]) bool { return len(page.Data) == 1 })
	m.execute(t, "DROP TRIGGER refuse")

	m.said = map[string]any{}
	for _, path := range []string{
		m.orderPath("unpaid"), m.orderPath("paid"), m.orderPath("refunded"), m.orderPath("spent"),
		"/admin/v1/coupons/" + *m.orders["spent"].CouponCode, "/admin/v1/activities/" + m.id,
		"/admin/v1/payments", "/admin/v1/refunds-due", "/admin/v1/dead-letters", "/admin/v1/events",
	} {
		m.said[path] = harness.Decode[any](t, c.Admin(t, http.MethodGet, path, nil))
	}
	m.feedCursor = *harness.Decode[sale.Page[sale.Event]](t, c.Admin(t, http.MethodGet, "/admin/v1/events", nil)).Next

	stopStoring()
	m.orders["queued"] = sale.Order{ID: c.Win(t, m.shoeURL, "queued")}
	m.orders["queued coupon"] = sale.Order{ID: c.Win(t, m.couponURL, "queued coupon")}
	// Its time runs out during the upgrade.
	m.execute(t, "UPDATE orders JOIN holds ON order_id = id SET expires_at = claimed_at WHERE shopper_id = 'overdue'")
	return m
}

func (m *midFlight) requireItCarriesOn(t *testing.T) {
	queued := m.AwaitStatus(t, m.orders["queued"].ID, sale.StatusUnpaid)
	queuedCoupon := m.AwaitStatus(t, m.orders["queued coupon"].ID, sale.StatusConfirmed)
	m.AwaitStatus(t, m.orders["overdue"].ID, sale.StatusExpired)
	m.awaitShoes(t, sale.Counts{Available: shoes - 4, Held: 3, Sold: 1})
	for path, said := range m.said {
		assertStillSays(t, path, said, harness.Decode[any](t, m.Admin(t, http.MethodGet, path, nil)))
	}
	var news []string
	for _, event := range harness.Decode[sale.Page[sale.Event]](t, m.Admin(t, http.MethodGet, "/admin/v1/events?cursor="+m.feedCursor, nil)).Data {
		news = append(news, fmt.Sprint(event.Order.ShopperID, ": ", event.Type))
	}
	assert.ElementsMatch(t, []string{"queued: order.unpaid", "queued coupon: order.confirmed", "overdue: order.expired"}, news)

	for shopper, claimURL := range map[string]string{
		"unpaid": m.shoeURL, "paid": m.shoeURL, "dead": m.shoeURL, "queued": m.shoeURL, "spent": m.couponURL, "queued coupon": m.couponURL,
	} {
		again := m.Insist(t, m.ClaimRequest(claimURL, shopper))
		again.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
		assert.Equal(t, m.orders[shopper].ID, again.OrderID(), shopper)
	}

	letter := harness.List[sale.DeadLetter](t, m.Cluster, "/admin/v1/dead-letters", m.AdminToken)[0]
	m.Admin(t, http.MethodPost, fmt.Sprintf("/admin/v1/dead-letters/%d/replay", letter.ID), nil).Require(t, http.StatusOK)
	for _, order := range []sale.Order{m.orders["unpaid"], queued, m.AwaitStatus(t, m.orders["dead"].ID, sale.StatusUnpaid)} {
		assert.EqualValues(t, 49900, order.Amount, order.ShopperID)
		assert.Equal(t, sale.OutcomeConfirmed, m.Pay(t, harness.Payment(order)).Outcome, order.ShopperID)
	}
	assert.True(t, m.Pay(t, m.notice).Replayed)
	for _, shopper := range []string{"refunded", "paid"} { // The first is a repeat, and returns no second unit.
		m.Admin(t, http.MethodPost, m.orderPath(shopper)+"/refund", nil).Require(t, http.StatusOK)
	}

	spent := m.orders["spent"]
	m.useCoupon(t, "redeem", spent, "cart-2").Require(t, http.StatusConflict)
	m.useCoupon(t, "release", spent, "cart-1").Require(t, http.StatusOK)
	m.useCoupon(t, "redeem", spent, "cart-2").Require(t, http.StatusOK)
	m.useCoupon(t, "redeem", queuedCoupon, "cart-3").Require(t, http.StatusOK)

	m.awaitShoes(t, sale.Counts{Available: shoes - 3, Sold: 3})
	for claimURL, shoppers := range map[string][]string{m.shoeURL: {"refunded", "overdue", "paid", "new"}, m.couponURL: {"new"}} {
		for _, shopper := range shoppers {
			m.Stored(t, m.Insist(t, m.ClaimRequest(claimURL, shopper)).Require(t, http.StatusAccepted).OrderID())
		}
		m.Claim(t, claimURL, "too late").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	}
	m.RequireCleanAudit(t, m.id)
}

func (m *midFlight) orderPath(shopper string) string {
	return "/admin/v1/orders/" + m.orders[shopper].ID.String()
}

func (m *midFlight) useCoupon(t *testing.T, action string, order sale.Order, cart string) *harness.Reply {
	t.Helper()
	return m.Admin(t, http.MethodPost, "/admin/v1/coupons/"+action, map[string]string{"code": *order.CouponCode, "reference": cart})
}

func (m *midFlight) execute(t *testing.T, statement string) {
	t.Helper()
	_, err := m.SQL(t).ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func (m *midFlight) awaitShoes(t *testing.T, want sale.Counts) {
	t.Helper()
	harness.Await(t, m.Cluster, "/admin/v1/activities/"+m.id, m.AdminToken, func(a sale.AdminActivity) bool { return a.Items[0].Counts == want })
}

// assertStillSays compares two JSON values. The later may have more fields,
// longer lists, and other counts, cursors and clocks.
func assertStillSays(t *testing.T, at string, before, now any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range before {
			if assert.Contains(t, fields, name, at) && !slices.Contains([]string{"available", "held", "sold", "next", "server_time"}, name) {
				assertStillSays(t, at+"."+name, value, fields[name])
			}
		}
	case []any:
		list, _ := now.([]any)
		require.GreaterOrEqual(t, len(list), len(before), at)
		for n, value := range before {
			assertStillSays(t, fmt.Sprintf("%s[%d]", at, n), value, list[n])
		}
	default:
		assert.Equal(t, before, now, at)
	}
}
