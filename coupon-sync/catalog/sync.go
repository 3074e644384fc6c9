package catalog

import (
	"context"
	"errors"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// unloaded names the activities whose gates must be loaded. A fresh one has
// never been open, so there is nothing to wait for.
type unloaded struct {
	fresh, lost []string
}

func (u *unloaded) add(id string, epoch int64) {
	if epoch == 0 {
		u.fresh = append(u.fresh, id)
	} else {
		u.lost = append(u.lost, id)
	}
}

// syncNow does at once what needs no rebuild, which it leaves to the leader.
func (c *Catalog) syncNow(ctx context.Context, ids []string) error {
	todo, err := c.sync(ctx, ids)
	if len(todo.fresh) > 0 {
		err = errors.Join(err, c.load(ctx, todo.fresh))
	}
	return err
}

// sync brings Redis in step with unsynced rows, as far as their gates are
// sound. Every step is safe to repeat, and to run in two places at once.
func (c *Catalog) sync(ctx context.Context, ids []string) (todo unloaded, err error) {
	rows, err := c.Ledger.Activities(ctx, ids...)
	if err != nil {
		return todo, err
	}
	var gone, loaded, pending, current []*ledger.Activity
	for _, a := range rows {
		switch {
		case !a.Unsynced:
		case a.Gone():
			gone = append(gone, a)
		case a.Epoch == 0 || a.RebuildWanted:
			todo.add(a.ID, a.Epoch)
		default:
			loaded = append(loaded, a)
		}
	}
	var unread error
	for n, status := range c.Gates.Inspect(ctx, idsOf(loaded)...) {
		switch a := loaded[n]; {
		case status.Err != nil:
			unread = status.Err
		case status.State != gate.StateOpen || status.Epoch < a.Epoch:
			todo.add(a.ID, a.Epoch)
		case status.Epoch > a.Epoch:
			unread = errors.Join(unread, c.rebuildIfStill(ctx, a.Standing()))
		case a.Pending != nil:
			pending = append(pending, a)
		default:
			current = append(current, a)
		}
	}
	revised, err := c.revise(ctx, pending)
	return todo, errors.Join(unread, err, c.publish(ctx, append(current, revised...)), c.remove(ctx, gone))
}

// revise puts pending edits to their gates, and records the gates' answers. It
// returns the rows to publish: those decided, and those whose stop went ahead.
func (c *Catalog) revise(ctx context.Context, pending []*ledger.Activity) (decided []*ledger.Activity, err error) {
	revisions, asked := make([]gate.Revision, len(pending)), map[string]int{}
	for n, a := range pending {
		revisions[n], asked[a.ID] = gate.Revision{Spec: a.Pending, Number: a.LastRevision, Epoch: a.Epoch}, n
		if a.Overtaken() {
			revisions[n].Stop = &gate.Revision{Spec: a.Spec, Number: a.Revision}
		}
	}
	answers := c.Gates.Revise(ctx, revisions)
	outcome := map[string]*ledger.Activity{}
	err = c.Ledger.ChangeActivities(ctx, idsOf(pending), func(id string, a *ledger.Activity) *ledger.Activity {
		n := asked[id]
		delete(outcome, id)
		// After a rebuild, the answer was that of a gate that is no more.
		if a == nil || a.Pending == nil || a.LastRevision != revisions[n].Number || a.Epoch != revisions[n].Epoch {
			return nil
		}
		if refusal, refused := errors.AsType[*sale.Error](answers[n]); refused {
			a.Refuse(*refusal)
		} else if answers[n] == nil {
			a.Accept()
		} else {
			if a.Overtaken() && errors.Is(answers[n], gate.ErrNotOpen) {
				outcome[id] = a
			}
			return nil
		}
		outcome[id] = a
		return a
	})
	if ledger.IsOversell(err) { // The gate counts less than the ledger.
		return nil, errors.Join(err, c.wantRebuild(ctx, idsOf(pending), always))
	} else if err != nil {
		return nil, err
	}
	var deleted []*ledger.Activity
	for _, a := range outcome {
		if a.Gone() {
			deleted = append(deleted, a)
		} else {
			decided = append(decided, a)
		}
	}
	return decided, c.remove(ctx, deleted)
}

func (c *Catalog) list(ctx context.Context, activities []*ledger.Activity) error {
	// Nodes take entries once they know of a draw, so it is committed to its secret first.
	if err := c.Ledger.ScheduleDraws(ctx, activities, c.Beacon); err != nil {
		return err
	}
	listings := make([]gate.Listing, len(activities))
	for n, a := range activities {
		listings[n] = gate.Listing{Spec: *a.Spec, Code: a.Code, Secret: a.Secret, Epoch: a.Epoch, Revision: a.Revision}
	}
	return c.Gates.List(ctx, listings)
}

// publish tells the nodes of activities whose gates are in step.
func (c *Catalog) publish(ctx context.Context, activities []*ledger.Activity) error {
	if len(activities) == 0 {
		return nil
	}
	if err := c.list(ctx, activities); err != nil {
		return err
	}
	c.Announcer.AnnounceCatalog()
	return c.markSynced(ctx, activities)
}

// remove takes archived and deleted activities out of Redis, and so off the nodes.
func (c *Catalog) remove(ctx context.Context, gone []*ledger.Activity) error {
	if len(gone) == 0 {
		return nil
	}
	epochs, stamps := map[string]int64{}, map[string]string{}
	for _, a := range gone {
		epochs[a.ID], stamps[a.ID] = a.Epoch, gate.ListingStamp(a.Epoch, a.Revision)
	}
	if err := errors.Join(c.Gates.Unlist(ctx, stamps), c.Gates.Remove(ctx, epochs)); err != nil {
		return err
	}
	c.Announcer.AnnounceCatalog()
	var archived []*ledger.Activity
	for _, a := range gone {
		if !a.Spec.Deleted {
			archived = append(archived, a)
		} else if err := c.Ledger.Purge(ctx, a); err != nil { // A row that it leaves stays unsynced, and so comes again.
			return err
		}
	}
	return c.markSynced(ctx, archived)
}

// markSynced passes over the rows that have changed since they were read.
func (c *Catalog) markSynced(ctx context.Context, activities []*ledger.Activity) error {
	read := make(map[string]*ledger.Activity, len(activities))
	for _, a := range activities {
		read[a.ID] = a
	}
	return c.Ledger.ChangeActivities(ctx, idsOf(activities), func(id string, a *ledger.Activity) *ledger.Activity {
		was := read[id]
		if a == nil || a.Pending != nil || a.Code != was.Code || a.Epoch != was.Epoch || a.Revision != was.Revision ||
			a.Gone() != was.Gone() || a.RebuildWanted && !a.Gone() {
			return nil
		}
		a.Unsynced = false
		return a
	})
}
