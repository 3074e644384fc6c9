package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"flashsale/internal/core/sale"
)

// purgeSteps bounds the transactions of one Purge, so that a large rehearsal does not hold up the catalog.
const purgeSteps = 10

// Purge removes a deleted activity, once Redis has nothing of it. Its row goes
// last, and a rehearsal with many orders needs several calls to get there.
func (l *Ledger) Purge(ctx context.Context, deleted *Activity) error {
	for step, more := 0, true; more && step < purgeSteps; step++ {
		err := l.transact(ctx, func(tx *sql.Tx) (err error) {
			more, err = purgeStep(ctx, tx, deleted)
			return err
		})
		if err != nil {
			return fmt.Errorf("purge an activity: %w", err)
		}
	}
	return nil
}

func purgeStep(ctx context.Context, tx *sql.Tx, deleted *Activity) (more bool, err error) {
	// The code tells it from a new activity with the same id.
	found, err := collect(ctx, tx, scanValue[string], "SELECT id FROM activities WHERE id = ? AND code = ? FOR UPDATE", deleted.ID, deleted.Code)
	if len(found) == 0 {
		return false, err
	}
	if deleted.Spec.Discarded() {
		if more, err := discardRehearsal(ctx, tx, deleted); more || err != nil {
			return more, err
		}
	}
	if err := deleteFrom(ctx, tx, []string{"demand", "draws", "draw_pages"}, "activity_code = ?", deleted.Code); err != nil {
		return false, err
	}
	if deleted.Source == sale.SourcePoll {
		if err := purgePolled(ctx, tx, deleted); err != nil {
			return false, err
		}
	}
	if err := deleteFrom(ctx, tx, []string{"coupon_changes", "titles"}, "activity_id = ?", deleted.ID); err != nil {
		return false, err
	}
	if err := deleteItems(ctx, tx, "activity_id = ?", deleted.ID); err != nil {
		return false, err
	}
	return false, deleteFrom(ctx, tx, []string{"activities"}, "id = ?", deleted.ID)
}

func deleteFrom(ctx context.Context, q querier, tables []string, where string, args ...any) error {
	for _, table := range tables {
		if _, err := q.ExecContext(ctx, "DELETE FROM "+table+" WHERE "+where, args...); err != nil {
			return err
		}
	}
	return nil
}
