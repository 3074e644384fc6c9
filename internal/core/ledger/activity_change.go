package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"

	"flashsale/internal/core/staff"
)

// Change decides what becomes of an activity, which is nil if it does not
// exist. It returns the row to save, or nil to leave things as they are. It may
// be called again for the same id if the transaction has to start over.
type Change func(id string, current *Activity) *Activity

// ChangeActivities changes activities in one transaction, under their locks.
func (l *Ledger) ChangeActivities(ctx context.Context, ids []string, change Change) error {
	if len(ids) == 0 {
		return nil
	}
	work := func(tx *sql.Tx) error {
		locked, err := lockActivities(ctx, tx, ids)
		if err != nil {
			return err
		}
		return changeLocked(ctx, tx, ids, locked, change)
	}
	err := l.transact(ctx, work)
	if isServerError(err, errDuplicateKey) { // Someone else has just created it.
		err = l.transact(ctx, work)
	}
	return failedTo("change activities", err)
}

func lockActivities(ctx context.Context, tx *sql.Tx, ids []string) (map[string]*Activity, error) {
	rows, err := queryActivities(ctx, tx, "id IN "+stringList(ids)+" ORDER BY id FOR UPDATE")
	locked := make(map[string]*Activity, len(rows))
	for _, a := range rows {
		locked[a.ID] = a
	}
	return locked, err
}

func changeLocked(ctx context.Context, tx *sql.Tx, ids []string, locked map[string]*Activity, change Change) error {
	const insert = "INSERT INTO activities (" + activityColumns + ", over_at, rehearsal)"
	created := bulk{head: insert}
	updated := bulk{head: insert, tail: `ON DUPLICATE KEY UPDATE spec = VALUES(spec), revision = VALUES(revision),
		pending = VALUES(pending), last_revision = VALUES(last_revision), refused_revision = VALUES(refused_revision),
		refusal_code = VALUES(refusal_code), refusal_detail = VALUES(refusal_detail), epoch = VALUES(epoch),
		rebuild_wanted = VALUES(rebuild_wanted), unsettled = VALUES(unsettled), archived_at = VALUES(archived_at),
		sealed = VALUES(sealed), seed = VALUES(seed), pending_author = VALUES(pending_author), over_at = VALUES(over_at)`}
	items := bulk{head: "INSERT INTO items (activity_id, id, stock, firm_stock, capacity, shared_bounds)",
		tail: `ON DUPLICATE KEY UPDATE stock = VALUES(stock), firm_stock = VALUES(firm_stock), capacity = VALUES(capacity),
		shared_bounds = VALUES(shared_bounds)`}
	titles, lines := newTitles{}, newLogRows()

	for _, id := range ids {
		into, before, was := &created, map[string]limits(nil), Activity{}
		if current := locked[id]; current != nil {
			into, before, was = &updated, current.limits(), *current
		}
		titlesBefore := locked[id].titles()
		next := change(id, locked[id])
		if next == nil {
			continue
		}
		lines.addRevision(authorOf(ctx), &was, next)
		if err := addActivity(into, next); err != nil {
			return err
		}
		titles.add(titlesBefore, next)
		for itemID, limit := range next.limits() {
			if old, ok := before[itemID]; !ok || old != limit {
				items.row().str(id).str(itemID).number(limit.stock).number(limit.firmStock).number(limit.capacity).str(limit.shared)
			}
			delete(before, itemID)
		}
		if len(before) > 0 {
			dropped := stringList(slices.Collect(maps.Keys(before)))
			if err := deleteItems(ctx, tx, "activity_id = ? AND orders = 0 AND id IN "+dropped, id); err != nil {
				return err
			}
		}
	}
	if err := execAll(ctx, tx, &created, &updated, &items, &lines.bulk); err != nil {
		return err
	}
	return titles.write(ctx, tx)
}

func execAll(ctx context.Context, q querier, bulks ...*bulk) error {
	for _, b := range bulks {
		if err := b.exec(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

func addActivity(into *bulk, a *Activity) error {
	spec, err := json.Marshal(a.Spec)
	var pending, pendingAuthor []byte
	if err == nil && a.Pending != nil {
		pending, err = json.Marshal(a.Pending)
		pendingAuthor, _ = json.Marshal(a.pendingAuthor) // Strings and numbers always encode.
	}
	if err != nil {
		return err
	}
	into.row().str(a.ID).str(string(a.Source)).str(a.Code).str(a.Secret).bytes(spec).number(a.Revision).
		bytes(pending).number(a.LastRevision).number(a.RefusedRevision).str(string(a.Refusal.Code)).str(a.Refusal.Detail).
		number(a.Epoch).boolean(a.RebuildWanted).boolean(a.Unsynced).time(a.ArchivedAt).boolean(a.Sealed).str(a.Seed).
		bytes(pendingAuthor).time(new(a.Spec.OverAt())).boolean(a.Spec.Rehearsal)
	return nil
}

// RequestRebuild records the wish of staff to have an activity's gate loaded again.
func (l *Ledger) RequestRebuild(ctx context.Context, id string) error {
	return failedTo("request a rebuild", l.transact(ctx, func(tx *sql.Tx) error {
		locked, err := lockActivities(ctx, tx, []string{id})
		if err != nil || locked[id] == nil || locked[id].Gone() {
			return err
		}
		if _, err := tx.ExecContext(ctx, "UPDATE activities SET rebuild_wanted = TRUE, unsettled = TRUE WHERE id = ?", id); err != nil {
			return err
		}
		return writeLine(ctx, tx, staff.Line{Action: staff.RebuildActivity, Target: id, ActivityID: id})
	}))
}

// deleteItems leaves their own codes to SweepCodes, as a million would hold the lock for too long.
func deleteItems(ctx context.Context, tx *sql.Tx, where string, args ...any) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO dropped_supplies (supply) SELECT code_supply FROM items WHERE code_supply <> 0 AND "+where, args...)
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM items WHERE "+where, args...)
	}
	return err
}

func affected(result sql.Result, err error) bool {
	if err != nil {
		return false
	}
	n, err := result.RowsAffected()
	return err == nil && n > 0
}
