package deploy

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
)

func TestEveryFixtureOpensWhole(t *testing.T) {
	dirs, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		requireOpensWhole(t, dir)
	}
}

func requireOpensWhole(t *testing.T, dir string) {
	said := readJSON[told](t, dir, "api.json")
	withLedger := func(t *testing.T) *site {
		s := newSite(t)
		s.write(t, "ledger.sql", readFile(t, dir, "ledger.sql"))
		s.restore(t)
		return s
	}
	t.Run(filepath.Base(dir)+"/ledger and message", func(t *testing.T) {
		s := withLedger(t)
		s.start(t)
		now := s.tell(t)
		now.Queued = said.Queued
		if said.Orders[0].Coupons == nil {
			s.requireReport(t, now.Orders)
			now.dropAdditions(t)
		}
		require.Equal(t, said, now)
		s.Do(t, harness.Request{Method: http.MethodPost, Path: "/api/v1/login", Body: fixtureLogin}).Require(t, http.StatusOK)

		s.publish(t, readFile(t, dir, "message.txt"))
		s.requireStored(t, said.Queued)
	})
	t.Run(filepath.Base(dir)+"/ledger and Redis", func(t *testing.T) {
		s := withLedger(t)
		keys := readJSON[map[string]redisKey](t, dir, "redis.json")
		loadRedis(t, s.Redis(t), keys)
		all := s.start(t)
		s.requireStored(t, said.Queued)

		for _, holder := range []sale.Order{said.Orders[0], said.Queued} {
			again := s.Insist(t, s.ClaimRequest(said.ClaimURL, holder.ShopperID))
			require.Equal(t, holder.ID.String(), again.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed).OrderID)
		}
		s.Win(t, said.ClaimURL, "takes the last unit")
		s.Claim(t, said.ClaimURL, "too late").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
		s.RequireCleanAudit(t, fixtureActivity)
		require.Zero(t, s.Metric(t, all[sale.RoleCouponSync].URL, "flashsale_rebuilds_total"), "every layout is read as it is")
	})
}

// requireReport requires that the migration has summed the orders up.
func (s *site) requireReport(t *testing.T, orders []sale.Order) {
	want := sale.NewFigures()
	var confirmations, claims, sales int64
	for _, order := range orders {
		want.Orders[order.Status]++
		if want.Add(order.Sums()); order.ConfirmedAt != nil {
			confirmations++
		}
	}
	report := harness.Decode[sale.Report](t, s.Admin(t, http.MethodGet, "/admin/v1/report?activity="+fixtureActivity, nil))
	for _, point := range report.Timeline.Points {
		claims, sales = claims+point.Claims, sales+point.Sales
	}
	require.Equal(t, want, report.Total)
	require.Equal(t, []int64{int64(len(orders)), confirmations}, []int64{claims, sales})
	require.Equal(t, []string{report.Title, report.Items[0].Title}, []string{orders[0].ActivityTitle, orders[0].ItemTitle})
	require.True(t, slices.ContainsFunc(orders, func(o sale.Order) bool { return o.RefundDue > 0 }))
}

// dropAdditions takes out what version 1 did not say, once it agrees with what it did say.
func (said told) dropAdditions(t *testing.T) {
	drop := func(o *sale.Order) {
		require.Equal(t, &sale.CouponTerms{Value: *o.CouponValue, ExpiresAt: o.CouponExpiresAt}, o.CouponTerms)
		if o.CouponCode == nil {
			require.Empty(t, o.Coupons)
		} else {
			require.Len(t, o.Coupons, 1)
			require.Equal(t, *o.CouponCode, o.Coupons[0].Code)
			require.Equal(t, o.RedeemedAt != nil, o.Coupons[0].Status == sale.CouponRedeemed)
		}
		require.NotEmpty(t, o.ItemTitle)
		o.CouponTerms, o.Coupons, o.Annotations = nil, nil, sale.Annotations{}
	}
	for n := range said.Orders {
		drop(&said.Orders[n])
	}
	for n := range said.Payments {
		said.Payments[n].ShopperID = ""
	}
	for _, event := range said.Events {
		drop(event.Order)
		if c := event.Coupon; c != nil {
			require.Equal(t, []any{sale.KindAmount, event.Order.ItemID, &c.Value}, []any{c.Kind, c.ItemID, c.Discount})
			c.Kind, c.ActivityID, c.ItemID, c.Discount = "", "", "", nil
		}
	}
}

func (s *site) publish(t *testing.T, body string) {
	t.Helper()
	require.NoError(t, s.AMQP(t).PublishWithContext(t.Context(), queue.Exchange, queue.RoutingKey, false, false, amqp.Publishing{Body: []byte(body)}))
}

// requireStored waits until a win is an unpaid order on the terms it was won at.
func (s *site) requireStored(t *testing.T, win sale.Order) {
	t.Helper()
	order := s.AwaitStatus(t, win.ID, sale.StatusUnpaid)
	win.ActivityID, win.Status, win.Live, win.ClaimedAt, win.PayBy = fixtureActivity, sale.StatusUnpaid, true, order.ClaimedAt, order.PayBy
	win.SetCouponTerms(&sale.CouponTerms{Value: *win.CouponValue, ExpiresAt: win.CouponExpiresAt})
	win.Annotations = order.Annotations
	require.Equal(t, win, order)
}

func TestNewerFormatsAreRefusedClearly(t *testing.T) {
	today := todaysVersions(t)
	s := newSite(t)
	all := s.start(t, "FLASHSALE_RETRY_DELAYS=1ms")
	requireRefusal := func(t *testing.T, role, cause string) {
		result := harness.Run(t, harness.Command{Args: []string{role, "--listen", s.addrs[role]}, Env: s.env})
		assert.NotZero(t, result.ExitCode, role)
		assert.Contains(t, result.Stderr, cause, role)
		assert.Contains(t, result.Stderr, "upgrade it", role)
	}

	t.Run("message", func(t *testing.T) {
		body := fmt.Sprintf("%d whatever a later release writes\n", today.message+1)
		s.publish(t, body)
		letters := harness.Await(t, &s.Cluster, "/admin/v1/dead-letters", s.AdminToken, func(page sale.Page[sale.DeadLetter]) bool { return len(page.Data) > 0 })
		assert.Equal(t, body, letters.Data[0].Body)
		assert.Contains(t, letters.Data[0].Error, fmt.Sprintf("format version %d, and this program knows only %d", today.message+1, today.message))
	})
	all.stop()

	t.Run("Redis layout", func(t *testing.T) {
		client := s.Redis(t)
		require.NoError(t, client.HSet(t.Context(), catalogMeta, "layout", today.redis+1).Err())
		before := client.HGetAll(t.Context(), catalogMeta).Val()
		for _, role := range roles {
			requireRefusal(t, role, fmt.Sprintf("Redis holds layout %d, and this program knows only %d", today.redis+1, today.redis))
		}
		require.Equal(t, before, client.HGetAll(t.Context(), catalogMeta).Val())
		require.NoError(t, client.FlushDB(t.Context()).Err())
	})
	t.Run("SQL schema", func(t *testing.T) {
		_, err := s.SQL(t).ExecContext(t.Context(), "INSERT INTO "+versionTable+" (version_id, is_applied) VALUES (?, TRUE)", today.sql+1)
		require.NoError(t, err)
		for _, role := range []string{sale.RoleCouponSync, sale.RoleOrderService} {
			requireRefusal(t, role, fmt.Sprintf("the database has version %d, and this program knows only %d", today.sql+1, today.sql))
		}
	})
}
