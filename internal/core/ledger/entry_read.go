package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const entryColumns = "activity_id, id, item_id, shopper_id, quantity, price, entered_at, status, reason, order_id, in_draw"

func entryFields(e *sale.AdminEntry) []any {
	return []any{&e.ActivityID, (*int64)(&e.ID), &e.ItemID, &e.ShopperID, &e.Quantity, &e.Price, &e.EnteredAt,
		(*string)(&e.Status), &e.Reason, &e.OrderID, &e.InDraw}
}

// SealedEntries returns a page of the entries in a draw, by ascending id, with
// their status and reason. From the sealing on, only those two can change.
func (l *Ledger) SealedEntries(ctx context.Context, activityID string, after sale.EntryID, limit int) ([]sale.Entry, error) {
	entries := make([]sale.Entry, 0, limit)
	var e sale.Entry
	fields := []any{(*int64)(&e.ID), &e.ItemID, &e.Quantity, (*string)(&e.Status), &e.Reason}
	err := eachRow(ctx, l.db, func(rows *sql.Rows) error {
		err := rows.Scan(fields...)
		entries = append(entries, e)
		return err
	}, "SELECT id, item_id, quantity, status, reason FROM entries WHERE activity_id = ? AND id > ? AND in_draw ORDER BY id LIMIT ?",
		activityID, int64(after), limit)
	return entries, failedTo("read a draw's entries", err)
}

// EntryFilter selects entries. An empty field filters nothing.
type EntryFilter struct {
	ActivityID, ItemID, ShopperID string
	Status                        sale.EntryStatus
	Descending                    bool
}

// EntryCursor is the last entry of a page, or zero before the first.
type EntryCursor struct {
	ActivityID string
	ID         sale.EntryID
}

// Entries returns a page of stored entries, by activity and id.
func (l *Ledger) Entries(ctx context.Context, filter EntryFilter, after EntryCursor, limit int) ([]sale.AdminEntry, error) {
	status := "IF(status = 'waiting' AND (SELECT over_at FROM activities a WHERE a.id = activity_id) <= '" + now().Format(timeLayout) + "', 'lost', status)"
	const rehearsal = "COALESCE((SELECT rehearsal FROM activities a WHERE a.id = activity_id), FALSE)"
	direction, beyond := "", ">"
	if filter.Descending {
		direction, beyond = " DESC", "<"
	}
	var where conditions
	where.equal("activity_id", filter.ActivityID)
	where.equal("item_id", filter.ItemID)
	where.equal("shopper_id", filter.ShopperID)
	where.equal(status, string(filter.Status))
	if after.ID != 0 {
		where.add("(activity_id = ? AND id "+beyond+" ? OR activity_id "+beyond+" ?)", after.ActivityID, int64(after.ID), after.ActivityID)
	}
	entries, err := collect(ctx, l.db, func(rows *sql.Rows) (e sale.AdminEntry, err error) {
		err = rows.Scan(append(entryFields(&e), &e.Rehearsal)...)
		return e, err
	}, "SELECT "+strings.Replace(entryColumns, "status", status, 1)+", "+rehearsal+" FROM entries WHERE "+where.String()+
		" ORDER BY activity_id"+direction+", id"+direction+" LIMIT ?", append(where.args, limit)...)
	return entries, failedTo("list entries", err)
}

// storedChanges counts the changes of a message that the ledger has, or has later ones of.
func (l *Ledger) storedChanges(ctx context.Context, m *message.Message) (count int, err error) {
	in := &intake{known: map[sale.OrderID]sale.Order{}}
	if err := in.readEntries(ctx, l.db, []message.Message{*m}); err != nil {
		return 0, fmt.Errorf("seek the entries of a message: %w", err)
	}
	for n := range m.Entries {
		change := &m.Entries[n]
		if old := in.entries.read[entryKey{m.ActivityID, change.ID}]; old != nil && old.ShopperID == change.ShopperID && old.supersedes(m, change) {
			count++
		}
	}
	return count, nil
}

// EntryCounts holds the counts of entries, by activity and item.
type EntryCounts map[string]map[string]sale.EntryCounts

// EntryCounts reads the counts of the activities' entries.
func (l *Ledger) EntryCounts(ctx context.Context, activityIDs ...string) (EntryCounts, error) {
	return readEntryCounts(ctx, l.db, activityIDs)
}

func readEntryCounts(ctx context.Context, q querier, activityIDs []string) (EntryCounts, error) {
	counts := EntryCounts{}
	if len(activityIDs) == 0 {
		return counts, nil
	}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var key countKey
		var count sale.EntryCount
		err := rows.Scan(&key.ActivityID, &key.ItemID, &key.status, &count.Count, &count.Units)
		counts.add(key, count)
		return err
	}, "SELECT activity_id, item_id, status, entries, units FROM entry_counts WHERE entries <> 0 AND activity_id IN "+stringList(activityIDs))
	return counts, failedTo("count entries", err)
}

func (c EntryCounts) add(key countKey, count sale.EntryCount) {
	if c[key.ActivityID] == nil {
		c[key.ActivityID] = map[string]sale.EntryCounts{}
	}
	items := c[key.ActivityID]
	if items[key.ItemID] == nil {
		items[key.ItemID] = sale.EntryCounts{}
	}
	sum := items[key.ItemID][key.status]
	items[key.ItemID][key.status] = sale.EntryCount{Count: sum.Count + count.Count, Units: sum.Units + count.Units}
}
