package catalog

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/zk"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const drop = "drop"

// fixture is two coupon-syncs, and the activity drop with five units of "shoe".
// Their keepers do not run: a test takes each step itself.
type fixture struct {
	*testing.T
	// slow's calls go through redis, where a test pauses it to let other act.
	slow, other *Keeper
	redis       *stacktest.Interleaver
	claims      int64
}

func newFixture(t *testing.T) *fixture {
	url := stacktest.Start(t, stack.Redis).Process(t, stack.Redis).URL
	db, err := connect.MySQL(stacktest.Database(t).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	keeper := func(redis *stacktest.Interleaver) *Keeper {
		return &Keeper{Catalog: New(Config{
			Ledger: ledger.New(db), Gates: gate.New(redis), Announcer: &zk.Announcer{},
			Rebuilt: func(int) {}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		})}
	}
	f := &fixture{T: t, redis: stacktest.NewInterleaver(t, url)}
	f.slow, f.other = keeper(f.redis), keeper(stacktest.NewInterleaver(t, url))
	require.NoError(t, f.other.Ledger.Migrate(t.Context()))
	require.NoError(t, f.other.restoreIndex(t.Context()))
	f.mustApply(f.other, withStock(5))
	return f
}

// withStock creates drop, or changes its stock.
func withStock(units int64) Edit {
	return Define(drop, sale.SourcePush, func(*sale.Definition) (sale.Definition, error) {
		shoe := sale.DefaultItem()
		shoe.ID, shoe.Price, shoe.Stock = "shoe", 100, sale.OwnStock(units)
		definition := sale.Definition{ID: drop, Header: sale.DefaultHeader(), Items: []sale.Item{shoe}}
		definition.Currency, definition.StartsAt, definition.EndsAt = "CNY", time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		return definition, nil
	})
}

func (f *fixture) deletion() Edit {
	edit, err := f.other.Deletion(f.Context(), drop)
	require.NoError(f, err)
	return edit
}

func (f *fixture) mustApply(by *Keeper, edit Edit) {
	f.Helper()
	require.NoError(f, by.Apply(f.Context(), edit)[0].Err)
}

// record leaves an edit as a process does that dies once it is in SQL.
func (f *fixture) record(edit Edit) {
	a := &attempt{Edit: edit, Result: &Result{}}
	require.NoError(f, f.other.record(f.Context(), map[string]*attempt{drop: a}))
	require.Positive(f, a.revision)
}

func (f *fixture) finishEdits(by *Keeper) {
	f.Helper()
	_, err := by.syncAll(f.Context())
	require.NoError(f, err)
}

// claim asks the gate as a node does, and publishes nothing. A win has an entry.
func (f *fixture) claim(shopper string) (gate.Decision, error) {
	f.claims++
	return f.other.Gates.Claim(f.Context(), gate.Batch{
		ActivityID: drop, Node: "node", Sequence: f.claims, Deadline: time.Now().Add(time.Hour), Limits: gate.Limits{MaxBacklog: 10},
		Claims: []gate.Claim{{ItemID: "shoe", ShopperID: shopper, Quantity: 1}}, OrderIDs: []sale.OrderID{1<<60 + sale.OrderID(f.claims)},
	})
}

func (f *fixture) win(shopper string) gate.Decision {
	f.Helper()
	decision, err := f.claim(shopper)
	require.NoError(f, err)
	require.Equal(f, gate.Won, decision.Answers[0].Verdict)
	return decision
}

func (f *fixture) row() *ledger.Activity {
	f.Helper()
	row, err := f.other.Get(f.Context(), drop)
	require.NoError(f, err)
	return row
}

func (f *fixture) listed() string {
	stamps, err := f.other.Gates.Stamps(f.Context())
	require.NoError(f, err)
	return stamps[drop]
}

func (f *fixture) wipeRedis() { require.NoError(f, f.redis.FlushAll(f.Context()).Err()) }

// requireInStep requires that the row, the gate and the listing agree, with that many units available.
func (f *fixture) requireInStep(available int64) {
	f.Helper()
	row, status := f.row(), f.other.Gates.InspectItems(f.Context(), drop)[0]
	require.False(f, row.Unsynced)
	require.Equal(f, gate.StateOpen, status.State)
	require.Equal(f, gate.ListingStamp(row.Epoch, row.Revision), gate.ListingStamp(status.Epoch, status.Revision))
	require.Equal(f, gate.ListingStamp(row.Epoch, row.Revision), f.listed())
	require.Equal(f, available, status.Items["shoe"].Available)
}

func (f *fixture) requireRefused(result Result, code sale.Code) {
	f.Helper()
	var refusal *sale.Error
	require.ErrorAs(f, result.Err, &refusal)
	require.Equal(f, code, refusal.Code, refusal.Detail)
}
