package snapshot

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

const maxAge = time.Minute

// fixture is a snapshot that has read the activity "drop", whose item "shoe" has one unit.
type fixture struct {
	*testing.T
	*Snapshot
	// redis carries the snapshot's calls, and others those of the rest of the cluster.
	redis  *stacktest.Interleaver
	others *gate.Gates
	drop   gate.Listing
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	url := stacktest.Start(t, stack.Redis).Process(t, stack.Redis).URL
	f := &fixture{T: t, redis: stacktest.NewInterleaver(t, url), others: gate.New(stacktest.NewInterleaver(t, url))}
	f.Snapshot = New(gate.New(f.redis), maxAge)
	f.drop = f.open("drop", 1)
	f.reindex(f.drop)
	f.sync()
	require.Equal(t, sale.StateOpen, f.stock())
	return f
}

func listing(id string, epoch int64) gate.Listing {
	shoe := sale.DefaultItem()
	shoe.ID, shoe.Price, shoe.Stock = "shoe", 100, 1
	l := gate.Listing{Code: rand.Text(), Epoch: epoch, Revision: 1}
	l.Spec.Definition = sale.Definition{ID: id, Header: sale.DefaultHeader(), Items: []sale.Item{shoe}}
	l.Spec.Currency, l.Spec.StartsAt, l.Spec.EndsAt = "CNY", time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	return l
}

// open gives a new activity its gate, and does not list it.
func (f *fixture) open(id string, epoch int64) gate.Listing {
	l, loader := listing(id, epoch), f.others.NewLoader()
	_, err := loader.Close(f.Context(), []gate.Closing{{ActivityID: id, Force: true}})
	require.NoError(f, err)
	opened, err := loader.Open(f.Context(), []gate.Opening{{Revision: gate.Revision{Spec: &l.Spec, Number: 1, Epoch: epoch}}})
	require.NoError(f, err)
	require.Len(f, opened, 1)
	return l
}

func (f *fixture) list(listings ...gate.Listing) {
	require.NoError(f, f.others.List(f.Context(), listings))
}

func (f *fixture) reindex(listings ...gate.Listing) {
	require.NoError(f, f.others.Reindex(f.Context(), func() error { return f.others.List(f.Context(), listings) }))
}

func (f *fixture) wipe() { require.NoError(f, f.redis.FlushAll(f.Context()).Err()) }
func (f *fixture) sync() { require.NoError(f, f.Sync(f.Context())) }

func (f *fixture) stock() sale.State { return f.Activity("drop").Item("shoe").OnSale(time.Now()).State }

// removeAnother makes the next Sync compare the stamps, its last call before it swaps the view.
func (f *fixture) removeAnother() {
	f.list(listing("another", 1))
	f.sync()
	require.NoError(f, f.others.Unlist(f.Context(), map[string]string{"another": gate.ListingStamp(1, 1)}))
}

var onlyClaim = sale.LiveClaim{OrderID: 1 << 60, ItemID: "shoe", ShopperID: "alice", Quantity: 1}

// takeTheUnit wins at another node, and returns the mark that it would announce.
func (f *fixture) takeTheUnit() sale.Mark {
	decision, err := f.others.Claim(f.Context(), gate.Batch{
		ActivityID: "drop", Node: "other", Sequence: 1, Deadline: time.Now().Add(time.Hour), Limits: gate.Limits{MaxBacklog: 10},
		Claims: []gate.Claim{{ItemID: "shoe", ShopperID: onlyClaim.ShopperID, Quantity: 1}}, OrderIDs: []sale.OrderID{onlyClaim.OrderID},
	})
	require.NoError(f, err)
	mark := decision.Mark("drop", "shoe")
	require.Equal(f, sale.StateAllHeld, mark.State)
	return mark
}

func TestAMarkThatArrivesDuringASwapIsKept(t *testing.T) {
	f := newFixture(t)
	f.removeAnother()
	f.drop.Revision++
	f.list(f.drop)

	f.redis.Before("hgetall", func() {
		require.EqualValues(t, 1, f.Activity("drop").Revision, "the mark must go to the old revision")
		f.Apply(f.takeTheUnit())
	})
	f.redis.Before(stacktest.Script("inspect"), func() {
		assert.EqualValues(t, 2, f.Activity("drop").Revision)
		assert.Equal(t, sale.StateAllHeld, f.stock())
	})
	f.sync()
	assert.Nil(t, f.Activity("another"))
}

func TestASlowReadDoesNotUndoAReturn(t *testing.T) {
	f := newFixture(t)
	f.Apply(f.takeTheUnit())
	f.redis.After(stacktest.Script("inspect"), func() {
		report, err := f.others.ApplyChanges(t.Context(), "drop", nil, []sale.Return{{OrderID: onlyClaim.OrderID, ItemID: "shoe", ShopperID: onlyClaim.ShopperID, Units: 1}})
		require.NoError(t, err)
		f.Learn("drop", report)
	})
	f.Missed()
	f.sync()
	assert.Equal(t, sale.StateOpen, f.stock())
}

func TestAReusedIDInheritsNoMark(t *testing.T) {
	f := newFixture(t)
	old := f.takeTheUnit()
	f.Apply(old)
	f.list(f.open("drop", 2))

	f.redis.Before(stacktest.Script("inspect"), func() {
		assert.Equal(t, sale.StateOpen, f.stock())
		f.Apply(old)
		assert.Equal(t, sale.StateOpen, f.stock(), "after a late copy of the mark")
	})
	f.sync()
}

func TestPagesOfTwoGenerationsAreNotMixed(t *testing.T) {
	f := newFixture(t)
	many := func(prefix string) (listings []gate.Listing) {
		for n := range 600 {
			listings = append(listings, listing(fmt.Sprintf("%s-%03d", prefix, n), 1))
		}
		return listings
	}
	f.list(many("lost")...)
	f.redis.After(stacktest.Script("index_read"), func() {
		f.wipe()
		f.reindex(many("restored")...)
	})
	f.sync()

	all := f.All()
	require.Len(t, all, 600)
	assert.Equal(t, "restored-000", all[0].Spec.ID)
}

func TestAWipeInMidSyncRemovesNothing(t *testing.T) {
	f := newFixture(t)
	f.removeAnother()
	f.redis.Before("hgetall", f.wipe)

	require.ErrorIs(t, f.Sync(t.Context()), gate.ErrNotOpen)
	assert.Len(t, f.All(), 2)
	require.ErrorIs(t, f.Sync(t.Context()), gate.ErrNotOpen)
	assert.Len(t, f.All(), 2, "while the index is missing")

	f.reindex(f.drop)
	f.sync()
	assert.Len(t, f.All(), 1)
}

func TestAnAnnouncementMissedDuringASyncCountsForTheNext(t *testing.T) {
	f := newFixture(t)
	f.redis.After(stacktest.Script("inspect"), func() {
		f.takeTheUnit()
		f.Missed()
	})
	f.Missed()
	f.sync()
	require.Equal(t, sale.StateOpen, f.stock())

	f.sync()
	assert.Equal(t, sale.StateAllHeld, f.stock())
}

func TestCountsThatASyncFailedToReadAreReadByTheNext(t *testing.T) {
	f := newFixture(t)
	f.takeTheUnit()
	f.drop.Revision++
	f.list(f.drop)
	ctx, cancel := context.WithCancel(t.Context())
	f.redis.Before(stacktest.Script("inspect"), cancel)
	require.ErrorIs(t, f.Sync(ctx), context.Canceled)
	require.Equal(t, sale.StateOpen, f.stock())

	f.sync()
	assert.Equal(t, sale.StateAllHeld, f.stock())
}

func TestRequestsShareOneReadAndOutlastASlowOne(t *testing.T) {
	f := newFixture(t)
	f.takeTheUnit()
	drop, afterALull := f.Activity("drop"), time.Now().Add(2*maxAge)
	held, goOn := make(chan struct{}), make(chan struct{})
	f.redis.After(stacktest.Script("inspect"), func() {
		close(held)
		<-goOn
	})
	f.Freshen(afterALull, drop)
	<-held

	var requests sync.WaitGroup
	for range 50 {
		requests.Go(func() { f.Freshen(afterALull, drop) })
	}
	requests.Wait()
	assert.Equal(t, sale.StateOpen, f.stock(), "a second read would have brought the news")

	close(goOn)
	stacktest.Eventually(t, "the read to end", func() bool { return drop.reading.Load() == nil })
	assert.Equal(t, sale.StateAllHeld, f.stock())
}
