package ledger

import (
	"context"
	"database/sql"
	"encoding/json"

	"flashsale/internal/core/sale"
)

// PolledIDs lists the polled activities that are not archived.
func (l *Ledger) PolledIDs(ctx context.Context) ([]string, error) {
	return collect(ctx, l.db, scanValue[string], "SELECT id FROM activities WHERE archived_at IS NULL AND source = ?", sale.SourcePoll)
}

// UpstreamReports returns the reports on those of the activities whose entries are not sound.
func (l *Ledger) UpstreamReports(ctx context.Context, ids []string) (map[string]sale.Upstream, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return jsonByID[sale.Upstream](ctx, l.db, "SELECT activity_id, report FROM upstream_reports WHERE activity_id IN "+stringList(ids))
}

// SaveUpstreamReports replaces the reports on those activities.
func (l *Ledger) SaveUpstreamReports(ctx context.Context, reports map[string]sale.Upstream) error {
	var sound []string
	rows := bulk{head: "REPLACE INTO upstream_reports (activity_id, report)"}
	for id, report := range reports {
		if report.Sound() {
			sound = append(sound, id)
		} else {
			encoded, _ := json.Marshal(report) // Its only time is the clock's.
			rows.row().str(id).bytes(encoded)
		}
	}
	err := rows.exec(ctx, l.db)
	if err == nil && len(sound) > 0 {
		_, err = l.db.ExecContext(ctx, "DELETE FROM upstream_reports WHERE activity_id IN "+stringList(sound))
	}
	return failedTo("save the reports on upstream entries", err)
}

// KeptControls returns the pauses and ends of the polled activities that staff have deleted.
func (l *Ledger) KeptControls(ctx context.Context) (map[string]sale.Controls, error) {
	return jsonByID[sale.Controls](ctx, l.db, "SELECT activity_id, controls FROM kept_controls")
}

// DropKeptControls frees an id for a new polled activity.
func (l *Ledger) DropKeptControls(ctx context.Context, id string) error {
	_, err := l.db.ExecContext(ctx, "DELETE FROM kept_controls WHERE activity_id = ?", id)
	return err
}

// purgePolled keeps a deleted activity's controls, so that deleting cannot undo a pause or an end.
func purgePolled(ctx context.Context, tx *sql.Tx, deleted *Activity) error {
	controls := deleted.Spec.Controls
	controls.Deleted = false
	encoded, _ := json.Marshal(controls) // Its only time is the clock's.
	_, err := tx.ExecContext(ctx, "REPLACE INTO kept_controls (activity_id, controls) VALUES (?, ?)", deleted.ID, encoded)
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM upstream_reports WHERE activity_id = ?", deleted.ID)
	}
	return err
}

// jsonByID runs a query for an id and a JSON document.
func jsonByID[T any](ctx context.Context, q querier, query string) (map[string]T, error) {
	found := map[string]T{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var id string
		var encoded []byte
		var value T
		if err := rows.Scan(&id, &encoded); err != nil {
			return err
		}
		err := json.Unmarshal(encoded, &value)
		found[id] = value
		return err
	}, query)
	return found, err
}
