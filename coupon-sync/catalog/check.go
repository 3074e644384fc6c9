package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
)

func (k *Keeper) checkBusy(ctx context.Context) (todo unloaded, err error) {
	busy, err := k.Gates.Busy(ctx)
	if len(busy) == 0 {
		return todo, err
	}
	catalog, err := k.Gates.Catalog(ctx)
	if err != nil {
		return todo, err
	}
	for ids := range slices.Chunk(busy, chunkSize) {
		standings, err := k.Ledger.Standings(ctx, ids)
		if err != nil {
			return todo, err
		}
		standings = slices.DeleteFunc(standings, func(s ledger.Standing) bool { return s.Archived })
		more, active, err := k.check(ctx, standings)
		todo.merge(more)
		// An activity that is no more has no mark to outlast, and its missing
		// gate would put every unknown order in doubt.
		var idle, gone []string
		for _, id := range ids {
			if !slices.ContainsFunc(standings, func(s ledger.Standing) bool { return s.ID == id }) {
				gone = append(gone, id)
			} else if !slices.Contains(active, id) {
				idle = append(idle, id)
			}
		}
		now := time.UnixMilli(catalog.NowMS)
		if err := errors.Join(err, k.Gates.UnmarkBusy(ctx, now, idle...), k.Gates.UnmarkBusy(ctx, now.Add(2*gate.BusyLease), gone...)); err != nil {
			return todo, err
		}
	}
	return todo, nil
}

func (k *Keeper) sweep(ctx context.Context) (unloaded, error) {
	standings, err := k.Ledger.StandingsAfter(ctx, k.sweptThrough, gatesPerSweep)
	if err != nil {
		return unloaded{}, err
	}
	if k.sweptThrough = ""; len(standings) == gatesPerSweep {
		k.sweptThrough = standings[gatesPerSweep-1].ID
	}
	standings = slices.DeleteFunc(standings, func(s ledger.Standing) bool { return s.Unsynced })
	todo, active, err := k.check(ctx, standings)
	return todo, errors.Join(err, k.Gates.MarkBusy(ctx, active...))
}

// check compares gates with the ledger. The active ones have claims in flight,
// or cannot say that they have none.
func (c *Catalog) check(ctx context.Context, standings []ledger.Standing) (todo unloaded, active []string, err error) {
	for n, status := range c.Gates.Inspect(ctx, standingIDs(standings)...) {
		s := standings[n]
		if status.State != gate.StateOpen || status.OldestID != "" {
			active = append(active, s.ID)
		}
		switch {
		case status.Err != nil:
			err = status.Err
		case s.Unsynced: // Being seen to already.
		case status.State != gate.StateOpen:
			todo.add(s.ID, s.Epoch)
		case status.Epoch != s.Epoch || status.Revision != s.Revision:
			err = errors.Join(err, c.rebuildIfStill(ctx, s))
		}
	}
	return todo, active, err
}

// rebuildIfStill is for a gate that disagreed with a row as it was read just
// before. If the row is still the same, no edit or load explains the difference.
func (c *Catalog) rebuildIfStill(ctx context.Context, read ledger.Standing) error {
	return c.wantRebuild(ctx, []string{read.ID}, func(a *ledger.Activity) bool { return a.Standing() == read })
}
