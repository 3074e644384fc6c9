package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// Edit is a wish to change one activity.
type Edit struct {
	ID string
	// Source owns the activity, if the edit creates it.
	Source sale.Source
	// Change returns the next spec. It runs under the activity's lock, perhaps
	// more than once, and gets nil if there is no such activity.
	Change func(current *ledger.Activity) (sale.Spec, error)
	// onPending returns what the edit, which makes next of the spec in force, makes
	// of the pending one. It is a stop if it only switches selling off or on.
	onPending func(current *ledger.Activity, next sale.Spec) (pending sale.Spec, isStop bool)
	isControl bool
}

// Define creates an activity or replaces its definition. It never undoes a
// pause or an end.
func Define(id string, source sale.Source, define func(current *sale.Definition) (sale.Definition, error)) Edit {
	return Edit{ID: id, Source: source, onPending: onlyDisables, Change: func(current *ledger.Activity) (next sale.Spec, err error) {
		if current == nil {
			next.Definition, err = define(nil)
			return next, err
		}
		if current.Source != source {
			return next, errOtherSource[current.Source]
		}
		if next.Definition, err = define(&current.Spec.Definition); err != nil {
			return next, err
		}
		next.Controls = current.Spec.Controls
		next.HadLine = current.Spec.KeepsLine() && !next.HasLine()
		next.PausedItems = slices.DeleteFunc(slices.Clone(next.PausedItems), func(id string) bool {
			_, kept := next.Item(id)
			return !kept
		})
		return next, nil
	}}
}

// onlyDisables finds the stop in a definition that is the one in force with more disabled.
func onlyDisables(current *ledger.Activity, next sale.Spec) (pending sale.Spec, isStop bool) {
	pending = *current.Pending
	pending.Definition, _ = pending.Stopped(next.Stops())
	stopped, changed := current.Spec.Stopped(next.Stops())
	return pending, changed && stopped.ETag() == next.ETag()
}

// keepingLaterStops returns the edit, which now also keeps whatever is disabled after it has seen this row.
// An edit that waits for its turn, or is tried again, would otherwise undo a stop that was sent after it.
func (e Edit) keepingLaterStops(seen *ledger.Activity) Edit {
	change, inForce, pending := e.Change, seen.Spec.Stops(), cmp.Or(seen.Pending, seen.Spec).Stops()
	e.Change = func(current *ledger.Activity) (sale.Spec, error) {
		next, err := change(current)
		if err == nil && current != nil {
			next.Definition, _ = next.Stopped(current.Spec.Stops().Without(inForce).Without(pending))
		}
		return next, err
	}
	return e
}

// Create makes an activity that does not exist yet.
func Create(definition sale.Definition, source sale.Source, controls sale.Controls) Edit {
	return Edit{ID: definition.ID, Source: source, Change: func(current *ledger.Activity) (sale.Spec, error) {
		if current != nil {
			return sale.Spec{}, sale.Errorf(sale.CodeConflict, "an activity with the id %s exists already", definition.ID)
		}
		return sale.Spec{Definition: definition, Controls: controls}, nil
	}}
}

// Replace is Define for an activity that exists.
func Replace(definition sale.Definition, source sale.Source) Edit {
	return Define(definition.ID, source, func(current *sale.Definition) (sale.Definition, error) {
		if current == nil {
			return definition, ErrUnknown
		}
		return definition.Normalize()
	})
}

// Disable adds to a definition the stops that stopsOf finds for it, and changes nothing else.
func Disable(id string, stopsOf func(sale.Definition) sale.Stops) Edit {
	return stop(id, func(spec *sale.Spec) error {
		spec.Definition, _ = spec.Stopped(stopsOf(spec.Definition))
		return nil
	})
}

var errOtherSource = map[sale.Source]error{
	sale.SourcePoll: sale.Errorf(sale.CodeConflict, "the activity comes from the upstream coupon service; change it there"),
	sale.SourcePush: sale.Errorf(sale.CodeConflict, "an admin pushed an activity with this id"),
}

// SetPaused pauses or resumes one item, or with no item the activity. The two
// switches are independent.
func SetPaused(id, itemID string, paused bool) Edit {
	return stop(id, func(spec *sale.Spec) error {
		if itemID == "" {
			spec.Paused = paused
			return nil
		}
		if _, ok := spec.Item(itemID); !ok {
			return sale.Errorf(sale.CodeNotFound, "the activity has no such item")
		}
		items := slices.DeleteFunc(slices.Clone(spec.PausedItems), func(id string) bool { return id == itemID })
		if paused {
			items = append(items, itemID)
		}
		slices.Sort(items)
		spec.PausedItems = items
		return nil
	})
}

// End stops the sale for good.
func End(id string) Edit {
	now := time.Now().UTC().Truncate(time.Millisecond)
	return stop(id, func(spec *sale.Spec) error {
		if spec.EndedAt == nil {
			spec.EndedAt = &now
		}
		return nil
	})
}

// Deletion removes a rehearsal, or an activity that has never had an order or an entry. The gate
// checks for queued ones, but an archived activity has no gate, so the ledger is asked too.
func (c *Catalog) Deletion(ctx context.Context, id string) (Edit, error) {
	tallies, err := c.Ledger.Tallies(ctx, id)
	return control(id, func(spec *sale.Spec) error {
		for _, tally := range tallies[id] {
			if tally.Used() && !spec.Rehearsal {
				return sale.ErrDeletedWithOrders
			}
		}
		spec.Deleted = true
		return nil
	}), err
}

// stop returns an edit that changes no terms of sale, and so need not wait for a pending one.
func stop(id string, change func(*sale.Spec) error) Edit {
	edit := control(id, change)
	edit.onPending = func(current *ledger.Activity, _ sale.Spec) (sale.Spec, bool) {
		pending := *current.Pending
		_ = change(&pending) // It fails for an item that the pending edit drops.
		return pending, true
	}
	return edit
}

func control(id string, change func(*sale.Spec) error) Edit {
	return Edit{ID: id, isControl: true, Change: func(current *ledger.Activity) (sale.Spec, error) {
		if current == nil {
			return sale.Spec{}, ErrUnknown
		}
		next := *current.Spec
		err := change(&next)
		return next, err
	}}
}
