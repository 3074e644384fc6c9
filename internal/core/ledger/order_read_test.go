package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func TestAnOrderHasTodaysTitleAndOnlyItsOwnRefundDue(t *testing.T) {
	t.Parallel()
	l := ledgertest.Open(t)
	l.Sell("a", sale.Item{Title: "Zebra", Price: 500, Stock: 5})
	orders := l.Win("a", 1, 1)
	assert.Equal(t, "Zebra", orders[0].ItemTitle)
	l.Sell("a", sale.Item{Title: "斑马", Price: 500, Stock: 5})
	l.Sell("b", sale.Item{Title: "Other", Stock: 5})

	l.Pay(orders[0])
	_, err := l.RecordPayment(t.Context(), ledgertest.Notice(orders[0]), orders[0])
	require.NoError(t, err)
	assert.Equal(t, sale.Annotations{ItemTitle: "斑马", RefundDue: 500, RefundDueCurrency: "CNY"}, l.Reread(orders[0]).Annotations)
	assert.Equal(t, sale.Annotations{ItemTitle: "斑马"}, l.Reread(orders[1]).Annotations)
}

func TestAPeriodFindsItsOrdersInEverySaleWhateverTheirIDs(t *testing.T) {
	t.Parallel()
	l := ledgertest.Open(t)
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 500e6, time.UTC) }
	ids := map[int]sale.OrderID{}
	for _, win := range []struct {
		activity string
		day      int
	}{{"late", 9}, {"long", 5}, {"short", 4}, {"early", 1}, {"long", 3}} {
		l.Sell(win.activity, sale.Item{Stock: 5})
		m := l.Message(win.activity, 1)
		m.ClaimedAt, ids[win.day] = day(win.day), m.Wins[0].OrderID
		_, err := l.Store(t.Context(), []message.Message{m})
		require.NoError(t, err)
	}
	found := func(from, before time.Time) (ids []sale.OrderID) {
		orders, err := l.Orders(t.Context(), ledger.OrderFilter{ClaimedFrom: from, ClaimedBefore: before}, 0, 10)
		require.NoError(t, err)
		for _, order := range orders {
			ids = append(ids, order.ID)
		}
		return ids
	}
	assert.ElementsMatch(t, []sale.OrderID{ids[3], ids[4]}, found(day(3), day(5)))
	assert.ElementsMatch(t, []sale.OrderID{ids[1]}, found(time.Time{}, day(1).Add(time.Millisecond)))
	assert.ElementsMatch(t, []sale.OrderID{ids[9]}, found(day(9), time.Time{}))
	assert.Empty(t, found(day(6), day(8)))
}
