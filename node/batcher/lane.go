package batcher

import (
	"context"
	"errors"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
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
	pace       pace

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

// add needs Batcher.mu.
func (l *lane) add(claims []gate.Claim, now time.Time) *batch {
	b := &batch{opened: now, claims: claims, done: make(chan struct{})}
	l.waiting = append(l.waiting, b)
	l.wake.Send()
	return b
}

func (l *lane) run() {
	idle := time.NewTimer(idleTimeout)
	defer idle.Stop()
	for {
		if next := l.take(); next != nil {
			l.send(next)
			time.Sleep(l.pace.after(len(next.claims), next.decision.Version))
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
	// The message says whether its batch waits, so that is decided first.
	waits, asked := l.Copies.Waits(), time.Now()
	b.decision, b.err = l.decide(b, waits)
	if b.err == nil {
		l.secureWins(b, waits, asked)
		l.secureNamed(b)
		l.Decided(l.activityID, b.decision.Report)
	}
	close(b.done)
	if b.err != nil && !errors.Is(b.err, gate.ErrNotOpen) && !errors.Is(b.err, gate.ErrTooLate) && !errors.Is(b.err, ErrBacklogFull) {
		l.breakUntilRedisAnswers(b.err)
	}
}

func (b *batch) answerBy() time.Time { return b.opened.Add(claimDeadline + replyGrace) }

func (l *lane) secureWins(b *batch, waits bool, asked time.Time) {
	outgoing := b.decision.Outgoing
	if outgoing.Body == "" {
		return
	}
	kept := l.Copies.Publish(l.activityID, b.decision.Epoch, outgoing)
	if waits {
		b.won = l.Copies.Confirm(kept, asked, b.answerBy())
	} else if l.Copies.AfterBroker {
		l.Unwaited(message.CountWins(outgoing.Body))
	}
}

func (l *lane) secureNamed(b *batch) {
	if b.decision.State == gate.StateOpen && b.decision.Backlog == 0 {
		return // The ledger has every order.
	}
	var named []sale.OrderID
	for _, answer := range b.decision.Answers {
		if answer.OrderID != 0 && answer.Verdict != gate.Won {
			named = append(named, answer.OrderID)
		}
	}
	b.named = l.Copies.Cover(l.activityID, b.decision.Epoch, named, b.answerBy())
}

func (l *lane) decide(b *batch, waits bool) (gate.Decision, error) {
	if l.Copies.Full() {
		return gate.Decision{}, ErrBacklogFull
	}
	deadline := b.opened.Add(claimDeadline)
	if time.Now().After(deadline) {
		return gate.Decision{}, gate.ErrTooLate
	}
	ctx, cancel := context.WithDeadline(context.Background(), b.answerBy())
	defer cancel()
	if now := time.Now(); now.Sub(l.markedBusy) > remarkAfter {
		if err := l.Gates.MarkBusy(ctx, l.activityID); err != nil {
			return gate.Decision{}, err
		}
		l.markedBusy = now
	}
	ids := make([]sale.OrderID, len(b.claims))
	if err := l.NextIDs(ids); err != nil {
		return gate.Decision{}, err
	}
	return l.Gates.Claim(ctx, gate.Batch{
		ActivityID: l.activityID, Node: l.Node, Sequence: l.sequence.Add(1), Deadline: l.RedisTime(deadline),
		Claims: b.claims, OrderIDs: ids, Limits: l.Limits, Waits: waits,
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
