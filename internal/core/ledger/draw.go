package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/sale"
)

// ErrNoDraw says that there is no such activity, or that it has no draw.
var ErrNoDraw = sale.Errorf(sale.CodeNotFound, "no such draw")

// Draw is a draw's public record, and its activity. Readers may share one, so it is never changed.
type Draw struct {
	draw.Record
	Activity *Activity
	// secret leaves this package only in the record of a draw that is drawn.
	secret string
}

// ScheduleDraws commits those of the activities that have a draw to a secret, and to
// the relay's chain if there is a relay. If that is done already, it only notes their start.
func (l *Ledger) ScheduleDraws(ctx context.Context, activities []*Activity, relay *beacon.Relay) error {
	var chain *string
	var info []byte
	if relay != nil {
		hash, known := relay.Known()
		if chain = &hash; known != nil {
			info, _ = json.Marshal(known) // Strings and numbers always encode.
		}
	}
	rows := bulk{head: "INSERT INTO draws (activity_code, activity_id, secret, chain, chain_info, due_at, revision)",
		tail: `ON DUPLICATE KEY UPDATE due_at = IF(sealed_at IS NULL AND VALUES(revision) > revision, VALUES(due_at), due_at),
		revision = GREATEST(revision, VALUES(revision))`}
	for _, a := range activities {
		if a.Spec.Draw != nil {
			rows.row().str(a.Code).str(a.ID).str(draw.NewSecret()).optional(chain).bytes(info).time(&a.Spec.StartsAt).number(a.Revision)
		}
	}
	return failedTo("schedule draws", rows.exec(ctx, l.db))
}

// LearnChain completes the draws that were committed to a beacon before it had answered.
func (l *Ledger) LearnChain(ctx context.Context, chain beacon.Chain) error {
	info, _ := json.Marshal(chain) // Strings and numbers always encode.
	_, err := l.db.ExecContext(ctx, "UPDATE draws SET chain = ?, chain_info = ? WHERE chain IN ('', ?) AND chain_info IS NULL", chain.Hash, info, chain.Hash)
	return err
}

// Draw returns an activity's draw, or ErrNoDraw.
func (l *Ledger) Draw(ctx context.Context, activityID string) (*Draw, error) {
	return l.drawReads.Do(ctx, "", activityID)
}

// drawsByActivity reads from a snapshot, so that a draw that is drawn never comes with an activity that lacks its seed.
func (l *Ledger) drawsByActivity(ctx context.Context, ids []string) (map[string]*Draw, error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("read draws: %w", err)
	}
	defer func() { _ = bounded(view.Rollback) }() // It wrote nothing.
	activities, err := queryActivities(ctx, view, "id IN "+stringList(ids))
	if err != nil {
		return nil, err
	}
	byCode, codes := map[string]*Activity{}, []string{}
	for _, a := range activities {
		if a.Spec.Draw != nil && !a.Spec.Deleted {
			byCode[a.Code], codes = a, append(codes, a.Code)
		}
	}
	draws := map[string]*Draw{}
	err = eachRow(ctx, view, func(rows *sql.Rows) error {
		code, d, err := scanDraw(rows)
		if err == nil {
			d.Activity, d.Rehearsal, draws[d.ActivityID] = byCode[code], byCode[code].Spec.Rehearsal, d
		}
		return err
	}, "SELECT "+drawColumns+" FROM draws WHERE activity_code IN "+stringList(codes))
	return draws, failedTo("read draws", err)
}

const drawColumns = "activity_code, activity_id, secret, chain, chain_info, entries, entries_sha256, sealed_at, signature, randomness, drawn_at, delay"

// scanDraw also does the sums. What they give is not stored, so it cannot come to differ.
func scanDraw(rows *sql.Rows) (code string, d *Draw, err error) {
	d = &Draw{}
	var used draw.Beacon
	var chain sql.NullString
	var info []byte
	var sealedAt, drawnAt sql.NullTime
	err = rows.Scan(&code, &d.ActivityID, &d.secret, &chain, &info, &d.Entries, &d.EntriesSHA256, &sealedAt, &used.Signature, &used.Randomness, &drawnAt, &d.Delay)
	if err == nil && info != nil {
		err = json.Unmarshal(info, &used.Info)
	}
	d.State, d.Commitment = draw.Entering, draw.Commitment(d.secret)
	if chain.Valid {
		used.Chain, d.Beacon = chain.String, &used
	}
	if sealedAt.Valid {
		d.State, d.SealedAt = draw.Sealed, sealedAt.Time
		if used.Info != nil {
			used.Round = draw.RoundFor(*used.Info, d.SealedAt)
			used.DueAt = used.Info.Due(used.Round)
		}
	}
	if drawnAt.Valid {
		d.State, d.DrawnAt = draw.Drawn, drawnAt.Time
		d.Secret, d.Seed = d.secret, draw.Seed(d.secret, d.EntriesSHA256, used.Randomness)
	}
	return code, d, err
}

// DueDraw is a draw whose next step is due.
type DueDraw struct {
	ActivityID string
	DueAt      time.Time
	// Delay is that of its record.
	Delay string

	code     string
	revision int64
}

// DueDraws returns the draws whose next step is due, the oldest first.
func (l *Ledger) DueDraws(ctx context.Context, limit int) ([]DueDraw, error) {
	return collect(ctx, l.db, func(rows *sql.Rows) (due DueDraw, err error) {
		err = rows.Scan(&due.ActivityID, &due.DueAt, &due.Delay, &due.code, &due.revision)
		return due, err
	}, "SELECT activity_id, due_at, delay, activity_code, revision FROM draws WHERE due_at <= ? ORDER BY due_at LIMIT ?", now(), limit)
}

// TakeUpDraw returns a draw that was due. If an edit has removed it, it is due no more,
// and nil is returned. Its secret stays, in case another edit brings it back.
func (l *Ledger) TakeUpDraw(ctx context.Context, due DueDraw) (*Draw, error) {
	d, err := l.Draw(ctx, due.ActivityID)
	if errors.Is(err, ErrNoDraw) || err == nil && d.Activity.Code != due.code {
		_, err = l.db.ExecContext(ctx, "UPDATE draws SET due_at = NULL WHERE activity_code = ? AND revision = ?", due.code, due.revision)
		return nil, err
	}
	return d, err
}

// DelayDraw says in the record how the beacon holds the draw up.
func (l *Ledger) DelayDraw(ctx context.Context, d *Draw, delay string) error {
	_, err := l.db.ExecContext(ctx, "UPDATE draws SET delay = ? WHERE activity_code = ? AND drawn_at IS NULL", delay, d.Activity.Code)
	return err
}
