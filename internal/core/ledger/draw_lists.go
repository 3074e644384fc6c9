package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
	"unique"

	"flashsale/internal/batch"
	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

// entriesPerPage is part of the stored format.
const entriesPerPage = 8192

// The lists of draw_pages.
const (
	entriesList = "entries"
	orderList   = "order"
)

// Pages returns the number of pages in each list of a draw that is sealed.
func (d *Draw) Pages() int { return int(*d.Entries+entriesPerPage-1) / entriesPerPage }

func (l *Ledger) writePage(ctx context.Context, d *Draw, list string, number int, content []byte) error {
	_, err := l.db.ExecContext(ctx, "INSERT INTO draw_pages (activity_code, list, number, content) VALUES (?, ?, ?, ?) ON DUPLICATE KEY UPDATE number = number",
		d.Activity.Code, list, number, content)
	return err
}

func (l *Ledger) readPage(ctx context.Context, d *Draw, list string, number int) (content []byte, err error) {
	err = l.db.QueryRowContext(ctx, "SELECT content FROM draw_pages WHERE activity_code = ? AND list = ? AND number = ?", d.Activity.Code, list, number).Scan(&content)
	if err != nil {
		return nil, fmt.Errorf("read page %d of a draw's %s: %w", number, list, err)
	}
	return content, nil
}

// EntriesPage returns a page of the text of a sealed draw's list.
func (l *Ledger) EntriesPage(ctx context.Context, d *Draw, number int) ([]byte, error) {
	return l.readPage(ctx, d, entriesList, number)
}

// Outcomes is what had become of a draw's entries at one moment. Read at several,
// the results could show a winner behind an entry that had won just before it.
type Outcomes struct {
	// decided has the entries that no longer wait, by ascending id.
	decided []decidedEntry
	others  draw.Outcome
}

type decidedEntry struct {
	id      sale.EntryID
	outcome unique.Handle[draw.Outcome]
}

// Bytes returns the memory that the outcomes take.
func (o *Outcomes) Bytes() int64 { return int64(cap(o.decided)) * 16 }

// Outcomes reads the outcomes of a draw's entries. Those who ask at once share the read.
func (l *Ledger) Outcomes(ctx context.Context, d *Draw) (*Outcomes, error) {
	return l.outcomeReads.Do(ctx, d.ActivityID, d)
}

func (l *Ledger) readOutcomes(ctx context.Context, activityID string, calls []*batch.Call[*Draw, *Outcomes]) error {
	spec := calls[len(calls)-1].Request.Activity.Spec
	outcomes := &Outcomes{others: draw.Outcome{Status: spec.EntryStatus(sale.EntryWaiting, time.Now())}}
	var err error
	outcomes.decided, err = collect(ctx, l.db, func(rows *sql.Rows) (e decidedEntry, err error) {
		var outcome draw.Outcome
		err = rows.Scan(&e.id, &outcome.Status, &outcome.Reason)
		e.outcome = unique.Make(outcome)
		return e, err
	}, "SELECT id, status, COALESCE(reason, '') FROM entries WHERE activity_id = ? AND in_draw AND status <> ? ORDER BY id", activityID, sale.EntryWaiting)
	for _, call := range calls {
		call.Reply = outcomes
	}
	return err
}

func (o *Outcomes) of(id sale.EntryID) draw.Outcome {
	n, found := slices.BinarySearchFunc(o.decided, id, func(e decidedEntry, id sale.EntryID) int { return cmp.Compare(e.id, id) })
	if !found {
		return o.others
	}
	return o.decided[n].outcome.Value()
}

// ResultsPage returns a page of the text of the results of a draw that is drawn.
func (l *Ledger) ResultsPage(ctx context.Context, d *Draw, outcomes *Outcomes, number int) (text []byte, err error) {
	order, err := l.readPage(ctx, d, orderList, number)
	for encoded := range slices.Chunk(order, idBytes) {
		id := sale.EntryID(binary.BigEndian.Uint64(encoded))
		text = draw.Result{ID: id, Outcome: outcomes.of(id)}.AppendLine(text)
	}
	return text, err
}
