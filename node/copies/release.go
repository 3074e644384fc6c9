package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/loop"
)

const (
	lookInterval = 250 * time.Millisecond
	// awaitedLookInterval applies while a rebuild or a shutdown waits.
	awaitedLookInterval = 20 * time.Millisecond
	copiesPerCheck      = 1000
	// A parcel's patience doubles, so that a long outage of the ledger does not fill the queue.
	firstPatience, longestPatience = time.Second, time.Minute
)

// parcel is copies whose fate the outbox can no longer tell. They are published
// again together with a marker, whose passing is the proof that they are stored.
type parcel struct {
	copies  []*Copy
	message queue.Message

	// Only Run touches these, once the parcel is listed.
	confirmed <-chan struct{}
	sentAt    time.Time
	patience  time.Duration
}

// Run lets go of the copies that the ledger has, until ctx ends.
func (c *Copies) Run(ctx context.Context) {
	look := loop.Loop{Name: "let go of stored wins", Log: c.Log, Every: lookInterval, Wake: c.wake, Timeout: 3 * time.Second}
	look.Run(ctx, func(ctx context.Context) error {
		return errors.Join(c.checkParcels(ctx), c.checkOutboxes(ctx))
	})
}

// checkOutboxes asks each gate about its oldest copies, and goes on while that frees some.
func (c *Copies) checkOutboxes(ctx context.Context) (err error) {
	for more := true; more; {
		more = false
		pages, checks := c.oldestWatched()
		for n, checked := range c.Gates.CheckOutboxes(ctx, checks) {
			if err = cmp.Or(err, checked.Err); checked.Err == nil {
				more = c.sortOut(pages[n], checked) && len(pages[n]) == copiesPerCheck || more
			}
		}
	}
	return err
}

func (c *Copies) oldestWatched() (pages [][]*Copy, checks []gate.OutboxCheck) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for activityID, watched := range c.watched {
		page, check := slices.Clone(watched[:min(len(watched), copiesPerCheck)]), gate.OutboxCheck{ActivityID: activityID}
		for _, kept := range page {
			check.CorrelationIDs = append(check.CorrelationIDs, kept.message.CorrelationID)
		}
		pages, checks = append(pages, page), append(checks, check)
	}
	return pages, checks
}

// sortOut reports whether any copy of the page is watched no longer. A message
// that is absent looks the same whether it was stored or lost with Redis's data.
// Only a gate that is still open at the copy's epoch has lost nothing.
func (c *Copies) sortOut(page []*Copy, checked gate.CheckedOutbox) (changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var doubtful []*Copy
	for n, kept := range page {
		switch {
		case kept.packed: // ResendAll has run meanwhile.
		case kept.epoch != checked.OpenEpoch:
			doubtful = append(doubtful, kept)
		case !checked.Present[n]:
			c.forget(kept)
		}
	}
	c.pack(doubtful)

	activityID := page[0].activityID
	before := len(c.watched[activityID])
	left := slices.DeleteFunc(c.watched[activityID], func(kept *Copy) bool { return kept.packed || kept.stored })
	if c.watched[activityID] = left; len(left) == 0 {
		delete(c.watched, activityID)
	}
	return len(left) < before
}

// pack needs mu. The caller takes the copies off their list.
func (c *Copies) pack(doubtful []*Copy) {
	messages := make([]queue.Message, len(doubtful))
	for n, kept := range doubtful {
		messages[n], kept.packed = kept.message, true
	}
	for len(messages) > 0 {
		message, count := queue.NewParcel(messages)
		p := &parcel{copies: slices.Clone(doubtful[:count]), message: message, patience: firstPatience}
		c.send(p)
		c.parcels, messages, doubtful = append(c.parcels, p), messages[count:], doubtful[count:]
	}
}

func (c *Copies) send(p *parcel) {
	p.confirmed, p.sentAt = c.Publisher.Publish(p.message), time.Now()
	for _, kept := range p.copies {
		c.Resent(kept.message.Claims)
	}
}

func (c *Copies) checkParcels(ctx context.Context) error {
	c.mu.Lock()
	parcels := slices.Clone(c.parcels)
	c.mu.Unlock()
	if len(parcels) == 0 {
		return nil
	}
	markers := make([]string, len(parcels))
	for n, p := range parcels {
		markers[n] = p.message.CorrelationID
	}
	passed, err := c.Gates.MarkersPassed(ctx, markers...)
	if err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for n, p := range parcels {
		if passed[n] {
			for _, kept := range p.copies {
				c.forget(kept)
			}
		} else if isClosed(p.confirmed) && time.Since(p.sentAt) > p.patience {
			// The broker may have lost the parcel, or Redis the note of its marker.
			p.patience = min(2*p.patience, longestPatience)
			c.send(p)
		}
	}
	c.parcels = slices.DeleteFunc(c.parcels, func(p *parcel) bool { return p.copies[0].stored })
	return nil
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// ResendAll stops relying on the outboxes for the copies so far. A rebuild that
// then waits for them depends on no gate, such as another's on a shard that is away.
func (c *Copies) ResendAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pack(slices.Concat(slices.Collect(maps.Values(c.watched))...))
	clear(c.watched)
}

// AwaitStored waits until the ledger has all that was kept before the call.
func (c *Copies) AwaitStored(ctx context.Context) error {
	c.mu.Lock()
	awaited := slices.Collect(maps.Values(c.byID))
	c.mu.Unlock()
	for len(awaited) > 0 {
		c.wake.Send()
		if err := loop.Sleep(ctx, awaitedLookInterval); err != nil {
			return fmt.Errorf("wait for %d messages to be stored: %w", len(awaited), err)
		}
		c.mu.Lock()
		awaited = slices.DeleteFunc(awaited, func(kept *Copy) bool { return kept.stored })
		c.mu.Unlock()
	}
	return nil
}
