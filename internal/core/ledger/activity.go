package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"time"

	"flashsale/internal/core/sale"
)

// Activity is a row of the catalog. Its specs are never changed in place.
type Activity struct {
	ID     string
	Source sale.Source
	// Code is in the claim URL, and Secret keys the captchas. Neither changes.
	Code   string
	Secret string

	Spec     *sale.Spec
	Revision int64
	// Pending is an edit that the gate has yet to accept, numbered LastRevision.
	Pending      *sale.Spec
	LastRevision int64
	// pendingAuthor made that edit, which anyone may put in force.
	pendingAuthor author
	// Refusal says why RefusedRevision, the last one to be dropped, was.
	RefusedRevision int64
	Refusal         sale.Error

	// Epoch is 0 until the gate is first loaded.
	Epoch         int64
	RebuildWanted bool
	// Unsynced says that Redis may not reflect this row yet.
	Unsynced   bool
	ArchivedAt *time.Time

	// Sealed says that the list of the draw's entries is final. Seed gives them
	// their order, and is empty until they are drawn.
	Sealed bool
	Seed   string
}

// NewActivity returns the row for an activity's first revision.
func NewActivity(source sale.Source, spec *sale.Spec) *Activity {
	return &Activity{
		ID: spec.ID, Source: source, Code: random128(), Secret: random128(),
		Spec: spec, Revision: 1, LastRevision: 1, Unsynced: true,
	}
}

func random128() string {
	var bits [16]byte
	_, _ = rand.Read(bits[:]) // crypto/rand does not fail.
	return hex.EncodeToString(bits[:])
}

// Gone reports whether the activity should have nothing in Redis.
func (a *Activity) Gone() bool { return a.ArchivedAt != nil || a.Spec.Deleted }

// Propose records an edit as pending.
func (a *Activity) Propose(spec *sale.Spec) {
	a.Pending, a.Unsynced = spec, true
	a.LastRevision++
}

// Accept puts the pending edit in force.
func (a *Activity) Accept() {
	a.Spec, a.Revision, a.Pending = a.Pending, a.LastRevision, nil
}

// Refuse drops the pending edit.
func (a *Activity) Refuse(refusal sale.Error) {
	a.Pending, a.RefusedRevision, a.Refusal = nil, a.LastRevision, refusal
}

// overtaken stands in the place of a refusal for an edit that goes on under a later number.
const overtaken sale.Code = "overtaken"

// Overtake puts a stop in force ahead of the pending edit. The gate may have
// either spec, so both are given with the stop made, and become new revisions.
func (a *Activity) Overtake(spec, pending *sale.Spec) {
	a.Refuse(sale.Error{Code: overtaken})
	a.Propose(spec)
	a.Accept()
	a.Propose(pending)
}

// Overtaken reports whether the pending edit has let the revision in force go
// first. The gate may then lack both.
func (a *Activity) Overtaken() bool {
	return a.Pending != nil && a.Refusal.Code == overtaken && a.RefusedRevision+2 == a.LastRevision
}

// Renumbered returns the number that an edit has now, which is higher if it was overtaken.
func (a *Activity) Renumbered(revision int64) int64 {
	if a.RefusedRevision == revision && a.Refusal.Code == overtaken {
		return revision + 2
	}
	return revision
}

const activityColumns = `id, source, code, secret, spec, revision, pending, last_revision,
	refused_revision, refusal_code, refusal_detail, epoch, rebuild_wanted, unsettled, archived_at, sealed, seed, pending_author`

func scanActivity(rows *sql.Rows) (*Activity, error) {
	var a Activity
	var spec, pending, pendingAuthor []byte
	err := rows.Scan(&a.ID, &a.Source, &a.Code, &a.Secret, &spec, &a.Revision, &pending, &a.LastRevision,
		&a.RefusedRevision, &a.Refusal.Code, &a.Refusal.Detail, &a.Epoch, &a.RebuildWanted, &a.Unsynced, &a.ArchivedAt,
		&a.Sealed, &a.Seed, &pendingAuthor)
	if err == nil {
		err = json.Unmarshal(spec, &a.Spec)
	}
	if err == nil && pending != nil {
		err = json.Unmarshal(pending, &a.Pending)
	}
	if err == nil && pendingAuthor != nil {
		err = json.Unmarshal(pendingAuthor, &a.pendingAuthor)
	}
	return &a, err
}

func queryActivities(ctx context.Context, q querier, rest string, args ...any) ([]*Activity, error) {
	activities, err := collect(ctx, q, scanActivity, "SELECT "+activityColumns+" FROM activities WHERE "+rest, args...)
	return activities, failedTo("read activities", err)
}

// Activities returns those of the activities that exist, by ascending id.
func (l *Ledger) Activities(ctx context.Context, ids ...string) ([]*Activity, error) {
	return queryActivities(ctx, l.db, "id IN "+stringList(ids)+" ORDER BY id")
}

// ActivitiesAfter returns a page of the catalog.
func (l *Ledger) ActivitiesAfter(ctx context.Context, after string, limit int, descending bool) ([]*Activity, error) {
	var where conditions
	ordering := page(&where, "id", after, descending)
	return queryActivities(ctx, l.db, where.String()+ordering, append(where.args, limit)...)
}

// Standing is what an activity's gate and listing should say.
type Standing struct {
	ID       string
	Epoch    int64
	Revision int64
	Unsynced bool
	Archived bool
}

// Standing returns the row without its specs.
func (a *Activity) Standing() Standing {
	return Standing{ID: a.ID, Epoch: a.Epoch, Revision: a.Revision, Unsynced: a.Unsynced, Archived: a.ArchivedAt != nil}
}

func (l *Ledger) queryStandings(ctx context.Context, rest string, args ...any) ([]Standing, error) {
	standings, err := collect(ctx, l.db, func(rows *sql.Rows) (s Standing, err error) {
		err = rows.Scan(&s.ID, &s.Epoch, &s.Revision, &s.Unsynced, &s.Archived)
		return s, err
	}, "SELECT id, epoch, revision, unsettled, archived_at IS NOT NULL FROM activities WHERE "+rest, args...)
	return standings, failedTo("read standings", err)
}

// Standings returns the standing of those of the activities that exist.
func (l *Ledger) Standings(ctx context.Context, ids []string) ([]Standing, error) {
	return l.queryStandings(ctx, "id IN "+stringList(ids))
}

// StandingsAfter returns a page of the activities that are not archived.
func (l *Ledger) StandingsAfter(ctx context.Context, after string, limit int) ([]Standing, error) {
	return l.queryStandings(ctx, "id > ? AND archived_at IS NULL ORDER BY id LIMIT ?", after, limit)
}

// ActivityIDs returns a page of all ids, those of archived activities too.
func (l *Ledger) ActivityIDs(ctx context.Context, after string, limit int) ([]string, error) {
	return collect(ctx, l.db, scanValue[string], "SELECT id FROM activities WHERE id > ? ORDER BY id LIMIT ?", after, limit)
}

// UnsyncedIDs lists the activities that Redis may not reflect.
func (l *Ledger) UnsyncedIDs(ctx context.Context) ([]string, error) {
	return collect(ctx, l.db, scanValue[string], "SELECT id FROM activities WHERE unsettled = TRUE")
}

// Tallies holds the ledger's counts, by activity and item.
type Tallies map[string]map[string]sale.Tally

// Tallies reads the counts of the activities' items.
func (l *Ledger) Tallies(ctx context.Context, activityIDs ...string) (Tallies, error) {
	return readTallies(ctx, l.db, "activity_id IN "+stringList(activityIDs))
}

func readTallies(ctx context.Context, q querier, where string, args ...any) (Tallies, error) {
	tallies := Tallies{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var activityID, itemID string
		var t sale.Tally
		if err := rows.Scan(&activityID, &itemID, &t.Held, &t.Sold, &t.Orders, &t.Version, &t.Codes.Uploaded, &t.Codes.Issued, &t.Codes.Reserved,
			&t.Entries, &t.FreeEntries); err != nil {
			return err
		}
		t.Codes.CodeLimits = t.ReckonCodeLimits()
		if tallies[activityID] == nil {
			tallies[activityID] = map[string]sale.Tally{}
		}
		tallies[activityID][itemID] = t
		return nil
	}, `SELECT activity_id, id, held, sold, orders, version, codes_uploaded, codes_issued, codes_reserved,
		(SELECT COALESCE(SUM(entries), 0) FROM entry_counts c WHERE c.activity_id = items.activity_id AND c.item_id = items.id),
		(SELECT COALESCE(SUM(free), 0) FROM entry_counts c WHERE c.activity_id = items.activity_id AND c.item_id = items.id)
		FROM items WHERE `+where, args...)
	return tallies, failedTo("read counts", err)
}
