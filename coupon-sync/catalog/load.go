package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// load fills gates from the ledger. A first load and a rebuild are the same
// steps: close the gate, wait until the ledger has every earlier win, raise the
// epoch, write, and open if nobody else has closed the gate meanwhile.
func (c *Catalog) load(ctx context.Context, ids []string) error {
	began, loader := time.Now(), c.Gates.NewLoader()
	epochs, err := c.closeGates(ctx, loader, ids)
	if len(epochs) == 0 {
		return err
	}
	var closed, used []string
	for id, epoch := range epochs {
		if closed = append(closed, id); epoch > 0 {
			used = append(used, id)
		}
	}
	leased, stop := c.keepClosed(ctx, loader, closed)
	var opened []*ledger.Activity
	defer func() { stop(len(opened) == len(closed)) }()

	if len(used) > 0 {
		c.Log.Warn("rebuilding gates from the ledger", "count", len(used), "first", used[0])
		if err := c.drain(leased, used); err != nil {
			return errors.Join(err, context.Cause(leased))
		}
	}
	opened, err = c.fillAndOpen(ctx, loader, epochs)
	if rebuilt := len(slices.DeleteFunc(idsOf(opened), func(id string) bool { return epochs[id] == 0 })); rebuilt > 0 {
		c.Rebuilt(rebuilt)
		c.Log.Info("rebuilt gates", "count", rebuilt, "took", time.Since(began).String())
	}
	return errors.Join(err, c.publish(ctx, opened))
}

// closeGates returns the ledger's epochs of the gates that it closed.
func (c *Catalog) closeGates(ctx context.Context, loader *gate.Loader, ids []string) (map[string]int64, error) {
	rows, err := c.Rows(ctx, ids)
	if err != nil {
		return nil, err
	}
	var closings []gate.Closing
	var used []string
	for _, a := range rows {
		if a.Gone() {
			continue
		}
		closings = append(closings, gate.Closing{ActivityID: a.ID, Epoch: a.Epoch, Force: a.RebuildWanted})
		if a.Epoch > 0 {
			used = append(used, a.ID)
		}
	}
	// While a busy gate is closed, no order is reported unknown.
	if err := c.Gates.MarkBusy(ctx, used...); err != nil {
		return nil, err
	}
	closed, err := loader.Close(ctx, closings)
	epochs := make(map[string]int64, len(closed))
	for _, id := range closed {
		epochs[id] = rows[id].Epoch
	}
	return epochs, err
}

// keepClosed renews the leases, and ends the context once none is left.
func (c *Catalog) keepClosed(ctx context.Context, loader *gate.Loader, ids []string) (_ context.Context, stop func(allOpen bool)) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for loop.Sleep(ctx, gate.LoadLease/6) == nil {
			if kept, err := loader.Renew(ctx, ids); err == nil && len(kept) == 0 {
				cancel(gate.ErrTakenOver)
			}
		}
	}()
	return ctx, func(allOpen bool) {
		cancel(nil)
		<-stopped
		if allOpen {
			return
		}
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		loader.Abandon(leaving, ids)
	}
}

func (c *Catalog) fillAndOpen(ctx context.Context, loader *gate.Loader, epochs map[string]int64) ([]*ledger.Activity, error) {
	epoch, err := c.Ledger.BeginEpoch(ctx, epochs)
	if err != nil {
		return nil, err
	}
	defer epoch.Close()
	var openings []gate.Opening
	var failure error
	for _, a := range epoch.Activities {
		if a.Gone() { // Its pending edit was a deletion.
			continue
		}
		if err := fill(ctx, loader, epoch, a); err != nil {
			failure = err
			continue
		}
		openings = append(openings, gate.Opening{
			Revision: gate.Revision{Spec: a.Spec, Number: a.Revision, Epoch: a.Epoch},
			Tallies:  epoch.Tallies[a.ID],
			Drawn:    a.Seed != "",
		})
	}
	opened, err := loader.Open(ctx, openings)
	return slices.DeleteFunc(epoch.Activities, func(a *ledger.Activity) bool { return !slices.Contains(opened, a.ID) }), errors.Join(failure, err)
}

// fill writes an activity's holders and entries into its closed gate.
func fill(ctx context.Context, loader *gate.Loader, epoch *ledger.Epoch, a *ledger.Activity) error {
	err := epoch.Holders(ctx, a.ID, gate.MaxHolders, func(holders []sale.LiveClaim) error {
		return loader.LoadHolders(ctx, a.Spec, holders)
	})
	if err != nil || !sale.HasEntries(epoch.Tallies[a.ID]) {
		return err
	}
	err = epoch.Entries(ctx, a.ID, gate.MaxEntries, func(entries []sale.AdminEntry, serial int64) error {
		return loader.LoadEntries(ctx, a.ID, entries, serial)
	})
	if err != nil {
		return err
	}
	return epoch.Line(ctx, a, gate.MaxEntries, func(waiters []sale.Waiter) error { return loader.Place(ctx, a.ID, waiters) })
}
