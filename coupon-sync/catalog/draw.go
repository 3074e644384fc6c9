package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"flashsale/coupon-sync/drawer"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

func (k *Keeper) draw(ctx context.Context) {
	(&drawer.Drawer{Ledger: k.Ledger, Beacon: k.Beacon, Collect: k.collectEntries, Place: k.placeDrawn, Leading: k.Leading, Log: k.Log}).Run(ctx)
}

// collectEntries waits until the gate takes no more entries for its draw, and the ledger has them all.
// The gate stays open: while it keeps its epoch, a message can leave the outbox only for the ledger.
func (c *Catalog) collectEntries(ctx context.Context, a *ledger.Activity) error {
	for started := false; !started; {
		status := c.Gates.Inspect(ctx, a.ID)[0]
		if status.Err != nil || status.State != gate.StateOpen || status.Epoch != a.Epoch || status.Revision != a.Revision {
			return cmp.Or(status.Err, ledger.ErrDrawChanged)
		}
		wait := a.Spec.StartsAt.Sub(time.UnixMilli(status.NowMS))
		if started = wait <= 0; !started {
			if err := loop.Sleep(ctx, min(wait, time.Second)); err != nil {
				return err
			}
		}
	}
	awaited, err := c.Gates.OutboxIDs(ctx, a.ID)
	for err == nil {
		page := awaited[:min(len(awaited), chunkSize)]
		checked := c.Gates.CheckOutboxes(ctx, []gate.OutboxCheck{{ActivityID: a.ID, CorrelationIDs: page}})[0]
		switch {
		case checked.OpenEpoch != a.Epoch:
			return cmp.Or(checked.Err, ledger.ErrDrawChanged)
		case slices.Contains(checked.Present, true):
			err = loop.Sleep(ctx, pollInterval)
		case len(page) == len(awaited):
			return nil
		default:
			awaited = awaited[len(page):]
		}
	}
	return err
}

// placeDrawn gives the entries in an open gate their drawn order. Shoppers can read them meanwhile.
func (c *Catalog) placeDrawn(ctx context.Context, a *ledger.Activity) error {
	if status := c.Gates.Inspect(ctx, a.ID)[0]; status.State != gate.StateOpen {
		return cmp.Or(status.Err, gate.ErrNotOpen)
	}
	err := c.Ledger.DrawnLine(ctx, a, gate.MaxEntries, func(waiters []sale.Waiter) error {
		return c.Gates.PlaceDrawn(ctx, a.ID, a.Epoch, waiters)
	})
	if err != nil {
		return err
	}
	return c.Gates.FinishDraw(ctx, a.ID, a.Epoch)
}

// Reviewer is sale.Review, with the warnings that depend on how the cluster is set up.
type Reviewer func(current *sale.Spec, next sale.Definition, tallies map[string]sale.Tally, now time.Time) []sale.Warning

// Reviewer returns a reviewer for one request or poll. It asks about the cluster at most once.
func (c *Catalog) Reviewer(ctx context.Context) Reviewer {
	hasAccounts := sync.OnceValue(func() bool {
		asking, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		members, _ := c.ZooKeeper.Members(asking) // A warning is not worth refusing an edit for.
		return slices.ContainsFunc(members, func(m sale.Member) bool {
			return m.Settings["--accounts"] == "true" || m.Settings["--demo"] == "true"
		})
	})
	return func(current *sale.Spec, next sale.Definition, tallies map[string]sale.Tally, now time.Time) []sale.Warning {
		warnings := sale.Review(current, next, tallies, now)
		if next.Draw != nil && now.Before(next.StartsAt) && hasAccounts() {
			warnings = append(warnings, sale.Warning{Code: sale.WarnDrawWithAccounts, ActivityID: next.ID,
				Detail: "built-in accounts are on, so one person can sign up many times and enter the draw with each; use the shop's own login"})
		}
		return warnings
	}
}
