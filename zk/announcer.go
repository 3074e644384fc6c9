package zk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// An announcement is an ephemeral child of announcementsPath. Child watches ignore data, so
// all its state is in its name: PUBLISHER,SERIAL,KIND and, for a mark,
// ACTIVITY,ITEM,EPOCH,VERSION,AVAILABLE,STATE,TAKEN,WAITING.
const (
	kindMark    = "mark"
	kindCatalog = "catalog"
	// kindMissed stands for more news than fits.
	kindMissed = "missed"

	announcementLife = 2 * time.Second
	sweepEvery       = 500 * time.Millisecond
	// News that follows other news this closely waits, and is merged.
	publishSpacing  = 20 * time.Millisecond
	overflowSpacing = 200 * time.Millisecond
	// These bounds keep a request, and a publisher's share of a listing, far below ZooKeeper's 1 MB.
	maxPendingMarks = 128
	maxStanding     = 512
)

// Announcer tells all watchers of changes. It is a shortcut to what Redis says,
// so when there is too much to tell, it only tells them to look there.
type Announcer struct {
	client    *Client
	publisher string
	wake      loop.Signal

	mu      sync.Mutex
	pending news

	// These belong to Run.
	serial   uint64
	standing []standingAnnouncement // oldest first
}

type itemKey struct{ activityID, itemID string }

type news struct {
	marks   map[itemKey]sale.Mark
	catalog bool
	missed  bool
}

type standingAnnouncement struct {
	name string
	at   time.Time
}

// NewAnnouncer returns an announcer. What is announced waits for Run and for a connection.
func (c *Client) NewAnnouncer() *Announcer {
	return &Announcer{client: c, publisher: rand.Text()[:12], wake: loop.NewSignal()}
}

// AnnounceMark spreads an item's availability. It never blocks. Of the marks
// waiting for one item, only the latest is sent.
func (a *Announcer) AnnounceMark(mark sale.Mark) {
	a.announce(func(pending *news) {
		key := itemKey{mark.ActivityID, mark.ItemID}
		waiting, found := pending.marks[key]
		switch {
		case found && waiting.Stamp.After(mark.Stamp):
		case !found && len(pending.marks) >= maxPendingMarks:
			pending.missed = true
		case pending.marks == nil:
			pending.marks = map[itemKey]sale.Mark{key: mark}
		default:
			pending.marks[key] = mark
		}
	})
}

// AnnounceCatalog tells the watchers to look at the catalog in Redis. It never blocks.
func (a *Announcer) AnnounceCatalog() {
	a.announce(func(pending *news) { pending.catalog = true })
}

func (a *Announcer) announce(add func(*news)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	add(&a.pending)
	a.wake.Send()
}

// Run publishes until ctx ends, and deletes each announcement after a few seconds.
func (a *Announcer) Run(ctx context.Context) {
	a.client.keep(ctx, "announcements", a.publish, func(s *session) { _ = a.sweep(s, time.Now()) })
}

func (a *Announcer) publish(ctx context.Context, s *session) error {
	// A send that keeps failing never gets as far as the first tick.
	if err := a.sweep(s, time.Now().Add(-announcementLife)); err != nil {
		return err
	}
	sweeps := time.NewTicker(sweepEvery)
	defer sweeps.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-sweeps.C:
			if err := a.sweep(s, now.Add(-announcementLife)); err != nil {
				return err
			}
		case <-a.wake:
			batch := a.take()
			if err := a.send(s, batch); err != nil {
				a.putBack(batch)
				return err
			}
			if batch.missed {
				pause(ctx, overflowSpacing)
			}
			pause(ctx, publishSpacing)
		}
	}
}

func (a *Announcer) take() news {
	a.mu.Lock()
	defer a.mu.Unlock()
	batch := a.pending
	a.pending = news{}
	if len(a.standing)+len(batch.marks) > maxStanding {
		batch.marks, batch.missed = nil, true
	}
	return batch
}

func (a *Announcer) putBack(batch news) {
	for _, mark := range batch.marks {
		a.AnnounceMark(mark)
	}
	a.announce(func(pending *news) {
		pending.catalog = pending.catalog || batch.catalog
		pending.missed = pending.missed || batch.missed
	})
}

func (a *Announcer) send(s *session, batch news) error {
	var creates []any
	add := func(content string) {
		a.serial++
		name := a.publisher + "," + strconv.FormatUint(a.serial, 10) + "," + content
		// Noted first, as a call that fails may still have taken effect.
		a.standing = append(a.standing, standingAnnouncement{name, time.Now()})
		creates = append(creates, &zk.CreateRequest{Path: announcementsPath + "/" + name, Acl: s.acl, Flags: zk.FlagEphemeral})
	}
	if batch.catalog {
		add(kindCatalog)
	}
	if batch.missed {
		add(kindMissed)
	}
	for _, mark := range batch.marks {
		if sale.CheckID("activity", mark.ActivityID) == nil && sale.CheckItemID("item", mark.ItemID) == nil {
			add(formatMark(mark))
		}
	}
	if len(creates) == 0 {
		return nil
	}
	_, err := s.Multi(creates...)
	return err
}

// sweep deletes the announcements made before the given time.
func (a *Announcer) sweep(s *session, before time.Time) error {
	old := map[string]bool{}
	for _, announcement := range a.standing {
		if announcement.at.Before(before) {
			old[announcement.name] = true
		}
	}
	if len(old) == 0 {
		return nil
	}
	// Some went with an earlier session, and one missing znode fails a whole Multi.
	names, _, err := s.Children(announcementsPath)
	if err != nil {
		return err
	}
	var deletes []any
	for _, name := range names {
		if old[name] {
			deletes = append(deletes, &zk.DeleteRequest{Path: announcementsPath + "/" + name, Version: -1})
		}
	}
	if len(deletes) > 0 {
		if _, err := s.Multi(deletes...); err != nil {
			return err
		}
	}
	a.standing = a.standing[len(old):]
	return nil
}

func formatMark(mark sale.Mark) string {
	return fmt.Sprintf("%s,%s,%s,%d,%d,%d,%s,%d,%d", kindMark, mark.ActivityID, mark.ItemID, mark.Stamp.Epoch, mark.Stamp.Version,
		mark.Available, mark.State, mark.Taken, mark.Waiting)
}

// parseAnnouncement returns the kind "" for a name that it does not understand.
func parseAnnouncement(name string) (kind string, mark sale.Mark) {
	fields := strings.Split(name, ",")
	if len(fields) == 3 && fields[2] != kindMark {
		return fields[2], mark
	}
	if len(fields) < 9 || fields[2] != kindMark {
		return "", mark
	}
	epoch, badEpoch := strconv.ParseInt(fields[5], 10, 64)
	version, badVersion := strconv.ParseInt(fields[6], 10, 64)
	available, badAvailable := strconv.ParseInt(fields[7], 10, 64)
	if errors.Join(badEpoch, badVersion, badAvailable) != nil {
		return "", mark
	}
	var taken, waiting int64
	if len(fields) > 10 { // Older nodes leave these out.
		taken, _ = strconv.ParseInt(fields[9], 10, 64)
		waiting, _ = strconv.ParseInt(fields[10], 10, 64)
	}
	return kindMark, sale.Mark{
		ActivityID: fields[3], ItemID: fields[4], Stamp: sale.Stamp{Epoch: epoch, Version: version},
		Available: available, Taken: taken, Waiting: waiting, State: sale.State(fields[8]),
	}
}
