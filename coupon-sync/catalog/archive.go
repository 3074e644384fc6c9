package catalog

import (
	"context"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
)

// archive marks the activities that are long over and have nothing in flight.
// Syncing them then removes their keys.
func (k *Keeper) archive(ctx context.Context) error {
	overBy := time.Now().Add(-k.ArchiveAfter)
	candidates, err := k.Ledger.Archivable(ctx, overBy, chunkSize)
	if len(candidates) == 0 {
		return err
	}
	var done []*ledger.Activity
	for n, status := range k.Gates.Inspect(ctx, idsOf(candidates)...) {
		a := candidates[n]
		if status.State == gate.StateOpen && status.Epoch == a.Epoch && status.OldestID == "" && status.NowMS >= a.Spec.OverAt().UnixMilli() {
			done = append(done, a)
		}
	}
	defer k.wakeKeeper.Send()
	return k.Ledger.Archive(ctx, done, overBy)
}
