package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	// applyTimeout outlasts an ordinary rebuild, during which edits wait.
	applyTimeout = 10 * time.Second
	pollInterval = 25 * time.Millisecond
	maxSpecBytes = 2 << 20
)

var (
	errNotYetInForce = sale.Errorf(sale.CodeUnavailable,
		"the edit is recorded but not in force yet; it will be applied if it can be, so read the activity or send it again")
	errArchived = sale.Errorf(sale.CodeConflict, "the activity is archived and can no longer change; use a new id, or delete it first if it has no orders")
)

// Result is what became of an edit.
type Result struct {
	// Activity is nil after an error or a deletion.
	Activity *ledger.Activity
	Action   sale.Action
	Err      error
}

// attempt is an edit on its way.
type attempt struct {
	Edit
	*Result
	// revision is 0 until the edit is recorded.
	revision int64
	deletes  bool
}

// Apply makes edits to distinct activities, and waits until each is in force or
// refused. One that fails does not hold up the others.
func (c *Catalog) Apply(ctx context.Context, edits ...Edit) []Result {
	results := make([]Result, len(edits))
	for first := 0; first < len(edits); first += chunkSize {
		open := map[string]*attempt{}
		for n := first; n < min(first+chunkSize, len(edits)); n++ {
			open[edits[n].ID] = &attempt{Edit: edits[n], Result: &results[n]}
		}
		if err := c.drive(ctx, open); err != nil {
			c.Log.Warn("edits are not in force yet", "count", len(open), "error", err)
			for _, a := range open {
				if a.Err = err; a.revision > 0 {
					a.Err = errNotYetInForce
				}
			}
		}
	}
	return results
}

// drive removes attempts from open as they end.
func (c *Catalog) drive(ctx context.Context, open map[string]*attempt) error {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	letGo := c.takeInHand(slices.Collect(maps.Keys(open)))
	defer letGo()
	for {
		if err := c.record(ctx, open); err != nil || len(open) == 0 {
			return err
		}
		ids := slices.Sorted(maps.Keys(open))
		failure := c.syncNow(ctx, ids)
		letGo()
		rows, err := c.rows(ctx, ids)
		if err != nil {
			return cmp.Or(failure, err)
		}
		maps.DeleteFunc(open, func(id string, a *attempt) bool { return a.ended(rows[id]) })
		if len(open) == 0 {
			return nil
		}
		if err := loop.Sleep(ctx, pollInterval); err != nil {
			return cmp.Or(failure, err)
		}
	}
}

func (c *Catalog) takeInHand(ids []string) (letGo func()) {
	for _, id := range ids {
		c.inHand.Store(id, true)
	}
	return sync.OnceFunc(func() {
		for _, id := range ids {
			c.inHand.Delete(id)
		}
	})
}

// record writes to SQL the edits that no earlier one is in the way of.
func (c *Catalog) record(ctx context.Context, open map[string]*attempt) error {
	var ids []string
	for id, a := range open {
		if a.revision == 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	revisions := map[string]int64{}
	err := c.Ledger.ChangeActivities(ctx, ids, func(id string, current *ledger.Activity) (next *ledger.Activity) {
		next, revisions[id] = open[id].propose(current)
		return next
	})
	if err != nil {
		return err
	}
	for id, revision := range revisions {
		if open[id].revision = revision; open[id].Err != nil {
			delete(open, id)
		}
	}
	return nil
}

// propose returns the row to save, and the revision to wait for.
func (a *attempt) propose(current *ledger.Activity) (*ledger.Activity, int64) {
	*a.Result = Result{}
	if current != nil && (current.Pending != nil || current.Spec.Deleted) {
		return nil, 0
	}
	next, changed, err := a.next(current)
	a.Action, a.Err, a.deletes = sale.ActionUpdate, err, next.Deleted
	switch {
	case err != nil:
		return nil, 0
	case current == nil:
		a.Action = sale.ActionCreate
		return ledger.NewActivity(a.Source, &next), 1
	case !changed:
		a.Action = sale.ActionUnchanged
		return nil, current.Revision
	}
	current.Propose(&next)
	if current.ArchivedAt != nil { // A deletion, with no gate left to ask.
		current.Accept()
	}
	return current, current.LastRevision
}

// Preview returns the spec that an edit asks for, without asking the gate.
func (e Edit) Preview(current *ledger.Activity) (sale.Spec, error) {
	next, _, err := e.next(current)
	return next, err
}

func (e Edit) next(current *ledger.Activity) (next sale.Spec, changed bool, err error) {
	if next, err = e.Change(current); err != nil {
		return next, false, err
	}
	encoded, _ := json.Marshal(next) // Normalized specs always encode.
	if len(encoded) > maxSpecBytes {
		return next, false, sale.Errorf(sale.CodeTooLarge, "activity %s is over %d bytes in all", e.ID, maxSpecBytes)
	}
	if current == nil {
		return next, true, nil
	}
	before, _ := json.Marshal(current.Spec)
	if changed = !bytes.Equal(before, encoded); changed && current.ArchivedAt != nil && !next.Deleted {
		err = errArchived
	}
	return next, changed, err
}

// ended reads the edit's fate from the row, as anyone may have finished it.
func (a *attempt) ended(row *ledger.Activity) bool {
	switch {
	case a.revision == 0:
		return false
	case row == nil || row.LastRevision < a.revision: // Deleted, and perhaps created anew.
		if !a.deletes {
			a.Err = ErrUnknown
		}
	case row.RefusedRevision == a.revision:
		a.Err = &row.Refusal
	case row.LastRevision == a.revision && row.Unsynced:
		return false
	case row.Revision < a.revision || row.Revision > a.revision && row.RefusedRevision > a.revision:
		a.Err = sale.Errorf(sale.CodeConflict, "other edits came at the same time; read the activity and try again")
	default:
		a.Activity = row
	}
	return true
}
