package courier

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

type fixture struct {
	*ledgertest.Ledger
	t         *testing.T
	courier   Courier
	announced []sale.State
	lastID    sale.OrderID
	// aroundCall, if set, stands in for the next call to Redis, which it may make.
	aroundCall func(call func() error) error
}

func open(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Ledger: ledgertest.Open(t), t: t, lastID: 1 << 61}
	client, err := connect.Redis(stacktest.Start(t, stack.Redis).Process(t, stack.Redis).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	client.AddHook(f)
	f.courier = Courier{Ledger: f.Ledger.Ledger, Gates: gate.New(client), Log: slog.Default(), Announce: func(mark sale.Mark) {
		f.announced = append(f.announced, mark.State)
	}}
	return f
}

func (f *fixture) DialHook(next redis.DialHook) redis.DialHook { return next }

func (f *fixture) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (f *fixture) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		around := f.aroundCall
		if f.aroundCall = nil; around == nil {
			return next(ctx, command)
		}
		return around(func() error { return next(ctx, command) })
	}
}

// sell opens an activity in the ledger and in Redis.
func (f *fixture) sell(activityID string, stock, overbook int64) {
	spec := f.Sell(activityID, sale.Item{Price: 100, Stock: sale.OwnStock(stock), Overbook: overbook, MaxQuantity: 1})
	opened, err := f.closeGate(activityID, 0).Open(f.t.Context(), []gate.Opening{{Revision: gate.Revision{Spec: spec, Number: 1, Epoch: 1}}})
	require.NoError(f.t, err)
	require.Len(f.t, opened, 1)
}

func (f *fixture) closeGate(activityID string, epoch int64) *gate.Loader {
	loader := f.courier.Gates.NewLoader()
	closed, err := loader.Close(f.t.Context(), []gate.Closing{{ActivityID: activityID, Epoch: epoch, Force: true}})
	require.NoError(f.t, err)
	require.Len(f.t, closed, 1)
	return loader
}

// win takes a unit at the gate, and stores its order.
func (f *fixture) win(activityID, shopperID string) sale.Order {
	f.lastID++
	decision, err := f.courier.Gates.Claim(f.t.Context(), gate.Batch{
		ActivityID: activityID, Node: rand.Text(), Sequence: 1, Deadline: time.Now().Add(time.Minute), Limits: gate.Limits{MaxBacklog: 1000},
		Claims: []gate.Claim{{ItemID: "i", ShopperID: shopperID, Quantity: 1}}, OrderIDs: []sale.OrderID{f.lastID},
	})
	require.NoError(f.t, err)
	require.Equal(f.t, gate.Won, decision.Answers[0].Verdict)
	m := f.Message(activityID, 1)
	m.Wins[0].OrderID, m.Wins[0].ShopperID = f.lastID, shopperID
	_, err = f.Store(f.t.Context(), []message.Message{m})
	require.NoError(f.t, err)
	return f.Reread(sale.Order{ID: f.lastID})
}

func (f *fixture) cancel(order sale.Order) {
	_, err := f.Cancel(f.t.Context(), order, sale.ClosedByShopper)
	require.NoError(f.t, err)
}

func (f *fixture) round() error { return f.courier.applyAll(f.t.Context()) }

func (f *fixture) available(activityID string) int64 {
	status := f.courier.Gates.InspectItems(f.t.Context(), activityID)[0]
	require.NoError(f.t, status.Err)
	return status.Items["i"].Available
}

func (f *fixture) unapplied() int {
	changes, err := f.GateChanges(f.t.Context(), 0, 1000)
	require.NoError(f.t, err)
	return len(changes)
}

func TestASlowCourierDoesNotReturnWhatAnotherHasReturned(t *testing.T) {
	f := open(t)
	f.sell("a", 2, 0)
	f.cancel(f.win("a", "alice"))
	// One courier has read the change. Before it reaches Redis, another applies it, and alice wins again.
	f.aroundCall = func(call func() error) error {
		require.NoError(t, f.round())
		require.EqualValues(t, 2, f.available("a"))
		f.win("a", "alice")
		return call()
	}
	require.NoError(t, f.round())
	assert.EqualValues(t, 1, f.available("a"))
}

func TestASlowCourierDoesNotBringBackAnOldSoldCount(t *testing.T) {
	f := open(t)
	f.sell("a", 1, 1)
	order := f.win("a", "alice")
	f.Pay(order)
	f.aroundCall = func(call func() error) error {
		_, err := f.Refund(t.Context(), order, sale.Refund{Restock: true})
		require.NoError(t, errors.Join(err, f.round()))
		return call()
	}
	require.NoError(t, f.round())
	assert.EqualValues(t, 2, f.available("a"))
}

func TestAChangeWhoseReplyIsLostIsKeptAndActsOnce(t *testing.T) {
	f := open(t)
	f.sell("a", 3, 0)
	f.cancel(f.win("a", "alice"))
	require.NoError(t, f.round()) // Redis now knows the script, so the next call runs it.
	f.win("a", "bob")
	f.cancel(f.win("a", "alice"))

	f.aroundCall = func(call func() error) error { return errors.Join(call(), errors.New("lost")) }
	require.ErrorContains(t, f.round(), "lost")
	require.EqualValues(t, 2, f.available("a"))
	assert.Equal(t, 1, f.unapplied())
	require.NoError(t, f.round())
	assert.EqualValues(t, 2, f.available("a"))
	assert.Zero(t, f.unapplied())
}

// Were the returns to overtake the sold count, the gate would offer units of an item that is sold out.
func TestAfterAFailureAGatesLaterChangesWait(t *testing.T) {
	const holds = changesPerRead + 5
	f := open(t)
	f.sell("a", 1, holds)
	var orders []sale.Order
	for n := range 1 + holds {
		orders = append(orders, f.win("a", fmt.Sprint(n)))
	}
	f.Pay(orders[0])
	for _, order := range orders[1:] {
		f.cancel(order)
	}

	f.aroundCall = func(func() error) error { return errors.New("away") }
	require.ErrorContains(t, f.round(), "away")
	assert.Zero(t, f.available("a"))
	assert.Equal(t, 1+holds, f.unapplied())
	require.NoError(t, f.round())
	assert.Equal(t, []sale.State{sale.StateSoldOut}, f.announced)
	assert.Zero(t, f.unapplied())
}

func TestAClosedGateKeepsItsChangesAndHoldsUpNoOther(t *testing.T) {
	f := open(t)
	for _, id := range []string{"closed", "open"} {
		f.sell(id, 1, 0)
		f.cancel(f.win(id, "alice"))
	}
	f.closeGate("closed", 1)

	require.ErrorIs(t, f.round(), gate.ErrNotOpen)
	assert.EqualValues(t, 1, f.available("open"))
	assert.Equal(t, 1, f.unapplied())
	busy, err := f.courier.Gates.Busy(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"closed"}, busy, "so that it is rebuilt at once")
}
