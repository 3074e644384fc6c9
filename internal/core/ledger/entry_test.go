package ledger

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// lineMessages spells a message of activity "a" for each line.
func lineMessages(t *testing.T, l *Ledger, lines ...string) (messages []message.Message) {
	require.NoError(t, l.ChangeActivities(t.Context(), []string{"a"}, func(_ string, a *Activity) *Activity {
		a.Epoch = 1
		return a
	}))
	for _, line := range lines {
		m, err := message.Decode("2 a 1 1798183332000 CNY item 900 0 0\n" + line + "\n")
		require.NoError(t, err)
		messages = append(messages, m)
	}
	return messages
}

func TestEntriesEndAlikeInWhateverOrderAndHoweverOftenTheirChangesArrive(t *testing.T) {
	l, random := openLedger(t, 1000), rand.New(rand.NewPCG(1, 2))
	const rounds = 12
	for round := 1; round <= rounds; round++ {
		r := strconv.Itoa(round)
		messages := lineMessages(t, l,
			r+"01 @ 1 d 1 i 5 revives"+r, r+"02 @"+r+"01 2 x 1 i 5 revives"+r, r+"03 @"+r+"01 3 d 2 i 6 revives"+r,
			r+"04 @ 4 j 3 i 5 wins"+r, r+"05 3@"+r+"04 i 5 0 0 {} wins"+r,
			r+"06 @ 5 j 4 i 5 blocked"+r, r+"07 @"+r+"06 6 b 4 i 5 blocked"+r,
		)
		messages = append(messages, messages...)
		random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		for len(messages) > 0 {
			n := 1 + random.IntN(len(messages))
			_, err := l.Store(t.Context(), messages[:n])
			require.NoError(t, err)
			messages = messages[n:]
		}
		order, err := l.Order(t.Context(), sale.OrderID(100*round+5))
		require.NoError(t, err)
		assert.Equal(t, new(sale.EntryID(100*round+4)), order.EntryID)
	}

	counts, err := l.EntryCounts(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, sale.EntryCounts{
		sale.EntryWaiting: {Count: rounds, Units: 2 * rounds},
		sale.EntryWon:     {Count: rounds, Units: 3 * rounds},
		sale.EntrySkipped: {Count: rounds, Units: 4 * rounds},
	}, counts["a"]["i"])
}

func TestTheSealedListNeverChanges(t *testing.T) {
	l := openLedger(t, 10)
	_, err := l.Store(t.Context(), lineMessages(t, l, "1 @ 1 d 1 i 5 stays", "2 @ 1 d 1 i 5 leaves-early", "3 @ 1 d 1 i 5 leaves-late", "4 @2 2 x 1 i 5 leaves-early"))
	require.NoError(t, err)
	require.NoError(t, l.ChangeActivities(t.Context(), []string{"a"}, func(_ string, a *Activity) *Activity {
		a.Sealed = true
		return a
	}))
	_, err = l.Store(t.Context(), lineMessages(t, l, "5 @3 3 x 1 i 5 leaves-late", "6 @ 3 d 1 i 5 comes-late", "7 @2 4 d 1 i 5 leaves-early", "8 @1 5 d 2 i 5 stays"))
	require.NoError(t, err)

	sealed, err := l.SealedEntries(t.Context(), "a", 0, 10)
	require.NoError(t, err)
	assert.Equal(t, []sale.Entry{
		{ID: 1, ItemID: "i", Quantity: 1, Status: sale.EntryWaiting}, {ID: 3, ItemID: "i", Quantity: 1, Status: sale.EntryWithdrawn},
	}, sealed)
	rows, err := l.Activities(t.Context(), "a")
	require.NoError(t, err)
	assert.True(t, rows[0].RebuildWanted, "only a rebuild gives the latecomers a place")
}

func TestAnEntryWinsOnce(t *testing.T) {
	l := openLedger(t, 10)
	allowed := message.Terms{Allowance: sale.Allowance{Item: 5}}.Encode()
	stored, err := l.Store(t.Context(), lineMessages(t, l, "1 @ 1 j 1 i 5 a", "2 1@1 i 5 0 0 "+allowed+" a", "3 1@1 i/1 5 0 0 "+allowed+" a"))
	require.NoError(t, err)
	assert.Equal(t, map[sale.Status]int{sale.StatusUnpaid: 1, sale.StatusRejected: 1}, stored.Orders)
}

func TestARebuildRefusesAPendingEditThatEntriesForbid(t *testing.T) {
	l := openLedger(t, 1)
	_, err := l.Store(t.Context(), lineMessages(t, l, "101 @ 1 j 1 i 0 ann"))
	require.NoError(t, err)
	tallies, err := l.Tallies(t.Context(), "a")
	require.NoError(t, err)
	objectionTo := func(hadLine bool, edit func(*sale.Spec)) *sale.Error {
		spec := func(waitlist bool) *sale.Spec {
			return &sale.Spec{Definition: sale.Definition{Header: sale.Header{Currency: "CNY", Waitlist: waitlist}, Items: []sale.Item{{ID: "i", Stock: 1}}}}
		}
		a := &Activity{Spec: spec(hadLine), Pending: spec(true)}
		edit(a.Pending)
		refusal, err := objection(t.Context(), l.db, a, tallies["a"])
		require.NoError(t, err)
		return refusal
	}
	toEuros := func(s *sale.Spec) { s.Currency = "EUR" }
	assert.Equal(t, sale.FixedByOrders("currency"), objectionTo(true, toEuros))
	assert.Nil(t, objectionTo(false, toEuros), "the entry can only have been made under the edit")
	assert.Equal(t, sale.OverbookedWithFreeEntries("i"), objectionTo(true, func(s *sale.Spec) { s.Items[0].Price, s.Items[0].Overbook = 5, 1 }))
	assert.Nil(t, objectionTo(true, func(s *sale.Spec) { s.Items[0].Price = 5 }))
}
