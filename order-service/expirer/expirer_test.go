package expirer

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

type fixture struct {
	*ledgertest.Ledger
	t       *testing.T
	expirer *Expirer
}

// open has the activity "a".
func open(t *testing.T, stock, overbook int64) fixture {
	t.Parallel()
	l := ledgertest.Open(t)
	l.Sell("a", sale.Item{Price: 100, Stock: sale.OwnStock(stock), Overbook: overbook})
	return fixture{l, t, &Expirer{Ledger: l.Ledger, Log: slog.Default()}}
}

func (f fixture) makeAllDue() {
	_, err := f.DB.ExecContext(f.t.Context(), "UPDATE holds SET expires_at = '2000-01-01'")
	require.NoError(f.t, err)
}

func (f fixture) expire() {
	_, err := f.ExpireDue(f.t.Context())
	assert.NoError(f.t, err)
}

func (f fixture) cancelUnpayable() (more bool) {
	more, err := f.expirer.cancelUnpayable(f.t.Context())
	assert.NoError(f.t, err)
	return more
}

func (f fixture) statuses(orders []sale.Order) (statuses string) {
	for _, order := range orders {
		statuses += " " + string(f.Reread(order).Status)
	}
	return statuses[1:]
}

func TestAnOrderPaidAfterItWasFoundDueStaysPaid(t *testing.T) {
	f := open(t, 2, 0)
	orders := f.Win("a", 1, 1)
	f.makeAllDue()
	lock := f.Lock("a")
	lock.Queue(func() { f.Pay(orders[0]) })
	lock.Queue(f.expire)
	lock.Release()
	assert.Equal(t, "confirmed expired", f.statuses(orders))
	assert.Equal(t, sale.Counts{Sold: 1}, f.Units("a"))
}

func TestAPaymentBehindTheExpirerIsDueBack(t *testing.T) {
	f := open(t, 1, 0)
	order := f.Win("a", 1)[0]
	f.makeAllDue()
	lock := f.Lock("a")
	lock.Queue(f.expire)
	lock.Queue(func() {
		payment, err := f.RecordPayment(t.Context(), ledgertest.Notice(order), order)
		assert.NoError(t, err)
		assert.Equal(t, sale.ReasonLate, payment.Reason)
	})
	lock.Release()
	assert.Zero(t, f.Units("a"))
}

func TestTwoExpirersReturnAnOrderOnce(t *testing.T) {
	f := open(t, 5, 0)
	due := f.Win("a", 2)
	f.makeAllDue()
	f.Win("a", 3)
	lock := f.Lock("a")
	lock.Queue(f.expire)
	lock.Queue(f.expire)
	lock.Release()

	assert.Equal(t, sale.Counts{Held: 3}, f.Units("a"))
	changes, err := f.GateChanges(t.Context(), 0, 10)
	require.NoError(t, err)
	require.Len(t, changes, 1)
	require.Len(t, changes[0].Returns, 1)
	assert.Equal(t, due[0].ID, changes[0].Returns[0].OrderID)
}

func TestHoldsAreCancelledOnceTheyWantMoreThanIsUnsold(t *testing.T) {
	f := open(t, 5, 10)
	orders := f.Win("a", 2, 2, 1, 1)
	f.Pay(orders[0])
	f.cancelUnpayable()
	assert.Equal(t, "confirmed unpaid unpaid unpaid", f.statuses(orders))

	// A gate that has not heard of the payment yet grants more than is unsold.
	orders = append(orders, f.Win("a", 4)...)
	f.cancelUnpayable()
	assert.Equal(t, "confirmed unpaid unpaid unpaid cancelled", f.statuses(orders))
	f.cancelUnpayable()

	f.Sell("a", sale.Item{Price: 100, Stock: 3, Overbook: 10})
	f.cancelUnpayable()
	assert.Equal(t, "confirmed cancelled unpaid unpaid cancelled", f.statuses(orders))
	f.cancelUnpayable()

	f.Pay(orders[2])
	f.cancelUnpayable()
	assert.Equal(t, "confirmed cancelled confirmed cancelled cancelled", f.statuses(orders))
	assert.Equal(t, new(sale.ClosedByOverbook), f.Reread(orders[3]).ClosedBy)
}

func TestAHoldIsSparedIfARefundMadeRoomMeanwhile(t *testing.T) {
	f := open(t, 3, 2)
	orders := f.Win("a", 2, 2)
	f.Pay(orders[0])
	lock := f.Lock("a")
	lock.Queue(func() {
		_, err := f.Refund(t.Context(), orders[0], sale.Refund{Restock: true})
		assert.NoError(t, err)
	})
	lock.Queue(func() { f.cancelUnpayable() })
	lock.Release()
	assert.Equal(t, "refunded unpaid", f.statuses(orders))
}

func TestTheLastUnitsPaymentLeavesTheOtherHoldsToTheExpirer(t *testing.T) {
	const holds = 2000
	f := open(t, 1, holds)
	orders := f.Win("a", slices.Repeat([]int64{1}, 1+holds)...)
	f.Pay(orders[0])
	assert.Equal(t, sale.Counts{Held: holds, Sold: 1}, f.Units("a"))

	// Money that comes before the expirer does is due back all the same.
	payment, err := f.RecordPayment(t.Context(), ledgertest.Notice(orders[1]), orders[1])
	require.NoError(t, err)
	assert.Equal(t, sale.ReasonOverbooked, payment.Reason)
	assert.Equal(t, "cancelled unpaid", f.statuses(orders[1:3]))

	assert.True(t, f.cancelUnpayable(), "a round ends only one batch")
	assert.Positive(t, f.Units("a").Held)
	stacktest.Background(t, f.expirer.Run)
	stacktest.Eventually(t, "the holds to be cancelled", func() bool { return f.Units("a") == sale.Counts{Sold: 1} })
}
