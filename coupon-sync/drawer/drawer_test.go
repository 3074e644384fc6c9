package drawer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/draw/beacon/beacontest"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const drop = "drop"

// fixture is the draw of the activity drop, which is due. A test takes each step itself.
type fixture struct {
	*testing.T
	*Drawer
	books   *ledgertest.Ledger
	entered int
}

func newFixture(t *testing.T, relay *beacon.Relay) *fixture {
	t.Parallel()
	f := &fixture{T: t, books: ledgertest.Open(t)}
	f.Drawer = &Drawer{
		Ledger: f.books.Ledger, Beacon: relay, Collect: func(context.Context, *ledger.Activity) error { return nil },
		Place: func(_ context.Context, a *ledger.Activity) error {
			assert.NotEmpty(t, a.Seed)
			return nil
		},
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)), working: semaphore.NewWeighted(maxWorking),
	}
	f.books.Sell(drop, sale.Item{Stock: 5, MaxQuantity: 1})
	f.edit(func(s *sale.Spec) { s.Draw = &sale.Draw{OpensAt: s.StartsAt.Add(-time.Hour)} })
	return f
}

func (f *fixture) edit(change func(*sale.Spec)) {
	var edited *ledger.Activity
	require.NoError(f, f.Ledger.ChangeActivities(f.Context(), []string{drop}, func(_ string, a *ledger.Activity) *ledger.Activity {
		spec := *a.Spec
		change(&spec)
		a.Propose(&spec)
		a.Accept()
		a.Epoch, edited = 1, a
		return a
	}))
	f.list(edited)
}

// list does the catalog's part.
func (f *fixture) list(a *ledger.Activity) {
	require.NoError(f, f.Ledger.ScheduleDraws(f.Context(), []*ledger.Activity{a}, f.Beacon))
}

func (f *fixture) enter(count int) {
	var messages []message.Message
	for range count {
		f.entered++
		m, err := message.Decode(fmt.Sprintf("2 drop 1 1798183332000 CNY item 900 0 0\n%d @ 1 d 1 i 5 shopper%[1]d\n", f.entered))
		require.NoError(f, err)
		messages = append(messages, m)
	}
	_, err := f.Ledger.Store(f.Context(), messages)
	require.NoError(f, err)
}

func (f *fixture) exec(statement string) {
	_, err := f.books.DB.ExecContext(f.Context(), statement)
	require.NoError(f, err)
}

func (f *fixture) record() *ledger.Draw {
	record, err := f.Ledger.Draw(f.Context(), drop)
	require.NoError(f, err)
	return record
}

func (f *fixture) due() []ledger.DueDraw {
	due, err := f.Ledger.DueDraws(f.Context(), 10)
	require.NoError(f, err)
	return due
}

func (f *fixture) try() error {
	due := f.due()
	require.Len(f, due, 1)
	return f.step(f.Context(), due[0])
}

func (f *fixture) stepTo(state draw.State) *ledger.Draw {
	f.Helper()
	require.NoError(f, f.try())
	record := f.record()
	require.Equal(f, state, record.State)
	return record
}

// age moves the sealing a minute back, so that its round is out.
func (f *fixture) age() {
	f.exec("UPDATE draws SET sealed_at = sealed_at - INTERVAL 1 MINUTE, due_at = due_at - INTERVAL 1 MINUTE")
}

// requireDrawnOnce checks the draw as anyone would, and that the line and the feed were told.
func (f *fixture) requireDrawnOnce(witness draw.Witness, entries int) {
	f.Helper()
	record := f.record()
	require.NoError(f, draw.CheckRecord(record.Record, witness))
	outcomes, err := f.Ledger.Outcomes(f.Context(), record)
	require.NoError(f, err)
	var listed, results bytes.Buffer
	for number := range record.Pages() {
		entriesPage, entriesErr := f.Ledger.EntriesPage(f.Context(), record, number)
		resultsPage, resultsErr := f.Ledger.ResultsPage(f.Context(), record, outcomes, number)
		require.NoError(f, errors.Join(entriesErr, resultsErr))
		listed.Write(entriesPage)
		results.Write(resultsPage)
	}
	list, err := draw.ReadList(record.Record, &listed)
	require.NoError(f, err)
	tally, err := list.CheckResults(record.Seed, &results)
	require.NoError(f, err)
	assert.Equal(f, entries, tally.Waiting)

	assert.Equal(f, record.Seed, record.Activity.Seed)
	assert.Empty(f, record.Delay)
	f.stepTo(draw.Drawn)
	assert.Empty(f, f.due())
	events, err := f.Ledger.Events(f.Context(), 0, 10)
	require.NoError(f, err)
	assert.Equal(f, []sale.Event{{ID: 1, Type: "draw.completed", At: record.DrawnAt, ActivityID: drop}}, events)
}

func TestTheSecretIsFixedAtOnceAndShownOnlyOnceDrawn(t *testing.T) {
	f := newFixture(t, nil)
	entering := f.record()
	f.edit(func(s *sale.Spec) { s.Title = "edited" })
	sealed := f.stepTo(draw.Sealed)
	secret := f.stepTo(draw.Drawn).Secret
	for _, early := range []*ledger.Draw{entering, sealed} {
		assert.Equal(t, draw.Commitment(secret), early.Commitment)
		shown, err := json.Marshal(early)
		require.NoError(t, err)
		assert.NotContains(t, string(shown), secret)
		assert.Empty(t, early.Seed+early.Activity.Seed)
	}
	f.requireDrawnOnce(draw.Witness{}, 0)
}

func TestADrawThatIsCutShortAtEachWriteGoesOnWithTheSameList(t *testing.T) {
	f := newFixture(t, nil)
	const entries = 8192 + 3 // Two pages.
	f.enter(entries)
	failsAt := func(table, refusal string, state draw.State) {
		f.exec("ALTER TABLE " + table + " ADD CONSTRAINT crash CHECK (NOT (" + refusal + "))")
		require.ErrorContains(t, f.try(), "crash")
		f.exec("ALTER TABLE " + table + " DROP CONSTRAINT crash")
		record := f.record()
		require.Equal(t, state, record.State)
		require.Empty(t, record.Secret+record.Activity.Seed)
	}
	failsAt("activities", "sealed", draw.Entering)
	failsAt("draw_pages", "number = 1", draw.Entering)
	f.enter(1) // Too late for the list, though that is not published yet.
	failsAt("draws", "sealed_at IS NOT NULL", draw.Entering)
	hash := f.stepTo(draw.Sealed).EntriesSHA256
	failsAt("draw_pages", "list = 'order' AND number = 1", draw.Sealed)
	failsAt("activities", "seed <> ''", draw.Sealed)
	failsAt("events", "last_id > 0", draw.Sealed)
	f.stepTo(draw.Drawn)
	f.requireDrawnOnce(draw.Witness{EntriesSHA256: hash}, entries)
}

func TestADeposedLeaderRepeatsNothing(t *testing.T) {
	f := newFixture(t, nil)
	f.enter(20)
	entering := f.record()
	sealed := f.stepTo(draw.Sealed)
	f.enter(1)
	require.NoError(t, f.seal(t.Context(), entering))
	require.Equal(t, sealed.Record, f.record().Record)

	lock := f.books.Lock(drop)
	for range maxWorking {
		lock.Queue(func() { assert.NoError(t, f.complete(t.Context(), sealed)) })
	}
	lock.Release()
	drawn := f.record()

	f.list(entering.Activity)
	f.edit(func(s *sale.Spec) { s.Title = "edited" })
	require.NoError(t, errors.Join(f.seal(t.Context(), entering), f.complete(t.Context(), sealed), f.Ledger.DelayDraw(t.Context(), sealed, "late news")))
	require.Equal(t, drawn.Record, f.record().Record)
	f.requireDrawnOnce(draw.Witness{}, 20)
}

func TestADrawThatIsCompletedWhileItIsReadIsSeenWhole(t *testing.T) {
	f := newFixture(t, nil)
	f.stepTo(draw.Sealed)
	completing, err := f.books.DB.Conn(t.Context())
	require.NoError(t, err)
	defer completing.Close()
	exec := func(statement string) {
		_, err := completing.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	exec("LOCK TABLES draws WRITE")
	var reading errgroup.Group
	var record *ledger.Draw
	reading.Go(func() (err error) {
		record, err = f.Ledger.Draw(t.Context(), drop)
		return err
	})
	stacktest.WaitFor(t, "the reader to stand between the two tables", func(ctx context.Context) error {
		return f.books.DB.QueryRowContext(ctx, "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'").Scan(new(int))
	})
	f.exec("UPDATE activities SET seed = 'drawn'")
	exec("UPDATE draws SET drawn_at = NOW()")
	exec("UNLOCK TABLES")
	require.NoError(t, reading.Wait())
	assert.Equal(t, record.State == draw.Drawn, record.Activity.Seed != "", "the line would be ordered by no seed")
}

func TestADrawFollowsEditsUntilItIsSealed(t *testing.T) {
	f := newFixture(t, nil)
	first := f.record()
	var once sync.Once
	f.Collect = func(context.Context, *ledger.Activity) error {
		once.Do(func() { f.edit(func(s *sale.Spec) { s.StartsAt = time.Now().Add(time.Minute) }) })
		return nil
	}
	require.ErrorIs(t, f.try(), ledger.ErrDrawChanged)
	f.list(first.Activity)
	require.Empty(t, f.due(), "it was put off, whatever a slow process lists")

	f.edit(func(s *sale.Spec) { s.StartsAt = first.Activity.Spec.StartsAt })
	f.edit(func(s *sale.Spec) { s.Draw = nil })
	require.NoError(t, f.try())
	require.Empty(t, f.due())
	_, err := f.Ledger.Draw(t.Context(), drop)
	require.ErrorIs(t, err, ledger.ErrNoDraw)

	f.edit(func(s *sale.Spec) { s.Draw = first.Activity.Spec.Draw })
	f.exec("UPDATE activities SET archived_at = NOW()")
	f.Collect = func(context.Context, *ledger.Activity) error { return errors.New("an archived activity has no gate") }
	f.stepTo(draw.Sealed)
	f.stepTo(draw.Drawn)
	f.requireDrawnOnce(draw.Witness{Commitment: first.Commitment}, 0)
}

func startBeacon(t *testing.T) (*beacontest.Beacon, *beacon.Relay) {
	own := beacontest.Start()
	t.Cleanup(own.Close)
	relay, err := beacon.NewRelay(own.URL)
	require.NoError(t, err)
	return own, relay
}

func TestADrawWaitsForItsBeaconWhateverIsWrongWithIt(t *testing.T) {
	own, relay := startBeacon(t)
	_, otherRelay := startBeacon(t)
	own.Away.Store(true)
	f := newFixture(t, relay)
	f.enter(20)
	require.Equal(t, &draw.Beacon{Chain: own.Hash}, f.record().Beacon)
	f.stepTo(draw.Sealed)
	f.age()
	delays := func(by *beacon.Relay, delay string) {
		t.Helper()
		f.Beacon = by
		require.Error(t, f.try())
		record := f.record()
		require.Equal(t, draw.Sealed, record.State)
		require.True(t, strings.HasSuffix(record.Delay, delay), record.Delay)
	}
	delays(relay, "the beacon does not answer")
	delays(otherRelay, "another chain than that of --beacon-url")
	own.Away.Store(false)
	own.Lying.Store(true)
	delays(relay, "not those of its chain's hash")

	own.Lying.Store(false)
	require.NotZero(t, f.stepTo(draw.Sealed).Beacon.Round)
	own.Lying.Store(true)
	delays(relay, "is not the chain's")
	delays(otherRelay, "another chain than that of --beacon-url")
	delays(nil, "coupon-sync has no --beacon-url")

	own.Lying.Store(false)
	f.Beacon = relay
	f.stepTo(draw.Drawn)
	f.requireDrawnOnce(draw.Witness{ChainHash: own.Hash}, 20)
}
