package batch

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errNegative = errors.New("negative")

// doubler answers each number with its double, one batch for each value sent to proceed.
type doubler struct {
	Lanes[int, int]
	proceed chan struct{}
	batches [][]int
}

func newDoubler() *doubler {
	d := &doubler{proceed: make(chan struct{})}
	d.Run = func(ctx context.Context, _ string, calls []*Call[int, int]) error {
		var requests []int
		for _, call := range calls {
			requests = append(requests, call.Request)
			if call.Reply = 2 * call.Request; call.Request < 0 {
				call.Err = errNegative
			}
		}
		d.batches = append(d.batches, requests)
		select {
		case <-d.proceed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return d
}

// send returns once the request is in its lane. The answer appears in the call.
func (d *doubler) send(ctx context.Context, lane string, request int) *Call[int, int] {
	answer := &Call[int, int]{}
	go func() { answer.Reply, answer.Err = d.Do(ctx, lane, request) }()
	synctest.Wait()
	return answer
}

func (d *doubler) finish() {
	close(d.proceed)
	synctest.Wait()
}

func TestRequestsThatArriveDuringACallShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		first, second, refused, last := d.send(t.Context(), "a", 1), d.send(t.Context(), "a", 2), d.send(t.Context(), "a", -3), d.send(t.Context(), "a", 4)
		d.send(t.Context(), "b", 5)
		assert.Equal(t, [][]int{{1}, {5}}, d.batches, "a lone request goes at once, whatever other lanes do")
		assert.Zero(t, first.Reply)

		d.finish()
		assert.Equal(t, [][]int{{1}, {5}, {2, -3, 4}}, d.batches)
		assert.Equal(t, []int{2, 4, 0, 8}, []int{first.Reply, second.Reply, refused.Reply, last.Reply})
		assert.Equal(t, []error{nil, errNegative, nil}, []error{second.Err, refused.Err, last.Err})
		assert.Empty(t, d.waiting)
	})
}

func TestBatchesAndLanesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		for n := range 1 + maxWaiting {
			d.send(t.Context(), "a", n)
		}
		assert.Equal(t, ErrFull, d.send(t.Context(), "a", 0).Err)
		d.finish()
		require.Len(t, d.batches, 1+maxWaiting/MaxSize)
		assert.Len(t, d.batches[1], MaxSize)

		d = newDoubler()
		d.Size = func(request int) int { return request }
		for _, size := range []int{1, 2 * MaxSize, MaxSize - 1, 1, 2} {
			d.send(t.Context(), "a", size)
		}
		d.finish()
		assert.Equal(t, [][]int{{1}, {2 * MaxSize}, {MaxSize - 1, 1}, {2}}, d.batches)
	})
}

func TestOneCallersDeadlineDoesNotEndAnothersRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		within := func(seconds, request int) *Call[int, int] {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(seconds)*time.Second)
			t.Cleanup(cancel)
			return d.send(ctx, "a", request)
		}
		hung, dropped, hasty, patient := within(2, 1), within(1, 2), within(3, 3), within(5, 4)
		time.Sleep(4 * time.Second) // On the test's own clock.
		d.finish()

		assert.Equal(t, [][]int{{1}, {3, 4}}, d.batches)
		for _, late := range []*Call[int, int]{hung, dropped, hasty} {
			assert.ErrorIs(t, late.Err, context.DeadlineExceeded)
		}
		assert.Equal(t, 8, patient.Reply)
	})
}

func TestAPanicFailsOnlyItsBatch(t *testing.T) {
	lanes := Lanes[int, int]{Run: func(_ context.Context, _ string, calls []*Call[int, int]) error {
		calls[0].Reply = 6 / calls[0].Request
		return nil
	}}
	_, err := lanes.Do(t.Context(), "", 0)
	require.ErrorContains(t, err, "divide by zero")
	reply, err := lanes.Do(t.Context(), "", 2)
	require.NoError(t, err)
	assert.Equal(t, 3, reply)
}
