package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

// A draw's steps may be cut short anywhere, and be taken by two processes at once.
// Pages depend only on what an earlier step has fixed, so whoever writes one writes
// the same. Nobody reads them until one statement, which succeeds once, ends the step.

// ErrDrawChanged says that the activity was edited or rebuilt while its entries were collected.
var ErrDrawChanged = errors.New("the activity changed while its entries were collected")

// SealDraw fixes which entries take part, lists them and publishes the list's hash.
// The ledger must have every entry that the activity took, as it was read.
func (l *Ledger) SealDraw(ctx context.Context, d *Draw) error {
	if err := l.closeEntries(ctx, d.Activity); err != nil {
		return err
	}
	count, digest := 0, sha256.New()
	for after := sale.EntryID(0); count%entriesPerPage == 0; {
		entries, err := l.SealedEntries(ctx, d.ActivityID, after, entriesPerPage)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		var text []byte
		for _, e := range entries {
			text, after = draw.Entry{ID: e.ID, ItemID: e.ItemID, Quantity: e.Quantity}.AppendLine(text), e.ID
		}
		if err := l.writePage(ctx, d, entriesList, count/entriesPerPage, text); err != nil {
			return err
		}
		digest.Write(text)
		count += len(entries)
	}
	// The time is taken last: witnesses have from then until the beacon's round to save the hash.
	sealedAt := now()
	dueAt := sealedAt
	if d.Beacon != nil && d.Beacon.Info != nil {
		dueAt = d.Beacon.Info.Due(draw.RoundFor(*d.Beacon.Info, sealedAt))
	}
	_, err := l.db.ExecContext(ctx, "UPDATE draws SET entries = ?, entries_sha256 = ?, sealed_at = ?, due_at = ? WHERE activity_code = ? AND sealed_at IS NULL",
		count, hex.EncodeToString(digest.Sum(nil)), sealedAt, dueAt, d.Activity.Code)
	return err
}

func (l *Ledger) closeEntries(ctx context.Context, read *Activity) error {
	var closed bool
	err := l.ChangeActivities(ctx, []string{read.ID}, func(_ string, a *Activity) *Activity {
		closed = a != nil && a.Code == read.Code && (a.Sealed || a.Pending == nil && a.Revision == read.Revision && a.Epoch == read.Epoch)
		if !closed || a.Sealed {
			return nil
		}
		a.Sealed = true
		return a
	})
	if err == nil && !closed {
		return ErrDrawChanged
	}
	return err
}

// CompleteDraw gives a sealed draw's entries their order. In one transaction it then reveals the
// secret, gives the activity its seed and sends the event. The beacon's values are empty if it has none.
func (l *Ledger) CompleteDraw(ctx context.Context, d *Draw, signature, randomness string) error {
	seed := draw.Seed(d.secret, d.EntriesSHA256, randomness)
	if err := l.writeOrder(ctx, d, seed); err != nil {
		return fmt.Errorf("order the entries: %w", err)
	}
	ids := []string{d.ActivityID}
	return l.post(ctx, nil, func(p *posting) error {
		locked, err := lockActivities(ctx, p.tx, ids)
		if err != nil {
			return err
		}
		result, err := p.tx.ExecContext(ctx, `UPDATE draws SET signature = ?, randomness = ?, drawn_at = ?, due_at = ?, delay = ''
			WHERE activity_code = ? AND sealed_at IS NOT NULL AND drawn_at IS NULL`, signature, randomness, p.now, p.now, d.Activity.Code)
		if !affected(result, err) {
			return err
		}
		err = changeLocked(ctx, p.tx, ids, locked, func(_ string, a *Activity) *Activity {
			a.Seed = seed
			return a
		})
		if err != nil {
			return err
		}
		return p.wholeEvent(sale.Event{Type: sale.EventDrawCompleted, ActivityID: d.ActivityID})
	})
}

// FinishDraw notes that the gate has the order of a draw that is drawn, so no step is left.
func (l *Ledger) FinishDraw(ctx context.Context, d *Draw) error {
	_, err := l.db.ExecContext(ctx, "UPDATE draws SET due_at = NULL WHERE activity_code = ? AND drawn_at IS NOT NULL", d.Activity.Code)
	return err
}

func (l *Ledger) writeOrder(ctx context.Context, d *Draw, seed string) error {
	ids := make([]sale.EntryID, 0, *d.Entries)
	for number := range d.Pages() {
		text, err := l.EntriesPage(ctx, d, number)
		if err == nil {
			err = draw.ParseEntries(bytes.NewReader(text), func(e draw.Entry) error {
				ids = append(ids, e.ID)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	number := 0
	for page := range slices.Chunk(draw.Order(seed, ids), entriesPerPage) {
		content := make([]byte, 0, len(page)*idBytes)
		for _, index := range page {
			content = binary.BigEndian.AppendUint64(content, uint64(ids[index]))
		}
		if err := l.writePage(ctx, d, orderList, number, content); err != nil {
			return err
		}
		number++
	}
	return nil
}
