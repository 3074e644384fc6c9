package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/sale"
)

var theItem = ledger.ItemKey{ActivityID: "a", ItemID: "i"}

func sellCoupons(t *testing.T, price int64, terms sale.CouponTerms) desk {
	d := desk{ledgertest.Open(t), t}
	d.Sell("a", sale.Item{Price: price, Stock: 1000, Coupon: &terms})
	return d
}

func (d desk) redeem(code, reference string, total int64) request {
	return func() string {
		coupon, err := d.Redeem(d.t.Context(), ledger.CouponUse{Code: code, Reference: reference, OrderTotal: &total})
		return answer(string(coupon.Status), false, err)
	}
}

func (d desk) release(code, reference string) request {
	return func() string {
		coupon, err := d.ReleaseCoupon(d.t.Context(), ledger.CouponUse{Code: code, Reference: reference})
		return answer(string(coupon.Status), false, err)
	}
}

func (d desk) change(expiresAt *time.Time) int64 {
	changed, err := d.ChangeCoupons(d.t.Context(), theItem, expiresAt)
	assert.NoError(d.t, err)
	return changed
}

func (d desk) statuses(orders ...sale.Order) (statuses []sale.CouponStatus) {
	for _, order := range orders {
		for _, coupon := range d.Reread(order).Coupons {
			statuses = append(statuses, coupon.Status)
		}
	}
	return statuses
}

func TestEachUnitsCouponIsSpentByItself(t *testing.T) {
	t.Parallel()
	d := sellCoupons(t, 100, sale.CouponTerms{Percent: 15, MinSpend: 1000, Per: sale.PerUnit, ValidForSeconds: 3600})
	order := d.Win("a", 3)[0]
	assert.Empty(t, order.Coupons)
	d.Pay(order)
	order = d.Reread(order)
	require.Len(t, order.Coupons, 3)
	c, expiry := order.Coupons, order.ConfirmedAt.Add(time.Hour)
	assert.Equal(t, []any{c[0].Code, int64(0), expiry, expiry}, []any{*order.CouponCode, *order.CouponValue, *order.CouponExpiresAt, *c[2].ExpiresAt})

	assert.Equal(t, []string{"below_min_spend", "redeemed", "redeemed", "already_redeemed", "redeemed", "active", "already_redeemed"}, d.together(
		d.redeem(c[1].Code, "small", 999), d.redeem(c[1].Code, "cart-1", 2000), d.redeem(c[1].Code, "cart-1", 9000), d.redeem(c[1].Code, "cart-2", 2000),
		d.redeem(c[2].Code, "cart-1", 2000), d.release(c[2].Code, "cart-1"), d.refund(order, true)))
	assert.Equal(t, []sale.CouponStatus{"active", "redeemed", "active"}, d.statuses(order))
	spent, err := d.Coupon(t.Context(), c[1].Code, nil)
	require.NoError(t, err)
	assert.Equal(t, sale.Redemption{Reference: new("cart-1"), RedeemedAt: d.Reread(order).RedeemedAt, OrderTotal: new(int64(2000)), Discount: new(int64(300))}, spent.Redemption)
	events, err := d.EventsBefore(t.Context(), 0, 3)
	require.NoError(t, err)
	assert.Equal(t, &spent, events[2].Coupon, "the event is about the coupon that was spent, not the order's first")

	var listed []string
	for after := (ledger.CouponKey{}); ; {
		page, err := d.Coupons(t.Context(), ledger.OrderFilter{ShopperID: order.ShopperID}, after, 2)
		require.NoError(t, err)
		if len(page) == 0 {
			break
		}
		for _, coupon := range page {
			listed, after = append(listed, coupon.Code), ledger.CouponKey{OrderID: coupon.OrderID, Number: coupon.Number}
		}
	}
	assert.Equal(t, []string{c[0].Code, c[1].Code, c[2].Code}, listed)

	assert.Equal(t, "refunded", d.refund(order, false)())
	assert.Equal(t, []sale.CouponStatus{"void", "redeemed", "void"}, d.statuses(order))
}

func TestAChangeReachesOnlyTheUnspentCouponsIssuedSoFar(t *testing.T) {
	t.Parallel()
	past := time.Now().UTC().Truncate(time.Second).Add(-time.Minute)
	d := sellCoupons(t, 100, sale.CouponTerms{Value: 500, Per: sale.PerUnit, ExpiresAt: &past})
	o := d.Win("a", 3, 1, 1)
	d.Pay(o[0])
	d.Pay(o[1])
	d.refund(o[1], true)()
	first := d.Reread(o[0]).Coupons[0].Code
	assert.Equal(t, "coupon_expired", d.redeem(first, "cart", 1000)())
	history := d.feed()

	soon, later := past.Add(time.Hour), past.Add(2*time.Hour)
	assert.EqualValues(t, 3, d.change(&soon))
	assert.Equal(t, "redeemed", d.redeem(first, "cart", 1000)())
	assert.EqualValues(t, 2, d.change(&later))
	assert.Zero(t, d.change(&soon), "no coupon is shortened")
	extended := d.Reread(o[0]).Coupons
	assert.Equal(t, []time.Time{soon, later}, []time.Time{*extended[0].ExpiresAt, *extended[1].ExpiresAt})
	require.Equal(t, history, d.feed()[:len(history)])
	history = d.feed()

	assert.EqualValues(t, 2, d.change(nil))
	assert.Zero(t, d.change(nil))
	d.Pay(o[2])
	assert.Equal(t, []sale.CouponStatus{"redeemed", "void", "void", "void", "expired"}, d.statuses(o...))
	assert.Equal(t, "coupon_void", d.redeem(extended[1].Code, "cart", 1000)())
	assert.Equal(t, "void", d.release(first, "cart")())
	assert.EqualValues(t, 1, d.change(new(later.Add(time.Hour))), "only the one that was paid for after the void")
	assert.Equal(t, sale.Counts{Sold: 4}, d.Units("a"))
	assert.Equal(t, history, d.feed()[:len(history)])

	_, err := d.ChangeCoupons(t.Context(), ledger.ItemKey{ActivityID: "a", ItemID: "other"}, nil)
	assert.Equal(t, sale.CodeNotFound, sale.CodeOf(err))
}

func TestAVoidTakesItsTurnAmongWinsAndRedemptions(t *testing.T) {
	t.Parallel()
	d := sellCoupons(t, 0, sale.CouponTerms{Value: 500})
	o := d.Win("a", 1, 1)
	var changed int64
	var before, after []sale.Order

	lock := d.Lock("a")
	lock.Queue(func() { assert.Equal(t, "redeemed", d.redeem(*o[0].CouponCode, "cart", 1000)()) })
	lock.Queue(func() { before = d.Win("a", 1) })
	lock.Queue(func() { changed = d.change(nil) })
	lock.Queue(func() { after = d.Win("a", 1) })
	lock.Release()

	assert.EqualValues(t, 2, changed)
	assert.Equal(t, []sale.CouponStatus{"redeemed", "void", "void", "active"}, d.statuses(o[0], o[1], before[0], after[0]))
}
