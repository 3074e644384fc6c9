package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
)

// restoreIndex fills the index again if Redis has lost it, or may have. Gates
// that are unsound go on the busy list before the index is complete, so that an
// order which they may have held is never reported unknown.
func (k *Keeper) restoreIndex(ctx context.Context) error {
	catalog, err := k.Gates.Catalog(ctx)
	if err != nil || catalog.Generation != "" {
		return err
	}
	defer k.Announcer.AnnounceCatalog()
	return k.Gates.Reindex(ctx, func() error {
		if err := k.SyncBlocks(ctx); err != nil {
			return err
		}
		return k.eachStanding(ctx, func(standings []ledger.Standing) error {
			_, active, err := k.check(ctx, standings)
			if err != nil {
				k.Log.Warn("some gates could not be read", "error", err) // They count as active.
			}
			return errors.Join(k.Gates.MarkBusy(ctx, active...), k.relist(ctx, standings))
		})
	})
}

// checkIndex mends single listings, such as one that a paused process wrote
// after its activity was gone.
func (k *Keeper) checkIndex(ctx context.Context) error {
	listed, err := k.Gates.Stamps(ctx)
	if err != nil {
		return err
	}
	err = k.eachStanding(ctx, func(standings []ledger.Standing) error {
		return k.relist(ctx, slices.DeleteFunc(standings, func(s ledger.Standing) bool {
			stamp := listed[s.ID]
			delete(listed, s.ID)
			return s.Unsynced || stamp >= gate.ListingStamp(s.Epoch, s.Revision)
		}))
	})
	if err != nil {
		return err
	}
	return k.Gates.Unlist(ctx, listed)
}

func (k *Keeper) eachStanding(ctx context.Context, visit func([]ledger.Standing) error) error {
	for after := ""; ; {
		standings, err := k.Ledger.StandingsAfter(ctx, after, chunkSize)
		if len(standings) == 0 {
			return err
		}
		after = standings[len(standings)-1].ID
		if err := visit(standings); err != nil {
			return err
		}
	}
}

func (k *Keeper) relist(ctx context.Context, standings []ledger.Standing) error {
	rows, err := k.Rows(ctx, standingIDs(standings))
	if err != nil {
		return err
	}
	maps.DeleteFunc(rows, func(_ string, a *ledger.Activity) bool { return a.Gone() || a.Epoch == 0 })
	return k.list(ctx, slices.Collect(maps.Values(rows)))
}

func standingIDs(standings []ledger.Standing) []string {
	ids := make([]string, len(standings))
	for n, s := range standings {
		ids[n] = s.ID
	}
	return ids
}
