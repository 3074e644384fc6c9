// Package usher serves the lines: it has the gates give units to the entries whose turn it is.
//
// That is the nodes' job because a grant is a win, which needs a node's ids and
// copies, and because only they know who is blocked. Every node does it, and the
// gate sees to it that an entry wins once.
package usher

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/node/snapshot"
)

const (
	interval = 100 * time.Millisecond
	// longestRest bounds the delay for a node that missed an activity's time on the busy list.
	longestRest = 10 * time.Second
	// clockMargin is more than a node's clock may be ahead of the gate's.
	clockMargin = time.Second
)

// Usher looks at a line only if something may have changed for it, so idle ones cost little.
type Usher struct {
	Gates    *gate.Gates
	Snapshot *snapshot.Snapshot
	// Serve sends a batch of turns, and reports whether the line has moved.
	Serve func(activityID string, turns []gate.Claim) (bool, error)
	// Learned hears what a look showed of the items.
	Learned func(activityID string, report gate.Report)
	// Now is Redis's clock.
	Now func() time.Time
	Log *slog.Logger

	// restUntil goes by the listing, so an edit or a rebuild ends a rest.
	restUntil map[*snapshot.Activity]time.Time
	again     loop.Signal
}

// Run serves until ctx ends.
func (u *Usher) Run(ctx context.Context) {
	u.again = loop.NewSignal()
	loop.Loop{Name: "serve the lines", Log: u.Log, Every: interval, Wake: u.again, Timeout: 10 * time.Second}.Run(ctx, u.round)
}

func (u *Usher) round(ctx context.Context) error {
	now := u.Now()
	activities, err := u.worthALook(ctx, now)
	ids := make([]string, len(activities))
	for n, a := range activities {
		ids[n] = a.Spec.ID
	}
	for n, turns := range u.Gates.NextInLine(ctx, ids...) {
		failure := turns.Err
		if failure == nil {
			failure = u.attend(activities[n], turns, now)
		}
		if !errors.Is(failure, gate.ErrNotOpen) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// worthALook returns the running sales with a line that are busy, as a return makes them, or have had their rest.
func (u *Usher) worthALook(ctx context.Context, now time.Time) ([]*snapshot.Activity, error) {
	var running []*snapshot.Activity
	resting := map[*snapshot.Activity]time.Time{}
	for _, a := range u.Snapshot.All() {
		if a.Spec.KeepsLine() && !now.Before(a.Spec.SellsFrom()) && a.Spec.Phase(now) != sale.StateEnded {
			running, resting[a] = append(running, a), u.restUntil[a]
		}
	}
	if u.restUntil = resting; len(running) == 0 {
		return nil, nil
	}
	busy, err := u.Gates.Busy(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(busy)
	return slices.DeleteFunc(running, func(a *snapshot.Activity) bool {
		_, isBusy := slices.BinarySearch(busy, a.Spec.ID)
		return !isBusy && now.Before(resting[a])
	}), nil
}

func (u *Usher) attend(a *snapshot.Activity, turns gate.Turns, now time.Time) error {
	u.Learned(a.Spec.ID, turns.Report)
	u.restUntil[a] = time.Time{}
	if !turns.Due {
		u.restUntil[a] = now.Add(longestRest)
		if next := a.Spec.NextTime(now.Add(-clockMargin)); !next.IsZero() && next.Before(u.restUntil[a]) {
			u.restUntil[a] = next
		}
	}
	if len(turns.ShopperIDs) == 0 {
		return nil
	}
	checked := make([]gate.Claim, len(turns.ShopperIDs))
	for n, id := range turns.ShopperIDs {
		checked[n] = gate.Claim{Kind: gate.KindTurn, ShopperID: id, Blocked: u.Snapshot.Blocked(id)}
	}
	moved, err := u.Serve(a.Spec.ID, checked)
	if moved {
		u.again.Send()
	}
	return err
}
