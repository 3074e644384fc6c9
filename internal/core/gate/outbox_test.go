package gate_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// afterBusyRead is a hook that runs whenever the busy list has been read.
type afterBusyRead func()

func (afterBusyRead) DialHook(next redis.DialHook) redis.DialHook { return next }

func (afterBusyRead) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (then afterBusyRead) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if command.Name() == "zrange" {
			defer then()
		}
		return next(ctx, command)
	}
}

func TestOrderIsNotDeniedWhenTheIndexComesBackInMidSearch(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1})
	require.Equal(t, "w", f.verdicts("ann"))
	require.NoError(t, f.redis.FlushAll(t.Context()).Err())
	f.redis.AddHook(afterBusyRead(sync.OnceFunc(func() {
		require.NoError(t, f.Reindex(t.Context(), func() error { return f.MarkBusy(t.Context(), f.spec.ID) }))
	})))

	_, _, err := f.FindQueued(t.Context(), firstOrder)
	require.ErrorIs(t, err, gate.ErrNotOpen)
}

func TestSearchesThatWaitTogetherShareOneAndGetTheirOwnAnswers(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	require.NoError(t, f.redis.FlushAll(t.Context()).Err()) // Other tests leave busy gates in doubt.
	f.open(f.close(0), 1)
	require.NoError(t, f.Reindex(t.Context(), func() error { return f.MarkBusy(t.Context(), f.spec.ID) }))
	require.Equal(t, "ww", f.verdicts("ann", "bob"))
	require.Equal(t, "w", f.verdicts("cat"))
	owners := map[sale.OrderID]string{firstOrder - 1: "", firstOrder + 1: "bob", firstOrder + 2: "cat", firstOrder + 3: ""}

	var searches sync.WaitGroup
	var reads atomic.Int64
	f.redis.AddHook(afterBusyRead(func() {
		if reads.Add(1) > 1 {
			return
		}
		for id, owner := range owners {
			for range 2 {
				searches.Go(func() {
					order, found, err := f.FindQueued(t.Context(), id)
					assert.NoError(t, err)
					assert.Equal(t, owner != "", found)
					assert.Equal(t, owner, order.ShopperID)
				})
			}
		}
		assert.Eventually(t, func() bool { return f.WaitingSearches() == 2*len(owners) }, time.Minute, time.Millisecond)
	}))
	order, _, err := f.FindQueued(t.Context(), firstOrder)
	require.NoError(t, err)
	searches.Wait()
	assert.Equal(t, "ann", order.ShopperID)
	assert.EqualValues(t, 2, reads.Load())

	f.close(1)
	_, found, err := f.FindQueued(t.Context(), firstOrder)
	require.NoError(t, err)
	assert.True(t, found, "a closed gate still shows what it has")
	_, _, err = f.FindQueued(t.Context(), firstOrder+3)
	require.ErrorIs(t, err, gate.ErrNotOpen)
}

func TestHoldingsSayWhetherAnOrderMayBeUnstored(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1})
	require.Equal(t, "w", f.verdicts("ann"))
	wanted := []sale.LiveClaim{{ItemID: "shoe", ShopperID: "bob"}, {ItemID: "shoe", ShopperID: "ann"}}
	want := gate.Holdings{Epoch: 1, Holders: [][]sale.LiveClaim{nil, {{ItemID: "shoe", ShopperID: "ann", OrderID: firstOrder, Quantity: 1}}}}
	got, err := f.Holdings(t.Context(), f.spec.ID, wanted)
	require.NoError(t, err)
	assert.Equal(t, want, got)

	outbox, err := f.MessagesHolding(t.Context(), f.spec.ID, 1, []sale.OrderID{firstOrder})
	require.NoError(t, err)
	stored, err := message.Decode(outbox[0].Body)
	require.NoError(t, err)
	require.NoError(t, f.Clear(t.Context(), []message.Message{stored}))
	want.AllStored = true
	got, err = f.Holdings(t.Context(), f.spec.ID, wanted)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
