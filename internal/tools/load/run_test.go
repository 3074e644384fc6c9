package load

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// These tests run on synctest's clock, so their sleeps take no time and their
// durations are exact.

func taking(duration time.Duration) Step {
	return func(context.Context, int) Outcome {
		time.Sleep(duration)
		return Won
	}
}

func TestRunTakesEachStepOnce(t *testing.T) {
	var taken [1000]atomic.Int32
	report := Run(t.Context(), Plan{Count: len(taken), Workers: 16}, func(_ context.Context, n int) Outcome {
		taken[n].Add(1)
		if n < 300 {
			return Won
		}
		return "sold_out"
	})
	assert.Equal(t, map[Outcome]int{Won: 300, "sold_out": 700}, report.Outcomes)
	for n := range taken {
		assert.EqualValues(t, 1, taken[n].Load())
	}
}

func TestClosedLoopEndsAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		report := Run(t.Context(), Plan{Count: 1e6, Workers: 4, Limit: time.Second}, taking(10*time.Millisecond))
		assert.Equal(t, 400, report.Steps())
		assert.InDelta(t, 400, report.WinsPerSecond(), 0.001)
		assert.Equal(t, 10*time.Millisecond, report.Percentile(99))
	})
}

func TestFixedRateChargesAStallToEveryStepItDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		report := Run(t.Context(), Plan{Count: 100, Workers: 1, Rate: 100}, func(_ context.Context, n int) Outcome {
			if n == 0 {
				time.Sleep(time.Second)
			}
			return Won
		})
		assert.Equal(t, 500*time.Millisecond, report.Percentile(50))
		assert.Equal(t, time.Second, report.Percentile(100))
	})
}

func TestRunEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 950*time.Millisecond)
		defer cancel()
		report := Run(ctx, Plan{Count: 1000, Workers: 8, Rate: 10}, taking(0))
		assert.Equal(t, 10, report.Steps())
	})
}
