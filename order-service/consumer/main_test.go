package consumer

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// fixture is a database of its own with one activity, which has the free item "c".
type fixture struct {
	*testing.T
	activityID string
	server     stack.Process
	db         *sql.DB
	ledger     *ledger.Ledger
	gates      *gate.Gates
}

func newFixture(t *testing.T) *fixture {
	client, err := connect.Redis(stacktest.Shared(t, stack.Redis).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	f := &fixture{T: t, activityID: rand.Text(), server: stacktest.Database(t), gates: gate.New(client)}
	f.db = f.open(f.server.URL)
	f.ledger = ledger.New(f.db)
	require.NoError(t, f.ledger.Migrate(t.Context()))
	require.NoError(t, f.ledger.ChangeActivities(t.Context(), []string{f.activityID}, func(id string, _ *ledger.Activity) *ledger.Activity {
		definition := sale.Definition{ID: id, Header: sale.Header{EndsAt: time.Now()}, Items: []sale.Item{{ID: "c", Stock: 100}}}
		return ledger.NewActivity(sale.SourcePush, &sale.Spec{Definition: definition})
	}))
	return f
}

func (f *fixture) open(url string) *sql.DB {
	db, err := connect.MySQL(url, nil)
	require.NoError(f, err)
	f.Cleanup(func() { _ = db.Close() })
	return db
}

// consumer reaches the database over a link of its own, and has no queue yet.
func (f *fixture) consumer(retryDelays ...time.Duration) (*Consumer, *link.Link) {
	wire := link.New(f, f.server.Addr)
	return &Consumer{
		Ledger: ledger.New(f.open(strings.Replace(f.server.URL, f.server.Addr, wire.Addr, 1))), Gates: f.gates,
		RetryDelays: retryDelays, GiveUpAfter: time.Hour, Stored: func(ledger.Stored) {}, Log: slog.New(slog.NewTextHandler(f.Output(), nil)),
	}, wire
}

// won returns a message in which the shoppers win orders with ids from first on.
func won(activityID string, first int, shoppers ...string) queue.Delivery {
	body := fmt.Sprintf("1 %s 1 1800000000000 CNY item 900 0\n", activityID)
	for n, shopper := range shoppers {
		body += fmt.Sprintf("%d 1 c 0 0 0 %s\n", first+n, shopper)
	}
	return queue.Delivery{Body: []byte(body)}
}

func (f *fixture) exec(statement string, args ...any) {
	_, err := f.db.ExecContext(f.Context(), statement, args...)
	require.NoError(f, err)
}

func (f *fixture) count(from string) (count int) {
	require.NoError(f, f.db.QueryRowContext(f.Context(), "SELECT COUNT(*) FROM "+from).Scan(&count))
	return count
}

// refuse makes the insert of an order fail if its shopper is like the pattern.
func (f *fixture) refuse(pattern string) {
	f.exec("DROP TRIGGER IF EXISTS refuse")
	f.exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW
		IF NEW.shopper_id LIKE ? THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a trigger refuses it'; END IF`, pattern)
}

// hold locks the activities. Then awaitWaiters waits until that many statements wait for a lock.
func (f *fixture) hold() (release func()) {
	tx, err := f.db.BeginTx(f.Context(), nil)
	require.NoError(f, err)
	_, err = tx.ExecContext(f.Context(), "SET wait_timeout = 600")
	require.NoError(f, err)
	_, err = tx.ExecContext(f.Context(), "SELECT id FROM activities FOR UPDATE")
	require.NoError(f, err)
	return func() { require.NoError(f, tx.Rollback()) }
}

func (f *fixture) awaitWaiters(count int) {
	stacktest.Eventually(f, "statements to wait for the lock", func() bool {
		return f.count("information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%FOR UPDATE'") >= count
	})
}

func (f *fixture) parked() []ledger.Parked {
	parked, err := f.ledger.ParkedMessages(f.Context(), ledger.ParkedFilter{}, 0, 100)
	require.NoError(f, err)
	return parked
}

func (f *fixture) passed(marker string) bool {
	passed, err := f.gates.MarkersPassed(f.Context(), marker)
	require.NoError(f, err)
	return passed[0]
}

// begin starts work, and returns the way to wait for its result.
func begin(ctx context.Context, work func(context.Context) error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	return func() error { return <-done }
}
