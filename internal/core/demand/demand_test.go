package demand

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

var (
	shoe = Subject{ActivityID: "drop", Code: "code", ItemID: "shoe"}
	noon = time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
)

func token(n int) []byte { return fmt.Appendf(nil, "token-%d", n) }

func sent(t *testing.T, c *Counter) (tallies []Tally) {
	t.Helper()
	require.NoError(t, c.Send(func(grown []Tally) error {
		tallies = grown
		return nil
	}))
	return tallies
}

func TestAnswersAreExactAndVisitorsClose(t *testing.T) {
	for _, crowd := range []int{1, 30, 2000, 5000, 40_000} {
		// Every visitor claims on both nodes, and the buffers overflow, as nothing runs them.
		var sum Sum
		for _, node := range []*Counter{NewCounter(), NewCounter()} {
			var claiming sync.WaitGroup
			for first := range 4 {
				claiming.Go(func() {
					for n := first; n < crowd; n += 4 {
						node.Count(shoe, sale.CodePaused, token(n), noon)
					}
				})
			}
			node.Count(shoe, sale.CodeUnauthorized, nil, noon)
			claiming.Wait()
			require.NoError(t, sum.Add(sent(t, node)...))
		}
		assert.Equal(t, map[sale.Code]int64{sale.CodePaused: int64(2 * crowd), sale.CodeUnauthorized: 2}, sum.Turnout().Answers)
		assert.InEpsilon(t, crowd, sum.Visitors, 0.03)
		assert.Nil(t, sum.SoldOutAt)
	}
}

func TestTalliesMayComeTwiceLateOrNotAtAll(t *testing.T) {
	node := NewCounter()
	node.Count(shoe, sale.CodeSoldOut, token(1), noon.Add(time.Second))
	require.Error(t, node.Send(func([]Tally) error { return errors.New("no answer") }))
	node.Forget(func(Subject) bool { return true })
	early := sent(t, node)
	require.Len(t, early, 1, "what could not be sent is kept")
	assert.Empty(t, sent(t, node))

	node.RanOut(shoe, noon)
	node.Count(shoe, sale.CodeSoldOut, token(2), noon.Add(time.Minute))
	sent(t, node)
	node.Resend()
	late := sent(t, node)
	node.Forget(func(Subject) bool { return true })
	node.Count(shoe, sale.CodeSoldOut, token(2), noon.Add(time.Hour))

	var sum Sum
	for _, tallies := range [][]Tally{late, early, late, sent(t, node)} {
		require.NoError(t, sum.Add(tallies...))
	}
	assert.Equal(t, sale.Turnout{Answers: map[sale.Code]int64{sale.CodeSoldOut: 3}, Visitors: 2}, sum.Turnout())
	assert.Equal(t, &noon, sum.SoldOutAt)
}
