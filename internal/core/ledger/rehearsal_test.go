package ledger_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func TestALargeRehearsalGoesInStepsAndItsLateCopiesAreDropped(t *testing.T) {
	t.Parallel()
	l, ctx := ledgertest.Open(t), t.Context()
	item := sale.Item{Stock: 20_000, Coupon: &sale.CouponTerms{Value: 500}}
	l.Sell("a", item)
	var deleted *ledger.Activity
	require.NoError(t, l.ChangeActivities(ctx, []string{"a"}, func(_ string, a *ledger.Activity) *ledger.Activity {
		a.Spec.Rehearsal, a.Spec.Deleted, a.Epoch, deleted = true, true, 7, a
		return a
	}))
	rehearsed := l.Message("a", slices.Repeat([]int64{1}, 9_500)...)
	rehearsed.Epoch = 7
	store := func(m message.Message) int {
		stored, err := l.Store(ctx, []message.Message{m})
		require.NoError(t, err)
		return stored.Orders[sale.StatusConfirmed]
	}
	count := func(table string) (rows int) {
		require.NoError(t, l.DB.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(&rows))
		return rows
	}
	require.Equal(t, 9_500, store(rehearsed))

	require.NoError(t, l.Purge(ctx, deleted))
	assert.Equal(t, []int{1, 500}, []int{count("activities"), count("orders")})
	halfway, err := l.Examine(ctx, []string{"a"})
	require.NoError(t, err)
	halfway.Close()
	assert.Empty(t, halfway.Sums, "the audit would find orders missing")

	require.NoError(t, l.Purge(ctx, deleted))
	assert.Zero(t, store(rehearsed))
	for _, table := range []string{"activities", "items", "orders", "coupons", "order_sums", "titles", "gate_changes"} {
		assert.Zero(t, count(table), table)
	}

	l.Sell("a", item)
	fresh := l.Message("a", 1)
	fresh.Epoch = 8
	assert.Equal(t, []int{0, 1}, []int{store(rehearsed), store(fresh)})
}
