package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func TestErasureTakesOneIDOfManyAlikeAndMissesNoLateEvent(t *testing.T) {
	l, ctx := ledgertest.Open(t), t.Context()
	l.Sell("a", sale.Item{Stock: 9, Coupon: &sale.CouponTerms{Value: 5}})
	const erased = `<b"o\b> 100%`
	ids := []string{erased, "jim " + erased, erased + " ", `<B"O\B> 100%`}
	m := l.Message("a", 1, 1, 1, 1)
	for n, id := range ids {
		m.Wins[n].ShopperID = id
	}
	_, err := l.Store(ctx, []message.Message{m})
	require.NoError(t, err)
	orders, err := l.Orders(ctx, ledger.OrderFilter{ActivityID: "a"}, 0, len(ids))
	require.NoError(t, err)
	for _, order := range orders {
		_, err := l.Redeem(ctx, ledger.CouponUse{Code: *order.CouponCode, Reference: "cart"})
		require.NoError(t, err)
	}
	_, err = l.DB.ExecContext(ctx, "UPDATE activities SET archived_at = over_at")
	require.NoError(t, err)

	// The release commits after the erasure's search, and before its transaction.
	lock := l.Lock("a")
	lock.Queue(func() {
		_, err := l.ReleaseCoupon(ctx, ledger.CouponUse{Code: *orders[0].CouponCode, Reference: "cart"})
		assert.NoError(t, err)
	})
	lock.Queue(func() {
		result, err := l.Erase(ctx, erased)
		assert.NoError(t, err)
		assert.Equal(t, sale.Erasure{Orders: 1}, result)
	})
	lock.Release()

	ids[0] = l.Reread(orders[0]).ShopperID
	assert.Regexp(t, "^erased-", ids[0])
	events, err := l.Events(ctx, 0, 100)
	require.NoError(t, err)
	require.Len(t, events, 2*len(ids)+1)
	for n, event := range events {
		assert.Equal(t, ids[n%len(ids)], event.Order.ShopperID, event.Type)
	}
}

func TestAnUnreadableDeadLetterHoldsUpAnErasure(t *testing.T) {
	l := ledgertest.Open(t)
	require.NoError(t, l.Park(t.Context(), ledger.Parked{Body: "99 of a later format\n7 1 c bob\n"}))
	_, err := l.Erase(t.Context(), "bob")
	assert.Equal(t, sale.CodeConflict, sale.CodeOf(err))
}
