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

// A notice is an ephemeral child of noticesPath. Child watches ignore data, so
// all its state is in its name: PUBLISHER,SERIAL,KIND and, for a mark,
// ACTIVITY,ITEM,EPOCH,VERSION,AVAILABLE,STATE.
const (
	kindMark    = "mark"
	kindCatalog = "catalog"
	// kindMissed stands for more news than fits.
	kindMissed = "missed"

	noticeLife = 2 * time.Second
	sweepEvery = 500 * time.Millisecond
	// News that follows other news this closely waits, and is merged.
	publishSpacing  = 20 * time.Millisecond
	overflowSpacing = 200 * time.Millisecond
	// These bounds keep a request, and a publisher's share of a listing, far below ZooKeeper's 1 MB.
	maxPendingMarks = 128
	maxStanding     = 512
)

// Notices tells all watchers of changes. It is a shortcut to what Redis says,
// so when there is too much to tell, it only tells them to look there.
type Notices struct {
	client    *Client
	publisher string
	wake      loop.Signal

	mu      sync.Mutex
	pending news

	// These belong to Run.
	serial   uint64
	standing []standingNotice // oldest first
}

type itemKey struct{ activityID, itemID string }

type news struct {
	marks   map[itemKey]sale.Mark
	catalog bool
	missed  bool
}

type standingNotice struct {
	name string
	at   time.Time
}

// NewNotices returns a publisher. What is announced waits for Run and for a connection.
func (c *Client) NewNotices() *Notices {
	return &Notices{client: c, publisher: rand.Text()[:12], wake: loop.NewSignal()}
}

// AnnounceMark spreads an item's availability. It never blocks. Of the marks
// waiting for one item, only the latest is sent.
func (n *Notices) AnnounceMark(mark sale.Mark) {
	n.announce(func(pending *news) {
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
func (n *Notices) AnnounceCatalog() {
	n.announce(func(pending *news) { pending.catalog = true })
}

func (n *Notices) announce(add func(*news)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	add(&n.pending)
	n.wake.Send()
}

// Run publishes until ctx ends, and deletes each notice after a few seconds.
func (n *Notices) Run(ctx context.Context) {
	n.client.keep(ctx, "notices", n.publish, func(s *session) { _ = n.sweep(s, time.Now()) })
}

func (n *Notices) publish(ctx context.Context, s *session) error {
	// A send that keeps failing never gets as far as the first tick.
	if err := n.sweep(s, time.Now().Add(-noticeLife)); err != nil {
		return err
	}
	sweeps := time.NewTicker(sweepEvery)
	defer sweeps.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-sweeps.C:
			if err := n.sweep(s, now.Add(-noticeLife)); err != nil {
				return err
			}
		case <-n.wake:
			batch := n.take()
			if err := n.send(s, batch); err != nil {
				n.putBack(batch)
				return err
			}
			if batch.missed {
				pause(ctx, overflowSpacing)
			}
			pause(ctx, publishSpacing)
		}
	}
}

func (n *Notices) take() news {
	n.mu.Lock()
	defer n.mu.Unlock()
	batch := n.pending
	n.pending = news{}
	if len(n.standing)+len(batch.marks) > maxStanding {
		batch.marks, batch.missed = nil, true
	}
	return batch
}

func (n *Notices) putBack(batch news) {
	for _, mark := range batch.marks {
		n.AnnounceMark(mark)
	}
	n.announce(func(pending *news) {
		pending.catalog = pending.catalog || batch.catalog
		pending.missed = pending.missed || batch.missed
	})
}

func (n *Notices) send(s *session, batch news) error {
	var creates []any
	add := func(content string) {
		n.serial++
		name := n.publisher + "," + strconv.FormatUint(n.serial, 10) + "," + content
		// Noted first, as a call that fails may still have taken effect.
		n.standing = append(n.standing, standingNotice{name, time.Now()})
		creates = append(creates, &zk.CreateRequest{Path: noticesPath + "/" + name, Acl: s.acl, Flags: zk.FlagEphemeral})
	}
	if batch.catalog {
		add(kindCatalog)
	}
	if batch.missed {
		add(kindMissed)
	}
	for _, mark := range batch.marks {
		if sale.CheckID("activity", mark.ActivityID) == nil && sale.CheckID("item", mark.ItemID) == nil {
			add(formatMark(mark))
		}
	}
	if len(creates) == 0 {
		return nil
	}
	_, err := s.Multi(creates...)
	return err
}

// sweep deletes the notices made before the given time.
func (n *Notices) sweep(s *session, before time.Time) error {
	old := map[string]bool{}
	for _, notice := range n.standing {
		if notice.at.Before(before) {
			old[notice.name] = true
		}
	}
	if len(old) == 0 {
		return nil
	}
	// Some went with an earlier session, and one missing znode fails a whole Multi.
	names, _, err := s.Children(noticesPath)
	if err != nil {
		return err
	}
	var deletes []any
	for _, name := range names {
		if old[name] {
			deletes = append(deletes, &zk.DeleteRequest{Path: noticesPath + "/" + name, Version: -1})
		}
	}
	if len(deletes) > 0 {
		if _, err := s.Multi(deletes...); err != nil {
			return err
		}
	}
	n.standing = n.standing[len(old):]
	return nil
}

func formatMark(mark sale.Mark) string {
	return fmt.Sprintf("%s,%s,%s,%d,%d,%d,%s", kindMark, mark.ActivityID, mark.ItemID, mark.Stamp.Epoch, mark.Stamp.Version, mark.Available, mark.State)
}

// parseNotice returns the kind "" for a name that it does not understand.
func parseNotice(name string) (kind string, mark sale.Mark) {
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
	return kindMark, sale.Mark{
		ActivityID: fields[3], ItemID: fields[4], Stamp: sale.Stamp{Epoch: epoch, Version: version},
		Available: available, State: sale.State(fields[8]),
	}
}
