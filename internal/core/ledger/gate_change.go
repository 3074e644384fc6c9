package ledger

import (
	"context"
	"database/sql"
	"encoding/json"

	"flashsale/internal/core/sale"
)

// GateChange is what a committed transaction has yet to tell a gate.
type GateChange struct {
	ID         int64  `json:"-"`
	ActivityID string `json:"-"`
	// SoldItems are the items whose sold count or code limits changed.
	SoldItems []string      `json:"sold_items,omitempty"`
	Returns   []sale.Return `json:"releases,omitempty"`
}

// recordGateChange puts the sold counts in the first row: an overbooked item
// must read as sold out before its cancelled holds come back.
func recordGateChange(ctx context.Context, tx *sql.Tx, activityID string, soldItems []string, returns []sale.Return) error {
	rows := bulk{head: "INSERT INTO gate_changes (activity_id, content)"}
	for len(soldItems)+len(returns) > 0 {
		n := min(len(returns), maxRows)
		content, err := json.Marshal(GateChange{SoldItems: soldItems, Returns: returns[:n]})
		if err != nil {
			return err
		}
		rows.row().str(activityID).bytes(content)
		soldItems, returns = nil, returns[n:]
	}
	return rows.exec(ctx, tx)
}

// GateChanged signals after this process has recorded a change.
func (l *Ledger) GateChanged() <-chan struct{} { return l.changed }

// GateChanges returns a page of the unapplied changes, oldest first.
func (l *Ledger) GateChanges(ctx context.Context, after int64, limit int) ([]GateChange, error) {
	changes, err := collect(ctx, l.db, func(rows *sql.Rows) (change GateChange, err error) {
		var content []byte
		if err = rows.Scan(&change.ID, &change.ActivityID, &content); err == nil {
			err = json.Unmarshal(content, &change)
		}
		return change, err
	}, "SELECT id, activity_id, content FROM gate_changes WHERE id > ? ORDER BY id LIMIT ?", after, limit)
	return changes, failedTo("read gate changes", err)
}

// ItemTallies reads the counts of some items of an activity.
func (l *Ledger) ItemTallies(ctx context.Context, activityID string, itemIDs []string) (map[string]sale.Tally, error) {
	tallies, err := readTallies(ctx, l.db, "activity_id = ? AND id IN "+stringList(itemIDs), activityID)
	return tallies[activityID], err
}

// ForgetGateChanges removes changes that their gates have applied.
func (l *Ledger) ForgetGateChanges(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := l.db.ExecContext(ctx, "DELETE FROM gate_changes WHERE id IN "+numberList(ids))
	return failedTo("forget gate changes", err)
}
