// Package ledgertest fills a ledger for tests, and stops its transactions at an
// activity's lock, so that a test can choose the order in which they go on.
package ledgertest

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// Ledger is a migrated ledger in a database of its own. The package's TestMain
// must call stacktest.Main.
type Ledger struct {
	*ledger.Ledger
	DB *sql.DB

	t      *testing.T
	specs  map[string]*sale.Spec
	lastID sale.OrderID
}

// Open returns an empty ledger.
func Open(t *testing.T) *Ledger {
	db, err := connect.MySQL(stacktest.Database(t).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	l := &Ledger{Ledger: ledger.New(db), DB: db, t: t, specs: map[string]*sale.Spec{}, lastID: 1 << 60}
	require.NoError(t, l.Migrate(t.Context()))
	return l
}

// Sell creates or edits an open activity, with the item as its only one, "i".
func (l *Ledger) Sell(activityID string, item sale.Item) *sale.Spec {
	item.ID = "i"
	spec := &sale.Spec{Definition: sale.Definition{ID: activityID, Header: sale.DefaultHeader(), Items: []sale.Item{item}}}
	spec.Currency, spec.StartsAt, spec.EndsAt = "CNY", time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	l.specs[activityID] = spec
	require.NoError(l.t, l.ChangeActivities(l.t.Context(), []string{activityID}, func(string, *ledger.Activity) *ledger.Activity {
		return ledger.NewActivity(sale.SourcePush, spec)
	}))
	return spec
}

// Message returns new shoppers' wins, one for each quantity.
func (l *Ledger) Message(activityID string, quantities ...int64) message.Message {
	item := l.specs[activityID].Items[0]
	m := message.Message{ActivityID: activityID, ClaimedAt: time.Now(), Currency: "CNY", LimitScope: sale.ScopeItem, PayWithin: time.Hour}
	for _, quantity := range quantities {
		l.lastID++
		var win message.Win
		win.LiveClaim = sale.LiveClaim{OrderID: l.lastID, ShopperID: l.lastID.String(), ItemID: item.ID, Quantity: quantity}
		win.Price, win.Coupon = item.Price, item.Coupon
		m.Wins = append(m.Wins, win)
	}
	return m
}

// Win stores an order for each quantity.
func (l *Ledger) Win(activityID string, quantities ...int64) []sale.Order {
	m := l.Message(activityID, quantities...)
	_, err := l.Store(l.t.Context(), []message.Message{m})
	require.NoError(l.t, err)
	orders, err := l.Orders(l.t.Context(), ledger.OrderFilter{ActivityID: activityID}, m.Wins[0].OrderID-1, len(quantities))
	require.NoError(l.t, err)
	return orders
}

// Notice returns a new, successful payment of an order's amount.
func Notice(order sale.Order) sale.Notice {
	return sale.Notice{OrderID: order.ID.String(), PaymentID: rand.Text(), Status: sale.PaymentSucceeded, Amount: order.Amount, Currency: order.Currency}
}

// Pay confirms an order. It may be called from any goroutine.
func (l *Ledger) Pay(order sale.Order) {
	payment, err := l.RecordPayment(l.t.Context(), Notice(order), order)
	assert.NoError(l.t, err)
	assert.Equal(l.t, sale.OutcomeConfirmed, payment.Outcome, payment.Reason)
}

// Reread returns an order as it is stored now.
func (l *Ledger) Reread(order sale.Order) sale.Order {
	order, err := l.Order(l.t.Context(), order.ID)
	require.NoError(l.t, err)
	return order
}

// Units returns how many of the activity's units are held and sold.
func (l *Ledger) Units(activityID string) sale.Counts {
	tallies, err := l.Tallies(l.t.Context(), activityID)
	require.NoError(l.t, err)
	return sale.Counts{Held: tallies[activityID]["i"].Held, Sold: tallies[activityID]["i"].Sold}
}

// Lock is an activity's row, held by the test.
type Lock struct {
	*Ledger
	tx      *sql.Tx
	queued  int
	running sync.WaitGroup
}

// Lock holds an activity's row until Release.
func (l *Ledger) Lock(activityID string) *Lock {
	ctx := l.t.Context()
	conn, err := l.DB.Conn(ctx)
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }) // Closes it, instead of pooling it.
	_, err = conn.ExecContext(ctx, "SET wait_timeout = 600")
	require.NoError(l.t, err)
	tx, err := conn.BeginTx(ctx, nil)
	require.NoError(l.t, err)
	require.NoError(l.t, tx.QueryRowContext(ctx, "SELECT id FROM activities WHERE id = ? FOR UPDATE", activityID).Scan(new(string)))
	return &Lock{Ledger: l, tx: tx}
}

// Go starts work that Release waits for.
func (k *Lock) Go(work func()) { k.running.Go(work) }

// Queue is Go, and returns once the work waits for the lock, behind all before it.
func (k *Lock) Queue(work func()) {
	k.Go(work)
	k.queued++
	var database string
	require.NoError(k.t, k.DB.QueryRowContext(k.t.Context(), "SELECT DATABASE()").Scan(&database))
	// The process list shows a statement before it is in the lock's queue, and innodb_trx is stale while it is polled.
	waits := regexp.MustCompile("TRX HAS BEEN WAITING.*\n.*`" + database + "`")
	stacktest.Eventually(k.t, "a wait for the lock", func() bool {
		var status string
		require.NoError(k.t, k.DB.QueryRowContext(k.t.Context(), "SHOW ENGINE INNODB STATUS").Scan(new(string), new(string), &status))
		return len(waits.FindAllString(status, -1)) == k.queued
	})
}

// Release lets the work go on, and waits for its end.
func (k *Lock) Release() {
	require.NoError(k.t, k.tx.Commit())
	k.running.Wait()
}
