// Package snapshot is a node's copy of the listed activities, of what is left of
// their items, and of the blocks. It may refuse a claim, but only Redis grants one.
package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
)

// Snapshot is safe for concurrent use, but for Sync, which has one caller.
type Snapshot struct {
	gates *gate.Gates
	// maxAge is how old counts may get before a request has them read again.
	maxAge time.Duration
	view   atomic.Pointer[view]
	// missed says that an announcement may have been lost since the last Sync.
	missed atomic.Bool
}

// view is never changed once it is in use.
type view struct {
	generation string
	version    int64
	byID       map[string]*Activity
	sorted     []*Activity
	blocks     blocks
}

func emptyView(generation string) *view {
	return &view{generation: generation, byID: map[string]*Activity{}, blocks: blocks{}}
}

// New returns an empty snapshot. With a maxAge of 0, counts change only by
// claims, marks and Sync.
func New(gates *gate.Gates, maxAge time.Duration) *Snapshot {
	s := &Snapshot{gates: gates, maxAge: maxAge}
	s.view.Store(emptyView(""))
	return s
}

// Loaded reports whether the index has ever been read.
func (s *Snapshot) Loaded() bool { return s.view.Load().generation != "" }

// Generation changes when Redis has lost the index, or may have.
func (s *Snapshot) Generation() string { return s.view.Load().generation }

// Version is that of the index, as last read.
func (s *Snapshot) Version() int64 { return s.view.Load().version }

// Behind reports whether Sync has something to do.
func (s *Snapshot) Behind(catalog gate.Catalog) bool {
	v := s.view.Load()
	return catalog.Generation != "" && (catalog.Generation != v.generation || catalog.Version != v.version)
}

// Activity returns nil for an unknown id.
func (s *Snapshot) Activity(id string) *Activity { return s.view.Load().byID[id] }

// All returns the activities by ascending id. Callers share the slice.
func (s *Snapshot) All() []*Activity { return s.view.Load().sorted }

// Apply takes in a mark, unless a later one is known.
func (s *Snapshot) Apply(mark sale.Mark) {
	if a := s.Activity(mark.ActivityID); a != nil {
		a.apply(mark)
	}
}

// Learn takes in the items that a script reported on.
func (s *Snapshot) Learn(activityID string, report gate.Report) {
	for itemID := range report.Items {
		s.Apply(report.Mark(activityID, itemID))
	}
}

// Missed makes the next Sync distrust every count.
func (s *Snapshot) Missed() { s.missed.Store(true) }

// Sync reads what has changed in the index. While the index is missing, the
// snapshot stays as it is.
func (s *Snapshot) Sync(ctx context.Context) error {
	next, changed, err := s.readIndex(ctx, s.view.Load())
	if err != nil {
		return err
	}
	s.view.Store(next)
	if s.missed.Swap(false) {
		changed = next.sorted
	}
	for chunk := range slices.Chunk(changed, gatesPerRead) {
		if err := s.read(ctx, chunk); err != nil {
			s.Missed()
			return err
		}
	}
	return nil
}

func (s *Snapshot) readIndex(ctx context.Context, old *view) (next *view, changed []*Activity, err error) {
	next = &view{generation: old.generation, version: old.version, byID: maps.Clone(old.byID), blocks: maps.Clone(old.blocks)}
	for {
		page, err := s.gates.ReadIndex(ctx, next.version)
		switch {
		case err != nil:
			return nil, nil, err
		case page.Generation == "":
			return nil, nil, gate.ErrNotOpen
		case page.Generation != next.generation:
			next, changed = emptyView(page.Generation), nil
			continue
		}
		for _, listing := range page.Listings {
			a := newActivity(listing, old.byID[listing.Spec.ID])
			next.byID[listing.Spec.ID] = a
			// A new activity starts with all its stock, so it can wait until someone asks.
			if created := old.byID[listing.Spec.ID] == nil && next.generation == old.generation; !created || s.maxAge == 0 {
				changed = append(changed, a)
			}
		}
		for _, shard := range page.Blocks {
			next.blocks.replace(shard)
		}
		next.version = page.Through
		if page.More {
			continue
		}
		if page.Listed != len(next.byID)+len(next.blocks) {
			if err := s.dropUnlisted(ctx, next); err != nil {
				return nil, nil, err
			}
		}
		next.sorted = slices.SortedFunc(maps.Values(next.byID), func(a, b *Activity) int { return strings.Compare(a.Spec.ID, b.Spec.ID) })
		return next, changed, nil
	}
}

// dropUnlisted finds removals by comparing, so the index need keep no trace of them.
func (s *Snapshot) dropUnlisted(ctx context.Context, v *view) error {
	stamps, err := s.gates.Stamps(ctx)
	if err != nil {
		return err
	}
	catalog, err := s.gates.Catalog(ctx)
	if err != nil {
		return err
	}
	if catalog.Generation != v.generation { // The stamps may be those of a wiped Redis.
		return gate.ErrNotOpen
	}
	maps.DeleteFunc(v.byID, func(id string, _ *Activity) bool { return stamps[id] == "" })
	return nil
}
