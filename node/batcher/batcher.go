// Package batcher takes claims to Redis. Those for one activity that arrive
// while a script call is in flight go together in the next. A lone claim
// goes at once.
package batcher

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/node/copies"
)

const (
	// claimDeadline is how long after its opening a batch can still take stock, and
	// maxLateness how long a claim may have spent elsewhere before, as on its token.
	// Their sum is under the 5 s after which the claims lookup is final.
	claimDeadline = 3 * time.Second
	maxLateness   = 1500 * time.Millisecond
	// A lane sheds claims once this many batches wait, or one has waited this long.
	maxWaitingBatches = 8
	maxWait           = time.Second
)

// The reasons why a claim did not reach Redis. None of them took stock.
var (
	ErrOverloaded  = errors.New("too many claims are waiting")
	ErrBreakerOpen = errors.New("the breaker is open")
	ErrBacklogFull = errors.New("too many wins are waiting to be stored")
)

// Config is what a batcher works with.
type Config struct {
	// Node is unique to this process.
	Node  string
	Gates *gate.Gates
	// NextIDs fills a slice with rising order ids.
	NextIDs func([]sale.OrderID) error
	Copies  *copies.Copies
	Limits  gate.Limits
	// RedisTime converts a time of this host's clock.
	RedisTime func(time.Time) time.Time
	// Decided hears what each batch left of its items.
	Decided func(activityID string, report gate.Report)
	// Unwaited hears of wins that were told at once because the broker was away.
	Unwaited func(wins int)
	Log      *slog.Logger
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
	// Answers that name an order pass one of these first: wins, and claims that
	// met a live order. Other answers do not wait for them, nor does the lane.
	won, named *copies.Clearance
}

// New returns a batcher. Its goroutines come and go with the claims.
func New(config Config) *Batcher { return &Batcher{Config: config, lanes: map[string]*lane{}} }

// SetReachable opens or closes the breaker of all lanes, by the node's heartbeat.
func (b *Batcher) SetReachable(reachable bool) { b.unreachable.Store(!reachable) }

// Reachable reports whether the last heartbeat reached Redis.
func (b *Batcher) Reachable() bool { return !b.unreachable.Load() }

// BreakerOpen reports whether the breaker of all lanes, or of any one, is open.
func (b *Batcher) BreakerOpen() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.lanes {
		if l.broken {
			return true
		}
	}
	return !b.Reachable()
}

// Claim waits for the script's answer, at most until just past the deadline.
// An order that it names has all the copies that the node's settings ask for.
func (b *Batcher) Claim(activityID string, claim gate.Claim, arrived time.Time) (gate.Answer, error) {
	if b.unreachable.Load() {
		return gate.Answer{}, ErrBreakerOpen
	}
	// A batch keeps its own time, so that a late claim makes no other late.
	now := time.Now()
	if now.Sub(arrived) > maxLateness {
		return gate.Answer{}, gate.ErrTooLate
	}
	joined, position, err := b.join(activityID, claim, now)
	if err != nil {
		return gate.Answer{}, err
	}
	<-joined.done
	if joined.err != nil {
		return gate.Answer{}, joined.err
	}
	answer := joined.decision.Answers[position]
	switch {
	case answer.OrderID == 0:
	case joined.decision.Unreplicated:
		err = copies.ErrTooFew
	case answer.Verdict == gate.Won:
		err = joined.won.Await()
	default:
		err = joined.named.Await()
	}
	if err != nil {
		return gate.Answer{}, err
	}
	return answer, nil
}

func (b *Batcher) join(activityID string, claim gate.Claim, now time.Time) (*batch, int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.laneOf(activityID)
	if l.broken {
		return nil, 0, ErrBreakerOpen
	}
	if len(l.waiting) > 0 && now.Sub(l.waiting[0].opened) > maxWait {
		return nil, 0, ErrOverloaded
	}
	for _, open := range slices.Backward(l.waiting) {
		if open.claims[0].Kind == claim.Kind && len(open.claims) < gate.MaxBatch {
			open.claims = append(open.claims, claim)
			return open, len(open.claims) - 1, nil
		}
	}
	if len(l.waiting) >= maxWaitingBatches {
		return nil, 0, ErrOverloaded
	}
	return l.add(append(make([]gate.Claim, 0, max(l.lastSize, 1)), claim), now), 0, nil
}

// laneOf needs mu.
func (b *Batcher) laneOf(activityID string) *lane {
	l := b.lanes[activityID]
	if l == nil {
		l = newLane(b, activityID)
		b.lanes[activityID] = l
		go l.run()
	}
	return l
}

// Serve sends turns as a batch of their own, and reports whether the line has moved. It has
// one caller, who is never shed: the claims that crowd the lane must not keep the line waiting.
func (b *Batcher) Serve(activityID string, turns []gate.Claim) (moved bool, err error) {
	b.mu.Lock()
	l := b.laneOf(activityID)
	if l.broken {
		b.mu.Unlock()
		return false, ErrBreakerOpen
	}
	sent := l.add(turns, time.Now())
	b.mu.Unlock()
	<-sent.done
	return sent.err == nil && sent.decision.Answers[0].Verdict == gate.Served, sent.err
}

// AwaitInFlight waits for the script calls in flight, and so until their wins are among the copies.
func (b *Batcher) AwaitInFlight(ctx context.Context) error {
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
	return nil
}
