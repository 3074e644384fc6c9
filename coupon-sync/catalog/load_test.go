package catalog

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/zk"
)

// newRebuildFixture adds what a rebuild waits on: ZooKeeper, the broker, and a
// consumer. There is one queue, so these tests take turns.
func newRebuildFixture(t *testing.T) *fixture {
	f := newFixture(t)
	members, err := zk.Connect(zk.Config{Servers: []string{stacktest.Shared(t, stack.ZooKeeper).Addr}, Log: f.other.Log})
	require.NoError(t, err)
	t.Cleanup(members.Close)
	broker := queue.Config{URLs: []string{stacktest.Shared(t, stack.RabbitMQ).URL}, Log: f.other.Log}
	publisher, err := queue.NewPublisher(broker)
	require.NoError(t, err)
	consumer, err := queue.NewConsumer(broker)
	require.NoError(t, err)
	stacktest.Background(t, publisher.Run)
	stacktest.Background(t, func(ctx context.Context) { consumer.Run(ctx, f.store) })
	f.slow.ZooKeeper, f.slow.Publisher, f.other.ZooKeeper, f.other.Publisher = members, publisher, members, publisher
	return f
}

// store does order-service's part.
func (f *fixture) store(ctx context.Context, deliveries []queue.Delivery) error {
	for _, delivery := range deliveries {
		if delivery.Marker != "" {
			if err := f.other.Gates.NoteMarker(ctx, delivery.Marker); err != nil {
				return err
			}
			continue
		}
		wins, err := message.Decode(string(delivery.Body))
		if err != nil {
			return err
		}
		if _, err := f.other.Ledger.Store(ctx, []message.Message{wins}); err != nil {
			return err
		}
		if err := f.other.Gates.Clear(ctx, []message.Message{wins}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) rebuild(by *Keeper) error {
	require.NoError(f, by.wantRebuild(f.Context(), []string{drop}, always))
	ctx, cancel := context.WithTimeout(f.Context(), stacktest.Patience)
	defer cancel()
	return by.load(ctx, []string{drop})
}

func (f *fixture) requireHolder(shopper string, win gate.Decision) {
	f.Helper()
	again, err := f.claim(shopper)
	require.NoError(f, err)
	require.Equal(f, gate.Answer{Verdict: gate.AlreadyClaimed, OrderID: win.Answers[0].OrderID}, again.Answers[0])
}

func TestARebuildCountsAWinFromTheLastMomentThatNobodyPublished(t *testing.T) {
	f := newRebuildFixture(t)
	var win gate.Decision
	f.redis.Before(stacktest.Script("close"), func() { win = f.win("alice") })
	f.redis.Before(stacktest.Script("open"), func() {
		_, err := f.claim("bob")
		assert.ErrorIs(t, err, gate.ErrNotOpen)
	})
	require.NoError(t, f.rebuild(f.slow))
	f.requireInStep(4)
	f.requireHolder("alice", win)
}

func TestARebuildWaitsForANodeThatAloneKnowsOfAWin(t *testing.T) {
	f := newRebuildFixture(t)
	win := f.win("alice")
	f.wipeRedis()
	node := gate.Heartbeat{Member: sale.Member{ID: "node", Role: sale.RoleNode}}
	beat := func() {
		catalog, err := f.other.Gates.Beat(t.Context(), node)
		require.NoError(t, err)
		node.Barrier = catalog.Barrier
	}

	// The node is seen behind the barrier once, and only then hands over its win.
	look := stacktest.Script("read_heartbeats")
	f.redis.Before(look, func() {
		beat()
		f.redis.Before(look, func() {
			f.other.Publisher.Publish(win.Outgoing.Message())
			require.NoError(t, f.other.Publisher.Flush(t.Context()))
			beat()
		})
	})
	require.NoError(t, f.rebuild(f.slow))
	f.requireInStep(4)
	f.requireHolder("alice", win)
}

func TestALoaderThatWasOvertakenLeavesTheNewGateAlone(t *testing.T) {
	f := newRebuildFixture(t)
	var win gate.Decision
	f.redis.Before(stacktest.Script("open"), func() {
		f.wipeRedis()
		require.NoError(t, f.rebuild(f.other))
		win = f.win("alice")
	})
	require.NoError(t, f.rebuild(f.slow))
	f.requireInStep(4)
	f.requireHolder("alice", win)
}

func TestARebuildRefusesAnEditThatTheLostGateNeverSaw(t *testing.T) {
	f := newRebuildFixture(t)
	f.other.Publisher.Publish(f.win("alice").Outgoing.Message())
	f.other.Publisher.Publish(f.win("bob").Outgoing.Message())
	f.record(withStock(1))
	f.redis.Before(reviseCall, f.wipeRedis)
	f.finishEdits(f.slow)
	require.NotNil(t, f.row().Pending)

	require.NoError(t, f.rebuild(f.slow))
	assert.Equal(t, sale.CodeStockBelowTaken, f.row().Refusal.Code)
	f.requireInStep(3)
}
