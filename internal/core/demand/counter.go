package demand

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"github.com/axiomhq/hyperloglog"
	"github.com/cespare/xxhash/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	bufferedClaims = 8192
	// denseAfter claims, a sketch takes its full 16 KiB. The small form is exact,
	// which a small crowd needs, but an insertion into it gets slower as it grows.
	denseAfter = 4096
)

// claim is an answer that is not in a tally yet.
type claim struct {
	subject Subject
	outcome sale.Code
	// visitor is the token's hash, or 0 if there was none.
	visitor uint64
	at      time.Time
}

// running is a tally that is still growing.
type running struct {
	Tally
	visitors *hyperloglog.Sketch
	// claims counts what was added, and sent is its value in the last tally that was sent.
	claims, sent int64
}

// Counter counts a node's answers. A claim only fills a place in a fixed
// buffer, so it allocates nothing and an item without claims takes no memory.
// It is safe for concurrent use.
type Counter struct {
	halfFull loop.Signal

	// sending keeps an older total from being sent after a newer one.
	sending sync.Mutex

	filling sync.Mutex
	buffer  []claim

	tallying sync.Mutex // Guards the rest, and is taken before filling.
	spare    []claim
	tallies  map[Subject]*running
}

// NewCounter returns a counter at zero.
func NewCounter() *Counter {
	return &Counter{
		halfFull: loop.NewSignal(), tallies: map[Subject]*running{},
		buffer: make([]claim, 0, bufferedClaims), spare: make([]claim, 0, bufferedClaims),
	}
}

// Count records the answer to a claim. It keeps the subject's strings, but not the token.
func (c *Counter) Count(subject Subject, outcome sale.Code, token []byte, at time.Time) {
	var visitor uint64
	if len(token) > 0 {
		visitor = xxhash.Sum64(token)
	}
	c.filling.Lock()
	for len(c.buffer) == bufferedClaims { // Run is behind, and no answer may be dropped.
		c.filling.Unlock()
		c.emptyBuffer()
		c.filling.Lock()
	}
	c.buffer = append(c.buffer, claim{subject, outcome, visitor, at})
	if len(c.buffer) == bufferedClaims/2 {
		c.halfFull.Send()
	}
	c.filling.Unlock()
}

// RanOut records that an item's last available unit was taken.
func (c *Counter) RanOut(subject Subject, at time.Time) { c.Count(subject, "", nil, at) }

// Run keeps the buffer from filling, until ctx ends.
func (c *Counter) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.halfFull:
			c.emptyBuffer()
		}
	}
}

func (c *Counter) emptyBuffer() {
	c.tallying.Lock()
	defer c.tallying.Unlock()
	c.filling.Lock()
	c.buffer, c.spare = c.spare[:0], c.buffer
	c.filling.Unlock()

	var tally *running
	for n := range c.spare {
		claim := &c.spare[n]
		if tally == nil || tally.Subject != claim.subject {
			tally = c.tallyOf(claim.subject)
		}
		tally.add(claim)
	}
}

func (c *Counter) tallyOf(subject Subject) *running {
	if c.tallies[subject] == nil {
		c.tallies[subject] = &running{
			Tally:    Tally{Subject: subject, Source: rand.Text(), Answers: map[sale.Code]int64{}},
			visitors: hyperloglog.New(),
		}
	}
	return c.tallies[subject]
}

func (r *running) add(c *claim) {
	if r.claims++; r.claims == denseAfter {
		_ = r.visitors.Merge(hyperloglog.NewNoSparse()) // The precisions are the same.
	}
	if c.outcome != "" {
		r.Answers[c.outcome]++
	}
	if c.visitor != 0 {
		r.visitors.InsertHash(c.visitor)
	}
	// An item can also run out by an edit, which only the next refusal shows.
	if ranOut := c.outcome == "" || c.outcome == sale.CodeSoldOut; ranOut && (r.SoldOutAt == nil || c.at.Before(*r.SoldOutAt)) {
		r.SoldOutAt = new(c.at.UTC().Truncate(time.Millisecond))
	}
}

// Send passes the tallies that have grown to send, if there are any. If that
// fails, the next call has them again.
func (c *Counter) Send(send func([]Tally) error) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.emptyBuffer()
	var grown []Tally
	claims := map[*running]int64{}
	c.tallying.Lock()
	for _, r := range c.tallies {
		if r.claims != r.sent {
			tally := r.Tally
			tally.Answers = maps.Clone(r.Answers)
			tally.Sketch, _ = r.visitors.MarshalBinary() // Only a zero Sketch fails.
			grown, claims[r] = append(grown, tally), r.claims
		}
	}
	c.tallying.Unlock()
	if len(grown) == 0 {
		return nil
	}
	if err := send(grown); err != nil {
		return err
	}
	c.tallying.Lock()
	defer c.tallying.Unlock()
	for r, count := range claims {
		r.sent = count
	}
	return nil
}

// Resend makes the next Send pass on every tally, as Redis may have lost some.
func (c *Counter) Resend() {
	c.tallying.Lock()
	defer c.tallying.Unlock()
	for _, r := range c.tallies {
		r.sent = 0
	}
}

// Forget drops the tallies that were sent and whose subject is gone.
func (c *Counter) Forget(gone func(Subject) bool) {
	c.tallying.Lock()
	defer c.tallying.Unlock()
	maps.DeleteFunc(c.tallies, func(subject Subject, r *running) bool { return r.claims == r.sent && gone(subject) })
}
