package draw

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

// arrivals returns ids as a node makes them: rising with the time of arrival.
func arrivals(random *rand.Rand, count int) []sale.EntryID {
	ids, next := make([]sale.EntryID, count), sale.EntryID(1<<60)
	for n := range ids {
		next += 1 + sale.EntryID(random.IntN(3))<<22
		ids[n] = next
	}
	return ids
}

// The values come from another program's SHA-256.
func TestTheSumsAreThePublishedOnes(t *testing.T) {
	assert.Equal(t, "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b", Commitment("secret"))
	assert.Equal(t, "11142c83ca2f5f30b4c96de5ef329dc6b62fb6eda8b2f119f37226eef54da093", Seed("secret", "list", ""))
	assert.Equal(t, "3cb2a72c28f21e74dda359511749c5488a676d19d4d19e36923e14de04226b38", Seed("secret", "list", "round"))
	assert.Equal(t, []int32{2, 0, 1, 3, 4}, Order("seed", []sale.EntryID{10, 11, 12, 13, 14}))

	assert.Regexp(t, "^[0-9a-f]{64}$", NewSecret())
	assert.NotEqual(t, NewSecret(), NewSecret())
}

func TestRanksWithTheSameHeadAreOrderedByTheRest(t *testing.T) {
	ids := []sale.EntryID{112637, 111671}
	first, second := hash("seed:"+ids[0].String()), hash("seed:"+ids[1].String())
	require.Equal(t, first[:8], second[:8])
	require.Negative(t, strings.Compare(first, second))
	assert.Equal(t, []int32{0, 1}, Order("seed", ids))
	slices.Reverse(ids)
	assert.Equal(t, []int32{1, 0}, Order("seed", ids))
}

func TestTheOrderOfArrivalHasNoBearingOnRank(t *testing.T) {
	const entries, draws = 10, 5000
	random := rand.New(rand.NewPCG(1, 2))
	// unevenness is Pearson's statistic over how often each arrival got each place.
	unevenness := func(order func(seed string, ids []sale.EntryID) []int32) (sum float64) {
		var times [entries][entries]float64
		for range draws {
			seed := Seed(fmt.Sprint(random.Uint64()), "", "")
			for place, arrival := range order(seed, arrivals(random, entries)) {
				times[arrival][place]++
			}
		}
		const expected = draws / entries
		for _, places := range times {
			for _, seen := range places {
				sum += (seen - expected) * (seen - expected) / expected
			}
		}
		return sum * (entries - 1) / entries
	}
	// Chance alone, with 81 degrees of freedom, exceeds this once in a thousand times.
	const bound = 126.1
	assert.Less(t, unevenness(Order), bound)

	assert.Greater(t, unevenness(func(seed string, ids []sale.EntryID) []int32 {
		order := Order(seed, ids)
		if random.IntN(20) == 0 {
			order[slices.Index(order, 0)], order[0] = order[0], 0
		}
		return order
	}), bound, "the test must notice a draw that puts the first to come first once in twenty times")
}
