// Package batcher takes claims to Redis. Those for one activity that arrive
// while a script call is in flight go together in the next. There is no timer,
// so a lone claim goes at once.
package batcher

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/zk"
)

const (
	// claimDeadline is how long after its arrival a claim can still take stock.
	// It is well under the 5 s after which the claims lookup is final.
	claimDeadline = 3 * time.Second
	// A lane sheds claims once this many batches wait, or one has waited this long.
	maxWaitingBatches = 8
	maxWait           = time.Second
)

// The reasons why a claim did not reach Redis. None of them took stock.
var (
	ErrOverloaded  = errors.New("too many claims are waiting")
	ErrBreakerOpen = errors.New("the breaker is open")
	ErrBacklogFull = errors.New("too many wins are waiting for the broker")
)

// ErrUnreplicated says that a claim won, but too few replicas know it.
var ErrUnreplicated = errors.New("the win has not reached enough replicas")

// Config is what a batcher works with.
type Config struct {
	// Node is unique to this process.
	Node      string
	Gates     *gate.Gates
	IDs       *zk.IDSource
	Publisher *queue.Publisher
	Limits    gate.Limits
	// RedisTime converts a time of this host's clock.
	RedisTime func(time.Time) time.Time
	// Decided hears what each batch left of its items.
	Decided func(activityID string, report gate.Report)
	Log     *slog.Logger
}

// Batcher is safe for concurrent use.
type Batcher struct {
	Config
	sequence    atomic.Int64
	unreachable atomic.Bool

	mu    sync.Mutex // Guards lanes, and the queue of each.
	lanes map[string]*lane
}

// batch is claims on their way. Its results are set before done is closed.
type batch struct {
	opened   time.Time
	claims   []gate.Claim
	done     chan struct{}
	decision gate.Decision
	err      error
}

// New returns a batcher. Its goroutines come and go with the claims.
func New(config Config) *Batcher { return &Batcher{Config: config, lanes: map[string]*lane{}} }

// SetReachable opens or closes the breaker of all lanes, by the node's heartbeat.
func (b *Batcher) SetReachable(reachable bool) { b.unreachable.Store(!reachable) }

// Reachable reports whether the last heartbeat reached Redis.
func (b *Batcher) Reachable() bool { return !b.unreachable.Load() }

// Claim waits for the script's answer, at most until just past the deadline.
// By then a win has been handed to the publisher.
func (b *Batcher) Claim(activityID string, claim gate.Claim, arrived time.Time) (gate.Answer, error) {
	if b.unreachable.Load() {
		return gate.Answer{}, ErrBreakerOpen
	}
	joined, position, err := b.join(activityID, claim, arrived)
	if err != nil {
		return gate.Answer{}, err
	}
	<-joined.done
	if joined.err != nil {
		return gate.Answer{}, joined.err
	}
	answer := joined.decision.Answers[position]
	if joined.decision.Unreplicated && answer.OrderID != 0 {
		return gate.Answer{}, ErrUnreplicated
	}
	return answer, nil
}

func (b *Batcher) join(activityID string, claim gate.Claim, arrived time.Time) (*batch, int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lanes[activityID]
	if l == nil {
		l = newLane(b, activityID)
		b.lanes[activityID] = l
		go l.run()
	}
	if l.broken {
		return nil, 0, ErrBreakerOpen
	}
	last := len(l.waiting) - 1
	if last >= 0 && arrived.Sub(l.waiting[0].opened) > maxWait {
		return nil, 0, ErrOverloaded
	}
	if last < 0 || len(l.waiting[last].claims) == gate.MaxBatch {
		if len(l.waiting) == maxWaitingBatches {
			return nil, 0, ErrOverloaded
		}
		l.waiting = append(l.waiting, &batch{opened: arrived, claims: make([]gate.Claim, 0, l.lastSize), done: make(chan struct{})})
		last++
		l.wake.Send()
	}
	joined := l.waiting[last]
	if arrived.Before(joined.opened) {
		joined.opened = arrived
	}
	joined.claims = append(joined.claims, claim)
	return joined, len(joined.claims) - 1, nil
}

// Flush waits for the script calls in flight, and then until the broker has
// confirmed every win so far.
func (b *Batcher) Flush(ctx context.Context) error {
	var inFlight []*batch
	b.mu.Lock()
	for _, l := range b.lanes {
		if l.inFlight != nil {
			inFlight = append(inFlight, l.inFlight)
		}
	}
	b.mu.Unlock()
	for _, sent := range inFlight {
		select {
		case <-sent.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return b.Publisher.Flush(ctx)
}
