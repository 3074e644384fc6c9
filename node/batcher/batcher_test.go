package batcher

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/node/copies"
)

// newLoneNode answers after Redis, and never dials its broker.
func newLoneNode(t *testing.T) *node {
	return openShop(t).newNode(copies.Config{MaxWins: 10_000}, "amqp://127.0.0.1")
}

func TestClaimsThatArriveDuringACallShareTheNext(t *testing.T) {
	n := newLoneNode(t)
	first, release := n.startHeld("first")
	others := []outcome{n.start("ann"), n.start("bob"), n.start("cy")}
	n.awaitWaiting(len(others))
	assert.EqualValues(t, 1, n.batches.Load(), "the replay memory needs one call at a time")
	release()

	orders := map[string]bool{first.won(t).String(): true}
	for _, other := range others {
		orders[other.won(t).String()] = true
	}
	assert.Len(t, orders, 4)
	assert.EqualValues(t, 2, n.batches.Load())
}

func TestALaneShedsByCountAndByAge(t *testing.T) {
	n, now := newLoneNode(t), time.Now()
	n.lanes[n.spec.ID] = newLane(n.Batcher, n.spec.ID) // It does not run, so all claims wait.
	join := func(at time.Time) error {
		_, _, err := n.join(n.spec.ID, gate.Claim{}, at)
		return err
	}
	require.NoError(t, join(now))
	require.ErrorIs(t, join(now.Add(maxWait+time.Millisecond)), ErrOverloaded)
	for range maxWaitingBatches*gate.MaxBatch - 1 {
		require.NoError(t, join(now))
	}
	require.ErrorIs(t, join(now), ErrOverloaded)
}

func TestAClaimThatWaitedElsewhereMakesNoOtherLate(t *testing.T) {
	n := newLoneNode(t)
	_, release := n.startHeld("first")
	n.startAt("too late", time.Now().Add(-claimDeadline)).failed(t, gate.ErrTooLate)
	late := n.startAt("late", time.Now().Add(-maxWait-time.Millisecond))
	n.awaitWaiting(1)
	prompt := n.start("prompt")
	n.awaitWaiting(2)
	release()
	late.won(t)
	prompt.won(t)
	assert.Equal(t, 3, n.Copies.Wins())
}

func TestABatchPastItsDeadlineIsNotSent(t *testing.T) {
	n := newLoneNode(t)
	joined, _, err := n.join(n.spec.ID, gate.Claim{ItemID: "shoe", ShopperID: "ann", Quantity: 1}, time.Now().Add(-claimDeadline))
	require.NoError(t, err)
	<-joined.done
	require.ErrorIs(t, joined.err, gate.ErrTooLate)
	assert.Zero(t, n.batches.Load())
	n.start("ann").won(t)
}

func TestAFailedCallOpensTheBreakerOfItsLane(t *testing.T) {
	n := newLoneNode(t)
	first, release := n.startHeld("first")
	behind := n.start("behind")
	n.awaitWaiting(1)
	assert.False(t, n.BreakerOpen())
	n.broken.Store(true)
	release()

	first.failed(t, errBroken)
	behind.failed(t, ErrBreakerOpen)
	n.start("later").failed(t, ErrBreakerOpen)
	assert.True(t, n.BreakerOpen())
	assert.True(t, n.Reachable(), "other lanes go on")

	n.broken.Store(false)
	stacktest.Eventually(t, "the breaker to close", func() bool { return !n.BreakerOpen() })
	n.start("behind").won(t) // Its first try took nothing.
}

func TestABarrierWaitsForTheCallInFlight(t *testing.T) {
	n := newLoneNode(t)
	_, release := n.startHeld("ann")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, n.AwaitInFlight(ended), context.Canceled)
	assert.Zero(t, n.Copies.Wins())
	release()
	require.NoError(t, n.AwaitInFlight(t.Context()))
	assert.Equal(t, 1, n.Copies.Wins())
}

func TestALaneRetiresOnlyIfNoClaimHasSlippedIn(t *testing.T) {
	n := newLoneNode(t)
	idle := newLane(n.Batcher, n.spec.ID) // The test takes its steps.
	n.lanes[n.spec.ID] = idle
	require.Nil(t, idle.take())
	slipped := n.start("ann")
	n.awaitWaiting(1)
	require.False(t, idle.retire())
	idle.send(idle.take())
	slipped.won(t)

	require.True(t, idle.retire())
	// A new lane goes on with the node's sequence, or the gate would take its batches for replays.
	for shopper := range 2 {
		n.start(fmt.Sprint(shopper)).won(t)
	}
	assert.Equal(t, 3, n.Copies.Wins())
}
