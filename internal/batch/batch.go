// Package batch lets many requests share one call to a server.
//
// Requests that arrive while a call is under way go together in the next. There
// is no timer, so a lone request goes at once, and batches grow with the load. A
// request never joins a call that has begun, so it sees all that came before it.
package batch

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"flashsale/internal/core/sale"
)

const (
	// MaxSize bounds a batch. A request that is larger by itself goes alone.
	MaxSize = 512
	// maxWaiting bounds the requests that wait in one lane.
	maxWaiting = 4096
	// longestRun bounds a batch whose requests have no deadline.
	longestRun = 30 * time.Second
)

// ErrFull says that the request was not taken, because too many are waiting.
var ErrFull = sale.Errorf(sale.CodeUnavailable, "too many requests are waiting; try again")

// Call is a request in a batch, with the place for its answer.
type Call[Request, Reply any] struct {
	Request Request
	Reply   Reply
	Err     error

	caller context.Context
	done   chan struct{}
}

// Lanes runs one batch at a time in each lane. Lanes do not wait for each other,
// and an idle one costs nothing.
type Lanes[Request, Reply any] struct {
	// Run answers the calls, which are in their order of arrival. An error that
	// it returns is the answer to all of them.
	Run func(ctx context.Context, lane string, calls []*Call[Request, Reply]) error
	// Size, if set, says how much of MaxSize a request takes. Otherwise it takes 1.
	Size func(Request) int

	mu sync.Mutex
	// waiting has an entry for just those lanes that have a goroutine at work.
	waiting map[string][]*Call[Request, Reply]
}

// Do returns the answer to a request. If ctx ends first, the request is dropped
// unless its batch has begun, so the request must stay valid after Do returns.
func (l *Lanes[Request, Reply]) Do(ctx context.Context, lane string, request Request) (none Reply, _ error) {
	call := &Call[Request, Reply]{Request: request, caller: ctx, done: make(chan struct{})}
	if !l.join(lane, call) {
		return none, ErrFull
	}
	select {
	case <-ctx.Done():
		return none, fmt.Errorf("wait for a batch: %w", ctx.Err())
	case <-call.done:
		if call.Err != nil {
			return none, call.Err
		}
		return call.Reply, nil
	}
}

// Waiting counts the requests of a lane that are not in a batch yet.
func (l *Lanes[Request, Reply]) Waiting(lane string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting[lane])
}

func (l *Lanes[Request, Reply]) join(lane string, call *Call[Request, Reply]) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting, atWork := l.waiting[lane]
	if len(waiting) == maxWaiting {
		return false
	}
	if l.waiting == nil {
		l.waiting = map[string][]*Call[Request, Reply]{}
	}
	l.waiting[lane] = append(waiting, call)
	if !atWork {
		go l.work(lane)
	}
	return true
}

func (l *Lanes[Request, Reply]) work(lane string) {
	for calls := l.take(lane); len(calls) > 0; calls = l.take(lane) {
		err := l.run(lane, calls)
		for _, call := range calls {
			if err != nil {
				call.Err = err
			}
			close(call.done)
		}
	}
}

// take returns the next batch. With none, it closes the lane.
func (l *Lanes[Request, Reply]) take(lane string) (calls []*Call[Request, Reply]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := l.waiting[lane]
	for total := 0; len(waiting) > 0; waiting = waiting[1:] {
		if waiting[0].caller.Err() != nil {
			continue
		}
		size := 1
		if l.Size != nil {
			size = l.Size(waiting[0].Request)
		}
		if total += size; total > MaxSize && len(calls) > 0 {
			break
		}
		calls = append(calls, waiting[0])
	}
	if l.waiting[lane] = waiting; len(calls) == 0 {
		delete(l.waiting, lane)
	}
	return calls
}

// run gives a batch as long as its most patient caller. A panic fails the batch
// and not the process, as it would in a request's own handler.
func (l *Lanes[Request, Reply]) run(lane string, calls []*Call[Request, Reply]) (err error) {
	var latest time.Time
	for _, call := range calls {
		deadline, limited := call.caller.Deadline()
		if !limited {
			deadline = time.Now().Add(longestRun)
		}
		if deadline.After(latest) {
			latest = deadline
		}
	}
	ctx, cancel := context.WithDeadline(context.Background(), latest)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a batch panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return l.Run(ctx, lane, calls)
}
