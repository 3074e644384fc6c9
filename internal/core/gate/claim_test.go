package gate_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func TestABatchRecordsExactlyItsWins(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 2, Price: 9007199254740991 / 3})
	decision, verdicts := f.decide(f.batch("a\n%b", "a\n%b", "c", "d"))
	require.Equal(t, "wawh", verdicts)
	require.Equal(t, sale.OrderID(firstOrder), decision.Answers[1].OrderID)
	require.Len(t, decision.News(f.spec.ID), 1)

	m, err := message.Decode(decision.Outgoing.Body)
	require.NoError(t, err)
	require.Equal(t, decision.Outgoing.CorrelationID, m.CorrelationID())
	require.Equal(t, []message.Win{
		{LiveClaim: sale.LiveClaim{ShopperID: "a\n%b", ItemID: "shoe", OrderID: firstOrder, Quantity: 1}, Price: 9007199254740991 / 3},
		{LiveClaim: sale.LiveClaim{ShopperID: "c", ItemID: "shoe", OrderID: firstOrder + 2, Quantity: 1}, Price: 9007199254740991 / 3},
	}, m.Wins)

	entries, err := f.TakeOverdue(t.Context(), f.spec.ID, time.Now().Add(time.Minute), 10)
	require.NoError(t, err)
	require.Equal(t, []gate.Outgoing{decision.Outgoing}, entries)
	require.Equal(t, int64(2), f.status().Backlog)
	for range 2 {
		require.NoError(t, f.Clear(t.Context(), []message.Message{m}))
		require.Zero(t, f.status().Backlog)
		require.Empty(t, f.status().OldestID)
	}
}

func TestAMessageSaysWhetherItsBatchWaits(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 2})
	for _, waits := range []bool{true, false} {
		batch := f.batch(strconv.FormatBool(waits))
		batch.Waits = waits
		decision, _ := f.decide(batch)
		m, err := message.Decode(decision.Outgoing.Body)
		require.NoError(t, err)
		require.Equal(t, waits, m.Waits)
	}
}

func TestTheLargestBatchFitsLua(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1000})
	var shoppers []string
	for n := range gate.MaxBatch {
		shoppers = append(shoppers, strconv.Itoa(n))
	}
	batch := f.batch(shoppers...)
	batch.Limits.ClaimRate = 5
	_, verdicts := f.decide(batch)
	require.Equal(t, strings.Repeat("w", gate.MaxBatch), verdicts)
}

func TestAReplayGetsTheFirstAnswers(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1, Price: 5})
	batch := f.batch("a", "b")
	first, verdicts := f.decide(batch)
	require.Equal(t, "wh", verdicts)

	// Stock that comes back in between must not turn the refusal into a win.
	_, err := f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{{OrderID: firstOrder, ItemID: "shoe", ShopperID: "a", Units: 1}})
	require.NoError(t, err)
	again, _ := f.decide(batch)
	require.Equal(t, first.Answers, again.Answers)
	require.Equal(t, first.Outgoing, again.Outgoing)
	require.Zero(t, f.status().Items["shoe"].Taken)
}

func TestALateBatchTakesNothing(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	overtaken, expired := f.batch("a"), f.batch("b")
	expired.Deadline = time.Now().Add(-time.Second)
	_, err := f.Claim(t.Context(), expired)
	require.ErrorIs(t, err, gate.ErrTooLate)
	require.Equal(t, "w", f.verdicts("c"))
	_, err = f.Claim(t.Context(), overtaken)
	require.ErrorIs(t, err, gate.ErrTooLate)
	require.Equal(t, int64(1), f.status().Items["shoe"].Taken)
}

func TestAFullTableRefusesBeforeTakingStock(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	batch := f.batch("a", "b", "c", "a")
	batch.Limits.MaxBacklog = 2
	_, verdicts := f.decide(batch)
	require.Equal(t, "wwfa", verdicts)
	require.Equal(t, int64(2), f.status().Items["shoe"].Taken)
}

func TestTheRateLimitSparesRefusalsThatAreTheSameForAll(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1})
	batch := f.batch(slices.Concat(slices.Repeat([]string{"a"}, 7), slices.Repeat([]string{"b"}, 7))...)
	batch.Limits.ClaimRate = 5
	decision, verdicts := f.decide(batch)
	require.Equal(t, "waaaarr"+"sssssss", verdicts)
	require.Equal(t, 200*time.Millisecond, decision.Answers[5].Wait)
}

// limited decides a batch of one shopper's claims at the rate of 5, with ids that bear the time.
func (f *fixture) limited(itemIDs ...string) (gate.Decision, string) {
	generator, err := snowflake.NewNode(f.sequence)
	require.NoError(f, err)
	batch := f.batch(slices.Repeat([]string{"a"}, len(itemIDs))...)
	for n, id := range itemIDs {
		batch.Claims[n].ItemID, batch.OrderIDs[n] = id, sale.OrderID(generator.Generate())
	}
	batch.Limits.ClaimRate = 5
	return f.decide(batch)
}

func (f *fixture) rateKeys() []string {
	return f.redis.Keys(f.Context(), "*"+f.spec.ID+"*rate*").Val()
}

func TestAWinWithNoBucketStillCountsTowardTheRateLimit(t *testing.T) {
	for took := time.Hour; took > 150*time.Millisecond; { // Later, the bucket has rightly leaked.
		f, began := openGate(t, sale.Item{Stock: 9}), time.Now()
		_, verdicts := f.limited("shoe")
		require.Equal(t, "w", verdicts)
		require.Empty(t, f.rateKeys())
		_, verdicts = f.limited(slices.Repeat([]string{"shoe"}, 6)...)
		if took = time.Since(began); took <= 150*time.Millisecond {
			require.Equal(t, "aaaarr", verdicts)
			require.NotEmpty(t, f.rateKeys())
		}
	}
}

func TestWinsOfSeveralItemsCountTowardTheRateLimit(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 9})
	f.spec.Items = append(f.spec.Items, sale.Item{ID: "hat", Stock: 9, MaxQuantity: 1})
	f.open(f.close(1), 2)
	_, verdicts := f.limited("hat")
	require.Equal(t, "w", verdicts)
	require.NotEmpty(t, f.rateKeys(), "a claim for the shoe would not see the hat's holder")
}

func TestWinningAndCancellingInALoopMeetsTheRateLimit(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 9, Price: 5})
	for range 1000 {
		decision, verdicts := f.limited("shoe")
		if verdicts == "r" {
			return
		}
		_, err := f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{{OrderID: decision.Answers[0].OrderID, ItemID: "shoe", ShopperID: "a", Units: 1}})
		require.NoError(t, err)
	}
	t.Fatal("a thousand wins in a row")
}

func TestAReturnActsOnlyOnItsOwnOrder(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1, Price: 5})
	require.Equal(t, "w", f.verdicts("a"))
	returned := sale.Return{OrderID: firstOrder, ItemID: "shoe", ShopperID: "a", Units: 1}
	report, err := f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{returned, returned})
	require.NoError(t, err)
	require.Equal(t, gate.ItemReport{Available: 1, State: sale.StateOpen, Wins: 1, News: true}, report.Items["shoe"])

	require.Equal(t, "w", f.verdicts("a"))
	_, err = f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{returned})
	require.NoError(t, err)
	require.Equal(t, "ah", f.verdicts("a", "b"))
}

func TestAnOldSoldCountIsIgnored(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1, Overbook: 2, Price: 5})
	require.Equal(t, "w", f.verdicts("a"))
	for _, tally := range []sale.Tally{{Sold: 1, Version: 2}, {Sold: 0, Version: 1}} {
		_, err := f.ApplyChanges(t.Context(), f.spec.ID, map[string]sale.Tally{"shoe": tally}, nil)
		require.NoError(t, err)
	}
	require.Equal(t, "s", f.verdicts("b"), "once all is sold, overbooking offers nothing more")
}
