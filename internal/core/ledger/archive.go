package ledger

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// atRest selects the activities that were over by a time, and of which the
// ledger has nothing held or unapplied.
const atRest = `archived_at IS NULL AND over_at <= ? AND NOT unsettled
	AND NOT EXISTS (SELECT 1 FROM items WHERE activity_id = activities.id AND held > 0)
	AND NOT EXISTS (SELECT 1 FROM gate_changes WHERE activity_id = activities.id)
	AND NOT EXISTS (SELECT 1 FROM parked_claims WHERE activity_id = activities.id)`

// Archivable returns activities that were over by that time and are at rest.
func (l *Ledger) Archivable(ctx context.Context, overBy time.Time, limit int) ([]*Activity, error) {
	return queryActivities(ctx, l.db, atRest+" LIMIT ?", overBy, limit)
}

// Archive marks those of the activities archived that are still as they were
// read. The caller has seen that their gates have no claim in flight.
func (l *Ledger) Archive(ctx context.Context, activities []*Activity, overBy time.Time) error {
	ids, read := make([]string, len(activities)), map[string]*Activity{}
	for n, a := range activities {
		ids[n], read[a.ID] = a.ID, a
	}
	err := l.transact(ctx, func(tx *sql.Tx) error {
		locked, err := lockActivities(ctx, tx, ids)
		if err != nil {
			return err
		}
		resting, err := collect(ctx, tx, scanValue[string], "SELECT id FROM activities WHERE id IN "+stringList(ids)+" AND "+atRest, overBy)
		if err != nil {
			return err
		}
		return changeLocked(ctx, tx, ids, locked, func(id string, a *Activity) *Activity {
			if !slices.Contains(resting, id) || a.Epoch != read[id].Epoch || a.Revision != read[id].Revision {
				return nil
			}
			a.ArchivedAt, a.Unsynced = new(now()), true
			return a
		})
	})
	return failedTo("archive", err)
}
