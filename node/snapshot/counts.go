package snapshot

import (
	"context"
	"time"
)

const (
	gatesPerRead = 200
	readTimeout  = time.Second
	// patience is how long requests wait for a read. After that, old counts are
	// better than no answer.
	patience = 200 * time.Millisecond
)

// reading is a read of counts that is under way.
type reading struct {
	done   chan struct{}
	giveUp time.Time
}

// Freshen makes sure that the activities' counts are recent. Counts are read
// only when someone asks, so ten thousand idle activities cost nothing. A busy
// one is read in the background before its counts get too old, and only the
// first request after a lull waits.
func (s *Snapshot) Freshen(now time.Time, activities ...*Activity) {
	if s.maxAge == 0 {
		return
	}
	var mine, awaited *reading
	var due []*Activity
	for _, a := range activities {
		age := time.Duration(now.UnixNano() - a.readAt.Load())
		if age.Abs() < s.maxAge {
			continue
		}
		current := a.reading.Load()
		if current == nil {
			if mine == nil {
				mine = &reading{done: make(chan struct{}), giveUp: now.Add(patience)}
			}
			if a.reading.CompareAndSwap(nil, mine) {
				due = append(due, a)
			}
			current = a.reading.Load()
		}
		if age > s.maxAge*3/2 && current != nil && (awaited == nil || current == mine) {
			awaited = current
		}
	}
	if len(due) > 0 {
		go s.readInBackground(mine, due)
	}
	if awaited != nil && now.Before(awaited.giveUp) {
		timer := time.NewTimer(awaited.giveUp.Sub(now))
		defer timer.Stop()
		select {
		case <-awaited.done:
		case <-timer.C:
		}
	}
}

func (s *Snapshot) readInBackground(r *reading, activities []*Activity) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	_ = s.read(ctx, activities) // The heartbeat reports an outage, and the old counts stay.
	for _, a := range activities {
		a.reading.Store(nil)
	}
	close(r.done)
}

func (s *Snapshot) read(ctx context.Context, activities []*Activity) (err error) {
	ids := make([]string, len(activities))
	for n, a := range activities {
		ids[n] = a.Spec.ID
	}
	for n, status := range s.gates.InspectItems(ctx, ids...) {
		if status.Err != nil {
			err = status.Err
		}
		s.Learn(ids[n], status.Report)
		activities[n].readAt.Store(time.Now().UnixNano())
	}
	return err
}
