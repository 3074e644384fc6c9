package ledger_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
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

func TestErasureRewordsEveryReasonThatNamesTheShopper(t *testing.T) {
	l, ctx := ledgertest.Open(t), staff.Acting(t.Context(), staff.AdminToken)
	_, err := l.DB.ExecContext(ctx, "INSERT INTO accounts (username, shopper_id, password_hash, created_at) VALUES ('erased', 'local:erased', '', NOW())")
	require.NoError(t, err)
	l.Sell("a", sale.Item{Stock: 9, Price: 5})
	order := l.Win("a", 1)[0]
	l.Pay(order)
	_, err = l.Refund(ctx, order, sale.Refund{Reason: "twin of local:erased, fraudulent"})
	require.NoError(t, err)
	_, err = l.RecordPayment(ctx, ledgertest.Notice(order), order) // Its event is kept whole, with the reason.
	require.NoError(t, err)
	_, err = l.Block(ctx, sale.BlockRequest{ShopperIDs: []string{"bob", "local:erased"}, Reason: "local:erased is erased"})
	require.NoError(t, err)

	_, err = l.Erase(ctx, "fraudulent")
	require.NoError(t, err)
	_, err = l.Erase(ctx, "local:erased")
	require.NoError(t, err)

	reasons := loggedReasons(t, l)
	pseudonym, _, _ := strings.Cut(reasons[1], " ")
	require.Regexp(t, "^erased-[a-z2-7]{26}$", pseudonym)
	refunded := "twin of " + pseudonym + ", fraudulent"
	assert.Equal(t, []string{refunded, pseudonym + " is erased", pseudonym + " is " + pseudonym}, reasons)
	assert.Equal(t, refunded, *l.Reread(order).RefundReason)
	events, err := l.EventsBefore(ctx, 0, 1)
	require.NoError(t, err)
	assert.Equal(t, refunded, *events[0].Order.RefundReason)
	blocks, _, err := l.Blocks(ctx, "bob", "", false, 1)
	require.NoError(t, err)
	assert.Equal(t, reasons[1], *blocks[0].Reason)
}

func TestAWinDuringTheSearchRefusesTheErasure(t *testing.T) {
	l, ctx := ledgertest.Open(t), t.Context()
	l.Sell("old", sale.Item{Stock: 9})
	old := l.Win("old", 1)[0]
	_, err := l.DB.ExecContext(ctx, "UPDATE activities SET archived_at = over_at")
	require.NoError(t, err)
	l.Sell("new", sale.Item{Stock: 9})

	lock := l.Lock("old")
	lock.Queue(func() {
		_, err := l.Erase(ctx, old.ShopperID)
		assert.Equal(t, sale.CodeConflict, sale.CodeOf(err))
	})
	m := l.Message("new", 1)
	m.Wins[0].ShopperID = old.ShopperID
	_, err = l.Store(ctx, []message.Message{m})
	require.NoError(t, err)
	lock.Release()
	assert.Equal(t, old.ShopperID, l.Reread(old).ShopperID)
}
