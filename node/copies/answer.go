package copies

import (
	"context"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// usualStoreTime is how long most wins take to reach the ledger.
const usualStoreTime = 150 * time.Millisecond

// Waits reports whether an answer given now must wait for the broker. A broker
// that is away is one of the two faults, so the other copies are then enough.
func (c *Copies) Waits() bool { return c.AfterBroker && !c.Publisher.Away() }

// Confirm clears a published copy's wins for telling. The gate gave them in a
// call that began at the time asked.
//
// The ledger drops a win that waited and still came after a rebuild, taking it
// that nobody was told. That is right because of this wait: a win is told only
// if the broker had it before any rebuild sent its marker.
func (c *Copies) Confirm(kept *Copy, asked, deadline time.Time) *Clearance {
	return clearAfter(deadline, func(ctx context.Context) error {
		if err := c.awaitConfirm(ctx, kept); err != nil {
			return err
		}
		return c.aheadOfRebuild(ctx, kept.activityID, kept.epoch, asked)
	})
}

func (c *Copies) awaitConfirm(ctx context.Context, kept *Copy) error {
	c.Publisher.Hurry()
	select {
	case <-kept.confirmed: // Publish has set it for good.
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for RabbitMQ to confirm: %w", ctx.Err())
	}
}

// aheadOfRebuild returns nil if no rebuild can have begun to collect the wins of
// that epoch by now. Usually the time alone shows that. Otherwise the gate must
// still be open at that epoch. So no rebuild needs to know of this node, which
// may have been paused, or have left both ZooKeeper and Redis's memory.
func (c *Copies) aheadOfRebuild(ctx context.Context, activityID string, epoch int64, asked time.Time) error {
	if time.Since(asked) < gate.AnswerWindow {
		return nil
	}
	status := c.Gates.Inspect(ctx, activityID)[0]
	if status.Err == nil && (status.State != gate.StateOpen || status.Epoch != epoch) {
		return errors.New("a rebuild may have gone ahead without these wins")
	}
	return status.Err
}

// Cover clears orders for naming, which the gate showed at that epoch. To name an
// order is to tell of its win, and the node that won it may not have got that
// far. So this node makes its own copies of any that are not stored.
func (c *Copies) Cover(activityID string, epoch int64, orders []sale.OrderID, deadline time.Time) *Clearance {
	if len(orders) == 0 {
		return nil
	}
	return clearAfter(deadline, func(ctx context.Context) error { return c.cover(ctx, activityID, epoch, orders) })
}

func (c *Copies) cover(ctx context.Context, activityID string, epoch int64, orders []sale.OrderID) error {
	waits, asked := c.Waits(), time.Now()
	outbox, err := c.Gates.MessagesHolding(ctx, activityID, epoch, orders)
	if waits && len(outbox) > 0 {
		// Without this pause, double clicks would have every node publish most messages.
		if err := loop.Sleep(ctx, usualStoreTime); err != nil {
			return err
		}
		asked = time.Now()
		outbox, err = c.Gates.MessagesHolding(ctx, activityID, epoch, orders)
	}
	if len(outbox) == 0 {
		return err
	}
	covering, err := c.adopt(activityID, epoch, outbox)
	if err != nil {
		return err
	}
	if waits {
		for n, outgoing := range outbox {
			covering[n] = c.Publish(activityID, epoch, outgoing)
		}
		for _, kept := range covering {
			if err := c.awaitConfirm(ctx, kept); err != nil {
				return err
			}
		}
	}
	return c.aheadOfRebuild(ctx, activityID, epoch, asked)
}

// adopt has as much room again as claims have, so that shoppers can still read
// their claims while the node refuses new ones.
func (c *Copies) adopt(activityID string, epoch int64, outbox []gate.Outgoing) (adopted []*Copy, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, outgoing := range outbox {
		if c.byID[outgoing.CorrelationID] == nil && c.Wins() >= 2*c.MaxWins {
			return nil, errors.New("the node has no room for another copy")
		}
		adopted = append(adopted, c.keep(activityID, epoch, outgoing))
	}
	return adopted, nil
}
