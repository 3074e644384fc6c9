package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger/ledgertest"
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
