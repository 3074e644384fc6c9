package zk

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// hearing records what a watcher was told.
type hearing struct {
	catalogs, missed atomic.Int64
	// mu also lets a test stall the watcher.
	mu    sync.Mutex
	marks []sale.Mark
}

func listen(t *testing.T, client *Client) *hearing {
	t.Helper()
	h := &hearing{}
	stacktest.Background(t, func(ctx context.Context) {
		client.Watch(ctx, Listener{
			Mark: func(mark sale.Mark) {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.marks = append(h.marks, mark)
			},
			Catalog: func() { h.catalogs.Add(1) },
			Missed:  func() { h.missed.Add(1) },
		})
	})
	stacktest.Eventually(t, "the watch", func() bool { return h.missed.Load() > 0 })
	return h
}

func (h *hearing) all() []sale.Mark {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.marks)
}

func (h *hearing) await(t *testing.T, mark sale.Mark) {
	t.Helper()
	stacktest.Eventually(t, "the mark", func() bool { return slices.Contains(h.all(), mark) })
}

func markAt(item string, version int64) sale.Mark {
	return sale.Mark{ActivityID: "winter-drop_1", ItemID: item, Stamp: sale.Stamp{Epoch: 3, Version: version}, Available: 7, Taken: 2, State: sale.StateOpen}
}

// awaitSwept waits until that many announcements have been made, and none is left.
func awaitSwept(t *testing.T, s *session, made int32) {
	t.Helper()
	stacktest.Eventually(t, "the announcements to go", func() bool {
		_, stat, err := s.Exists(announcementsPath)
		return err == nil && stat.NumChildren == 0 && childrenEverMade(stat) == made
	})
}

func TestEachAnnouncementReachesEachWatcherOnceAndLeavesNothing(t *testing.T) {
	e := startEnsemble(t)
	client := e.connect(t)
	watchers, announcer := []*hearing{listen(t, client), listen(t, e.connect(t))}, client.NewAnnouncer()
	for _, version := range []int64{1, 3, 2} {
		announcer.AnnounceMark(markAt("a", version))
		announcer.AnnounceCatalog()
	}
	stacktest.Background(t, announcer.Run)
	watchers[0].await(t, markAt("a", 3))
	announcer.AnnounceMark(markAt("b", 4))
	awaitSwept(t, sessionOf(t, client), 3)

	for _, heard := range watchers {
		heard.await(t, markAt("b", 4))
		assert.Equal(t, []sale.Mark{markAt("a", 3), markAt("b", 4)}, heard.all())
		assert.EqualValues(t, 1, heard.catalogs.Load())
		assert.EqualValues(t, 1, heard.missed.Load())
	}
}

func TestTooMuchNewsBecomesMissed(t *testing.T) {
	client := startEnsemble(t).connect(t)
	heard, announcer := listen(t, client), client.NewAnnouncer()
	for item := range 10 * maxPendingMarks {
		announcer.AnnounceMark(markAt(fmt.Sprint(item), 1))
	}
	stacktest.Background(t, announcer.Run)

	stacktest.Eventually(t, "Missed", func() bool { return heard.missed.Load() == 2 })
	assert.Len(t, heard.all(), maxPendingMarks)
}

func TestAStalledWatcherLearnsThatItMissedAnnouncements(t *testing.T) {
	client := startEnsemble(t).connect(t)
	heard, announcer, s := listen(t, client), client.NewAnnouncer(), sessionOf(t, client)
	stacktest.Background(t, announcer.Run)

	heard.mu.Lock()
	for made := range int32(2) {
		announcer.AnnounceMark(markAt("a", int64(made)))
		awaitSwept(t, s, made+1)
	}
	heard.mu.Unlock()

	stacktest.Eventually(t, "Missed", func() bool { return heard.missed.Load() == 2 })
}

func TestNamesThatAreNotUnderstoodCountAsMissed(t *testing.T) {
	for _, name := range []string{"", "x", "p,1,mark", "p,1,mark,a,b,x,1,1,open", "p,1,weather"} {
		missed := false
		Listener{Mark: func(sale.Mark) { t.Error("heard a mark in", name) }, Missed: func() { missed = true }}.hear([]string{name}, false)
		assert.True(t, missed, name)
	}
}
