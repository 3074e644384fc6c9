package consumer

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/order-service/audit"
)

func handling(c *Consumer, deliveries ...queue.Delivery) func(context.Context) error {
	return func(ctx context.Context) error { return c.handle(ctx, deliveries) }
}

func TestAMarkerPassesOnlyAfterItsWholeBatchIsStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, _ := f.consumer()
	marker, setAside := queue.Delivery{Marker: f.activityID}, queue.Delivery{Marker: "dead" + f.activityID, Dead: true}
	release := f.hold()
	result := begin(t.Context(), handling(c, won(f.activityID, 1, "alice"), marker, setAside))
	f.awaitWaiters(1)
	assert.False(t, f.passed(marker.Marker))

	release()
	require.NoError(t, result())
	assert.Equal(t, 1, f.count("orders"))
	assert.True(t, f.passed(marker.Marker))
	assert.False(t, f.passed(setAside.Marker), "the dead-letter queue does not keep the order of the other")
}

func TestABatchThatIsTakenAwayMidStoreIsNeitherParkedNorAcknowledged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, _ := f.consumer()
	defer f.hold()()
	ctx, loseConnection := context.WithCancel(t.Context())
	result := begin(ctx, handling(c, won(f.activityID, 1, "alice", "bob"), queue.Delivery{Marker: f.activityID}))
	f.awaitWaiters(1)
	loseConnection()

	require.ErrorIs(t, result(), context.Canceled)
	assert.Empty(t, f.parked())
	assert.False(t, f.passed(f.activityID))
}

func TestAConnectionThatBreaksMidStoreSpendsNoRetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, wire := f.consumer()
	release := f.hold()
	result := begin(t.Context(), handling(c, won(f.activityID, 1, "alice")))
	f.awaitWaiters(1)
	wire.Drop(t, link.Replies)() // Mending closes the connections.
	release()

	require.NoError(t, result())
	assert.Equal(t, 1, f.count("orders"))
	assert.Empty(t, f.parked())
}

func TestOnlyTheWinsAtFaultAreParked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, _ := f.consumer()
	shoppers := make([]string, 28)
	for n := range shoppers {
		shoppers[n] = fmt.Sprint("shopper-", n)
	}
	shoppers[9], shoppers[10] = "refused-a", "refused-b"
	f.refuse("refused-%")
	for range 2 { // A relay may send it again.
		require.NoError(t, handling(c, won(f.activityID, 100, "before"), won(f.activityID, 1, shoppers...))(t.Context()))
	}
	assert.Equal(t, 27, f.count("orders"))
	parked := f.parked()
	require.Len(t, parked, 1)
	assert.Equal(t, string(won(f.activityID, 10, "refused-a", "refused-b").Body), parked[0].Body)
	assert.Contains(t, parked[0].Cause, "a trigger refuses it")

	for pattern, n := "refused-b", 0; n < 2; pattern, n = "nobody", n+1 {
		f.refuse(pattern)
		_, err := f.ledger.Replay(t.Context(), parked[0].ID)
		require.NoError(t, err)
		require.NoError(t, c.retryDue(t.Context()))
		assert.Equal(t, 28+n, f.count("orders"))
		assert.Len(t, f.parked(), 1-n)
	}
}

func TestTwoServicesThatMakeTheSameTryCountItOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	one, _ := f.consumer(-time.Hour, time.Hour)
	other, _ := f.consumer(-time.Hour, time.Hour)
	f.refuse("alice")
	require.NoError(t, handling(one, won(f.activityID, 1, "alice"))(t.Context()))

	release := f.hold()
	first, second := begin(t.Context(), one.retryDue), begin(t.Context(), other.retryDue)
	f.awaitWaiters(2)
	release()
	require.NoError(t, first())
	require.NoError(t, second())
	assert.Equal(t, 2, f.parked()[0].Attempts)
	assert.NotNil(t, f.parked()[0].RetryAt)
}

func TestAMessageThatTheBrokerSetAsideIsParkedAndThenStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, _ := f.consumer(-time.Hour)
	dead := won(f.activityID, 1, "alice")
	dead.Dead = true
	require.NoError(t, handling(c, dead)(t.Context()))
	assert.Zero(t, f.count("orders"), "it may be what killed the consumers")
	require.NoError(t, c.retryDue(t.Context()))
	assert.Equal(t, 1, f.count("orders"))
	assert.Empty(t, f.parked())
}

func TestADeadLetterThatMayHoldAWinIsReportedAndNeedsForce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c, _ := f.consumer()
	require.NoError(t, handling(c, won(f.activityID, 1, "alice"))(t.Context()))
	newer := won(f.activityID, 2, "bob")
	newer.Body[0] = '9'
	otherPrice := queue.Delivery{Body: fmt.Appendf(nil, "1 %s 1 1800000000000 CNY item 900 0\n1 1 c 500 0 0 alice\n", f.activityID)}
	problems := func(activityID string) []sale.Problem {
		verdict, err := audit.Auditor{Ledger: f.ledger, Gates: f.gates}.Audit(t.Context(), activityID)
		require.NoError(t, err)
		return verdict.Problems
	}
	for name, test := range map[string]struct {
		delivery   queue.Delivery
		activityID string
	}{
		"a newer format":                   {newer, f.activityID},
		"junk":                             {queue.Delivery{Body: []byte("\xff")}, ""},
		"an activity the ledger lacks":     {won("unknown", 3, "carol", "dave"), "unknown"},
		"the id of another shopper's win":  {won(f.activityID, 1, "erin"), f.activityID},
		"the id of a win at another price": {otherPrice, f.activityID},
	} {
		require.NoError(t, handling(c, test.delivery)(t.Context()), name)
		require.Len(t, f.parked(), 1, name)
		id := f.parked()[0].ID
		for _, filter := range []string{"", test.activityID} {
			require.Len(t, problems(filter), 1, name)
			assert.Equal(t, sale.WinKept, problems(filter)[0].Promise, name)
		}
		_, err := f.ledger.Discard(t.Context(), id, false)
		require.Equal(t, sale.CodeConflict, sale.CodeOf(err), name)
		_, err = f.ledger.Discard(t.Context(), id, true)
		require.NoError(t, err, name)
		require.Empty(t, problems(""), name)
	}

	require.NoError(t, f.ledger.Park(t.Context(), ledger.Parked{Body: string(won(f.activityID, 1, "alice").Body)}))
	_, err := f.ledger.Discard(t.Context(), f.parked()[0].ID, false)
	require.NoError(t, err, "its win is stored")
}

func TestTheStandbyTakesOverFromAConsumerThatCannotWrite(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	broker := queue.Config{URLs: []string{stacktest.Shared(t, stack.RabbitMQ).URL}}
	publisher, err := queue.NewPublisher(broker)
	require.NoError(t, err)
	stacktest.Background(t, publisher.Run)
	start := func() (c *Consumer, wire *link.Link, stop func()) {
		c, wire = f.consumer()
		c.GiveUpAfter = 0
		c.Queue, err = queue.NewConsumer(broker)
		require.NoError(t, err)
		return c, wire, stacktest.Background(t, c.Run)
	}
	store := func(order int) {
		publisher.Publish(queue.Message{Body: won(f.activityID, order, fmt.Sprint("shopper-", order)).Body})
		stacktest.Eventually(t, fmt.Sprint("order ", order), func() bool { return f.count("orders") == order })
	}

	active, wire, _ := start()
	store(1)
	_, _, stopStandby := start()
	mend := wire.Cut(t)
	store(2)
	stacktest.Eventually(t, "the first to stay away", func() bool { return !active.Queue.Connected() })
	stopStandby()
	mend()
	store(3)
	assert.Empty(t, f.parked())
}

func TestAConsumerKeepsTheQueueWhileOnlyItsStatementFails(t *testing.T) {
	t.Parallel()
	c, _ := newFixture(t).consumer()
	c.GiveUpAfter = 0
	tries := 0
	require.NoError(t, c.waitOutOutage(t.Context(), func(context.Context) error {
		if tries++; tries < 3 {
			return context.DeadlineExceeded
		}
		return nil
	}))
}
