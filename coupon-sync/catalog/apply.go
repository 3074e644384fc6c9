package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

const (
	// applyTimeout outlasts an ordinary rebuild, during which edits wait.
	applyTimeout  = 10 * time.Second
	offerPatience = 200 * time.Millisecond
	pollInterval  = 25 * time.Millisecond
	maxSpecBytes  = 2 << 20
)

var (
	errNotYetInForce = sale.Errorf(sale.CodeUnavailable,
		"the edit is recorded but not in force yet; it will be applied if it can be, so read the activity or send it again")
	errBehindAnEdit = sale.Errorf(sale.CodeUnavailable, "an earlier edit is not in force yet, so this one was not recorded; send it again")
	errArchived     = sale.Errorf(sale.CodeConflict, "the activity is archived and can no longer change; use a new id, or delete it first if it has no orders")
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
	// overtakes is set if the edit was recorded while another was pending.
	overtakes bool
	// sawRow is set once the attempt has read the activity.
	sawRow bool
}

// Apply makes edits to distinct activities, and waits until each is in force or
// refused. One that fails does not hold up the others.
func (c *Catalog) Apply(ctx context.Context, edits ...Edit) []Result {
	return c.apply(ctx, applyTimeout, edits)
}

// Offer is Apply for a caller who will be back, and must not be kept by an edit that has to wait.
func (c *Catalog) Offer(ctx context.Context, edits ...Edit) []Result {
	return c.apply(ctx, offerPatience, edits)
}

func (c *Catalog) apply(ctx context.Context, patience time.Duration, edits []Edit) []Result {
	results := make([]Result, len(edits))
	for first := 0; first < len(edits); first += chunkSize {
		open := map[string]*attempt{}
		for n := first; n < min(first+chunkSize, len(edits)); n++ {
			open[edits[n].ID] = &attempt{Edit: edits[n], Result: &results[n]}
		}
		err := c.drive(ctx, patience, open)
		if err != nil {
			c.Log.Warn("edits are not in force yet", "count", len(open), "error", err)
		}
		for _, a := range open {
			if a.Err = cmp.Or(err, errBehindAnEdit); a.revision > 0 {
				a.Err = errNotYetInForce
			}
		}
	}
	return results
}

// drive removes attempts from open as they end, and starts no new round once its patience is over.
func (c *Catalog) drive(ctx context.Context, patience time.Duration, open map[string]*attempt) error {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout+time.Second)
	defer cancel()
	letGo := c.takeInHand(slices.Collect(maps.Keys(open)))
	defer letGo()
	for began := time.Now(); ; {
		if err := c.record(ctx, open); err != nil || len(open) == 0 {
			return err
		}
		ids := slices.Sorted(maps.Keys(open))
		failure := c.syncNow(ctx, ids)
		letGo()
		rows, err := c.Rows(ctx, ids)
		if err != nil {
			return cmp.Or(failure, err)
		}
		maps.DeleteFunc(open, func(id string, a *attempt) bool {
			return a.ended(rows[id], func() bool { return failure == nil && c.gateHas(ctx, rows[id]) })
		})
		if len(open) == 0 {
			return nil
		} else if time.Since(began) > patience {
			return failure
		}
		if err := loop.Sleep(ctx, pollInterval); err != nil {
			return cmp.Or(failure, err)
		}
	}
}

// gateHas reports whether the gate is open, and has reached the row's revision in force.
func (c *Catalog) gateHas(ctx context.Context, row *ledger.Activity) bool {
	status := c.Gates.Inspect(ctx, row.ID)[0]
	return status.State == gate.StateOpen && status.Epoch == row.Epoch && status.Revision >= row.Revision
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
	if current != nil && !a.sawRow {
		a.Edit, a.sawRow = a.keepingLaterStops(current), true
	}
	if current != nil && current.Spec.Deleted {
		return nil, 0
	} else if current != nil && current.Pending != nil {
		return a.overtake(current)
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

// overtake lets a stop pass the pending edit, which may have to wait for as long
// as order-service or Redis is away. Any other edit waits for its turn.
func (a *attempt) overtake(current *ledger.Activity) (*ledger.Activity, int64) {
	if a.onPending == nil {
		return nil, 0
	}
	next, changed, err := a.next(current)
	if err != nil {
		if a.isControl { // A definition may be good once the pending edit is decided.
			a.Err = err
		}
		return nil, 0
	}
	pending, isStop := a.onPending(current, next)
	if !isStop {
		return nil, 0
	}
	if a.overtakes, a.Action = true, sale.ActionUnchanged; !changed && reflect.DeepEqual(&pending, current.Pending) {
		return nil, current.Revision
	}
	a.Action = sale.ActionUpdate
	current.Overtake(&next, &pending)
	return current, current.Revision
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
	} else if next.Rehearsal != current.Spec.Rehearsal {
		err = sale.ErrRehearsalFixed
	} else if current.Sealed {
		err = sale.CheckSealed(current.Spec, &next)
	}
	return next, changed, err
}

// ended reads the edit's fate from the row, as anyone may have finished it. The
// row cannot tell of a stop that overtook, so stopHolds asks the gate.
func (a *attempt) ended(row *ledger.Activity, stopHolds func() bool) bool {
	if a.revision == 0 {
		return false
	}
	if row != nil {
		a.revision = row.Renumbered(a.revision)
	}
	switch {
	case row == nil || row.LastRevision < a.revision: // Deleted, and perhaps created anew.
		if !a.deletes {
			a.Err = ErrUnknown
		}
	case row.RefusedRevision == a.revision:
		a.Err = &row.Refusal
	case row.LastRevision == a.revision && row.Unsynced:
		return false
	case row.Revision < a.revision || row.Revision > a.revision && row.RefusedRevision > a.revision && a.Action == sale.ActionUpdate:
		// The row remembers only the last refusal, which is a later edit's. Trying
		// again gives this one an answer of its own.
		a.revision = 0
		return false
	case row.Overtaken() && a.overtakes && !stopHolds():
		return false
	default:
		a.Activity = row
	}
	return true
}
