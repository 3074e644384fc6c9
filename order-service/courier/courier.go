// Package courier carries the ledger's returns and sold counts to the gates,
// until they have taken them.
package courier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	interval       = 200 * time.Millisecond
	roundTimeout   = 10 * time.Second
	changesPerRead = 50
	// gatherFor lets a sale's many transactions share one call to the gate.
	gatherFor = 50 * time.Millisecond
)

// Courier may run in several processes at once: a change acts only once.
type Courier struct {
	Ledger *ledger.Ledger
	Gates  *gate.Gates
	// Announce tells the nodes that an item sold out or reopened.
	Announce func(sale.Mark)
	Log      *slog.Logger
}

// Run works until ctx ends.
func (c Courier) Run(ctx context.Context) {
	loop.Loop{Name: "apply gate changes", Log: c.Log, Every: interval, Wake: c.Ledger.GateChanged(), Timeout: roundTimeout}.Run(ctx, c.applyAll)
}

func (c Courier) applyAll(ctx context.Context) error {
	// After a failure the gate's later changes wait too, so that they keep their order.
	results := map[string]error{}
	for after := int64(0); ; {
		changes, err := c.Ledger.GateChanges(ctx, after, changesPerRead)
		if err != nil {
			return err
		}
		byActivity := map[string][]ledger.GateChange{}
		for _, change := range changes {
			byActivity[change.ActivityID], after = append(byActivity[change.ActivityID], change), change.ID
		}
		for id, changes := range byActivity {
			if results[id] == nil {
				results[id] = c.apply(ctx, id, changes)
			}
		}
		if len(changes) < changesPerRead {
			break
		}
	}
	for id, err := range results {
		if err != nil {
			return fmt.Errorf("activity %s: %w", id, err)
		}
	}
	if len(results) > 0 {
		_ = loop.Sleep(ctx, gatherFor) // The work is done, however the pause ends.
	}
	return nil
}

func (c Courier) apply(ctx context.Context, activityID string, changes []ledger.GateChange) (err error) {
	var ids []int64
	var soldItems []string
	var returns []sale.Return
	for _, change := range changes {
		ids, soldItems, returns = append(ids, change.ID), append(soldItems, change.SoldItems...), append(returns, change.Returns...)
	}
	var tallies map[string]sale.Tally
	if slices.Sort(soldItems); len(soldItems) > 0 {
		if tallies, err = c.Ledger.ItemTallies(ctx, activityID, slices.Compact(soldItems)); err != nil {
			return err
		}
	}
	for len(tallies)+len(returns) > 0 {
		n := min(len(returns), gate.MaxReturns)
		report, err := c.Gates.ApplyChanges(ctx, activityID, tallies, returns[:n])
		if errors.Is(err, gate.ErrNotOpen) { // Being busy gets a lost gate rebuilt at once.
			return errors.Join(err, c.Gates.MarkBusy(ctx, activityID))
		} else if err != nil {
			return err
		}
		for _, mark := range report.News(activityID) {
			c.Announce(mark)
		}
		if report.Due { // The nodes look at the lines of busy activities.
			if err := c.Gates.MarkBusy(ctx, activityID); err != nil {
				return err
			}
		}
		tallies, returns = nil, returns[n:]
	}
	return c.Ledger.ForgetGateChanges(ctx, ids)
}
