// Package audit checks the promises against what is stored. It counts the
// orders anew, and trusts neither the ledger's counters nor the gates'.
package audit

import (
	"context"
	"fmt"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

const (
	activitiesPerView = 200
	maxProblems       = 1000
)

// Auditor may be used during a sale.
type Auditor struct {
	Ledger *ledger.Ledger
	Gates  *gate.Gates
}

// findings is an audit in the making.
type findings struct {
	sale.Audit
	// deadReported has the activities whose dead letters are among the problems.
	deadReported map[string]bool
}

// skip notes that an activity's gate could not be compared with its orders.
func (f *findings) skip(activity *ledger.Activity, inFlight int64, status gate.Status) {
	reason := "it has claims or changes in flight"
	if status.State != gate.StateOpen {
		reason = "its gate is " + string(status.State)
	} else if status.Due {
		reason = "its line is yet to be served"
	}
	f.InFlight += inFlight
	f.NotChecked = append(f.NotChecked, sale.Unchecked{ActivityID: activity.ID, Title: activity.Spec.Title, Reason: reason})
}

func (f *findings) report(promise sale.Promise, activityID, itemID, format string, args ...any) {
	f.add(sale.Problem{Promise: promise, ActivityID: activityID, ItemID: itemID, Detail: fmt.Sprintf(format, args...)})
}

func (f *findings) add(problem sale.Problem) {
	f.OK = false
	if len(f.Problems) < maxProblems {
		f.Problems = append(f.Problems, problem)
	}
}

// Audit checks one activity, or with an empty id all of them.
func (a Auditor) Audit(ctx context.Context, activityID string) (sale.Audit, error) {
	f := &findings{sale.Audit{OK: true, Problems: []sale.Problem{}, NotChecked: []sale.Unchecked{}}, map[string]bool{}}
	var found int
	var err error
	if activityID == "" {
		err = a.examineAll(ctx, f)
	} else {
		found, err = a.examine(ctx, f, []string{activityID})
	}
	if err == nil {
		err = a.checkParked(ctx, f, activityID)
	}
	if err == nil && activityID != "" && found == 0 && f.OK {
		err = sale.Errorf(sale.CodeNotFound, "no such activity")
	}
	return f.Audit, err
}

func (a Auditor) examineAll(ctx context.Context, f *findings) error {
	for after := ""; ; {
		ids, err := a.Ledger.ActivityIDs(ctx, after, activitiesPerView)
		if len(ids) == 0 {
			return err
		}
		if _, err := a.examine(ctx, f, ids); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}

func (a Auditor) examine(ctx context.Context, f *findings, ids []string) (found int, err error) {
	// The gates are read before and after the ledger. One that has not moved in
	// between, with nothing in flight, must agree with it exactly.
	before := map[string]gate.Status{}
	for n, status := range a.Gates.InspectItems(ctx, ids...) {
		before[ids[n]] = status
	}
	view, err := a.Ledger.Examine(ctx, ids)
	if err != nil {
		return 0, err
	}
	defer view.Close()
	f.checkLedger(view)
	if err := f.checkRejections(ctx, view); err != nil {
		return 0, err
	}

	var resting []string
	activities, differences := map[string]*ledger.Activity{}, map[string]*findings{}
	for _, activity := range view.Activities {
		status := before[activity.ID]
		activities[activity.ID], f.deadReported[activity.ID] = activity, view.Dead[activity.ID] > 0
		var line ledger.LineSums
		if activity.Spec.KeepsLine() {
			if line, err = view.Line(ctx, activity); err != nil {
				return 0, err
			}
			f.checkEntries(activity.ID, line)
		}
		if activity.Gone() {
			f.checkTurns(activity.ID, line)
			continue
		} else if status.Err != nil {
			return 0, status.Err
		}
		if moving := inFlight(activity, view, status); moving > 0 {
			f.skip(activity, moving, status)
			continue
		}
		resting, differences[activity.ID] = append(resting, activity.ID), &findings{}
		differences[activity.ID].checkTurns(activity.ID, line)
		differences[activity.ID].compareLine(activity.ID, line, status)
		if err := a.compare(ctx, differences[activity.ID], activity, view, status); err != nil {
			return 0, err
		}
	}
	for n, after := range a.Gates.Inspect(ctx, resting...) {
		id := resting[n]
		if after.Err != nil {
			return 0, after.Err
		}
		if after.State != gate.StateOpen || after.Stamp() != before[id].Stamp() {
			f.skip(activities[id], max(after.Backlog, 1), after)
			continue
		}
		for _, problem := range differences[id].Problems {
			f.report(problem.Promise, id, problem.ItemID, "%s", problem.Detail)
		}
	}
	return len(view.Activities), nil
}

func inFlight(activity *ledger.Activity, view *ledger.Examination, status gate.Status) int64 {
	count := status.Backlog + view.Unapplied[activity.ID] + view.Parked[activity.ID]
	if activity.Unsynced || status.Due || status.State != gate.StateOpen || status.Epoch != activity.Epoch || status.Revision != activity.Revision {
		count++
	}
	return count
}
