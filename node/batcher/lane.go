package batcher

import (
	"context"
	"errors"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	idleTimeout = 5 * time.Second
	// replyGrace lets the answer to a batch that just met its deadline come back.
	replyGrace = 500 * time.Millisecond
	// remarkAfter renews the busy mark while it still outlasts a batch's deadline.
	remarkAfter   = gate.BusyLease - claimDeadline - 2*time.Second
	probeInterval = 100 * time.Millisecond
	probeTimeout  = time.Second
)

// lane sends one activity's batches, one at a time, as the replay memory needs.
type lane struct {
	*Batcher
	activityID string
	wake       loop.Signal
	markedBusy time.Time

	// Guarded by Batcher.mu.
	waiting  []*batch
	inFlight *batch
	lastSize int
	// broken is the lane's own breaker, since one shard of a cluster can fail alone.
	broken bool
}

func newLane(b *Batcher, activityID string) *lane {
	return &lane{Batcher: b, activityID: activityID, wake: loop.NewSignal()}
}

func (l *lane) run() {
	idle := time.NewTimer(idleTimeout)
	defer idle.Stop()
	for {
		if next := l.take(); next != nil {
			l.send(next)
			continue
		}
		idle.Reset(idleTimeout)
		select {
		case <-l.wake:
		case <-idle.C:
			if l.retire() {
				return
			}
		}
	}
}

func (l *lane) take() *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight = nil
	if len(l.waiting) > 0 {
		l.inFlight, l.waiting = l.waiting[0], l.waiting[1:]
		l.lastSize = len(l.inFlight.claims)
	}
	return l.inFlight
}

func (l *lane) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) > 0 {
		return false
	}
	delete(l.lanes, l.activityID)
	return true
}

func (l *lane) send(b *batch) {
	b.decision, b.err = l.decide(b)
	if b.err == nil {
		if entry := b.decision.Entry; entry.Body != "" {
			l.Publisher.Publish(entry.Message())
		}
		l.Decided(l.activityID, b.decision.Report)
	}
	close(b.done)
	if b.err != nil && !errors.Is(b.err, gate.ErrNotOpen) && !errors.Is(b.err, gate.ErrTooLate) && !errors.Is(b.err, ErrBacklogFull) {
		l.breakUntilRedisAnswers(b.err)
	}
}

func (l *lane) decide(b *batch) (gate.Decision, error) {
	if l.Publisher.Unconfirmed() >= l.Limits.MaxBacklog {
		return gate.Decision{}, ErrBacklogFull
	}
	deadline := b.opened.Add(claimDeadline)
	if time.Now().After(deadline) {
		return gate.Decision{}, gate.ErrTooLate
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline.Add(replyGrace))
	defer cancel()
	if now := time.Now(); now.Sub(l.markedBusy) > remarkAfter {
		if err := l.Gates.MarkBusy(ctx, l.activityID); err != nil {
			return gate.Decision{}, err
		}
		l.markedBusy = now
	}
	ids := make([]sale.OrderID, len(b.claims))
	if err := l.IDs.Next(ids); err != nil {
		return gate.Decision{}, err
	}
	return l.Gates.Claim(ctx, gate.Batch{
		ActivityID: l.activityID, Node: l.Node, Sequence: l.sequence.Add(1), Deadline: l.RedisTime(deadline),
		Claims: b.claims, OrderIDs: ids, Limits: l.Limits,
	})
}

// breakUntilRedisAnswers refuses claims at once while it probes the gate, so
// that no shopper waits on a Redis that is known to be away.
func (l *lane) breakUntilRedisAnswers(cause error) {
	l.Log.Warn("claims are refused until Redis answers", "activity", l.activityID, "error", cause)
	l.setBroken(true)
	defer l.setBroken(false)
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); {
		time.Sleep(probeInterval)
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		err := l.Gates.Inspect(ctx, l.activityID)[0].Err
		cancel()
		if err == nil {
			return
		}
	}
}

func (l *lane) setBroken(broken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.waiting {
		b.err = ErrBreakerOpen
		close(b.done)
	}
	l.broken, l.waiting = broken, nil
}
