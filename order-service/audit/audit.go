// Package audit checks the five promises against what is stored. It counts the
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
type findings struct{ sale.Audit }

func (f *findings) report(promise sale.Promise, activityID, itemID, format string, args ...any) {
	f.OK = false
	if len(f.Problems) < maxProblems {
		f.Problems = append(f.Problems, sale.Problem{Promise: promise, ActivityID: activityID, ItemID: itemID, Detail: fmt.Sprintf(format, args...)})
	}
}

// Audit checks one activity, or with an empty id all of them.
func (a Auditor) Audit(ctx context.Context, activityID string) (sale.Audit, error) {
	f := &findings{sale.Audit{OK: true, Problems: []sale.Problem{}}}
	if activityID != "" {
		found, err := a.examine(ctx, f, []string{activityID})
		if err == nil && found == 0 {
			err = sale.Errorf(sale.CodeNotFound, "no such activity")
		}
		return f.Audit, err
	}
	for after := ""; ; {
		ids, err := a.Ledger.ActivityIDs(ctx, after, activitiesPerView)
		if len(ids) == 0 {
			return f.Audit, err
		}
		if _, err := a.examine(ctx, f, ids); err != nil {
			return f.Audit, err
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

	var resting []string
	differences := map[string]*findings{}
	for _, activity := range view.Activities {
		status := before[activity.ID]
		if activity.Gone() {
			continue
		} else if status.Err != nil {
			return 0, status.Err
		}
		if moving := inFlight(activity, view, status); moving > 0 {
			f.InFlight += moving
			continue
		}
		resting, differences[activity.ID] = append(resting, activity.ID), &findings{}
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
			f.InFlight += max(after.Backlog, 1)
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
	if activity.Unsynced || status.State != gate.StateOpen || status.Epoch != activity.Epoch || status.Revision != activity.Revision {
		count++
	}
	return count
}
