package node

import (
	"context"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/loop"
	"flashsale/zk"
)

const (
	beatInterval = 250 * time.Millisecond
	beatTimeout  = 1500 * time.Millisecond
	// longestSyncRest is well within the second in which an edit must take effect.
	longestSyncRest = 200 * time.Millisecond
)

// keepBeating reports to Redis. The reply drives the breaker, the clock, the
// snapshot and the barrier.
func (n *Node) keepBeating(ctx context.Context) {
	beat := loop.Loop{Name: "heartbeat", Log: n.Log, Every: beatInterval, Wake: n.beatNow, Timeout: beatTimeout}
	beat.Run(ctx, func(ctx context.Context) error {
		heartbeat := gate.Heartbeat{Member: n.Member, Barrier: *n.barrierPassed.Load()}
		heartbeat.CatalogVersion, heartbeat.Stats = new(n.snapshot.Version()), n.stats.report()
		heartbeat.Troubles = n.Health.Troubles()
		sent := time.Now()
		catalog, err := n.Gates.Beat(ctx, heartbeat)
		n.batcher.SetReachable(err == nil)
		if err != nil {
			return err
		}
		n.clock.observe(sent, time.Now(), time.UnixMilli(catalog.NowMS))
		if n.snapshot.Behind(catalog) && (n.RefreshInterval > 0 || !n.snapshot.Loaded()) {
			n.syncNow.Send()
		}
		if *n.barrierSeen.Swap(&catalog.Barrier) != catalog.Barrier {
			n.flushNow.Send()
		}
		return nil
	})

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatTimeout)
	defer cancel()
	_ = n.Gates.Leave(leaving, n.Member.ID) // Otherwise the report ages out.
}

// watch takes in ZooKeeper's announcements.
func (n *Node) watch(ctx context.Context) {
	look := func() {
		n.syncNow.Send()
		n.beatNow.Send()
	}
	n.ZooKeeper.Watch(ctx, zk.Listener{
		Mark:    n.snapshot.Apply,
		Catalog: look,
		Missed: func() {
			n.snapshot.Missed()
			look()
		},
	})
}

// keepInSync reads the index whenever asked to, and until it succeeds.
func (n *Node) keepInSync(ctx context.Context) {
	job := loop.Loop{Name: "read the catalog", Log: n.Log, Every: beatInterval, Wake: n.syncNow, Timeout: 30 * time.Second}
	onSignal(ctx, n.syncNow, job, func(ctx context.Context) error {
		began := time.Now()
		err := n.snapshot.Sync(ctx)
		// A read's cost grows with the catalog, so a stream of edits shares a few reads.
		_ = loop.Sleep(ctx, min(4*time.Since(began), longestSyncRest))
		return err
	})
}

// answerBarriers lets a rebuild know when this node's earlier wins are all in
// the ledger. The gate is closed before the barrier is raised, so no later batch
// can add to them.
func (n *Node) answerBarriers(ctx context.Context) {
	job := loop.Loop{Name: "flush for a rebuild", Log: n.Log, Every: beatInterval, Timeout: 10 * time.Second}
	onSignal(ctx, n.flushNow, job, func(ctx context.Context) error {
		raised := n.barrierSeen.Load()
		if err := n.batcher.AwaitInFlight(ctx); err != nil {
			return err
		}
		n.copies.ResendAll()
		if err := n.copies.AwaitStored(ctx); err != nil {
			return err
		}
		n.barrierPassed.Store(raised)
		n.beatNow.Send()
		return nil
	})
}

func onSignal(ctx context.Context, signal loop.Signal, job loop.Loop, round func(context.Context) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signal:
			_ = job.Until(ctx, round) // It fails only when ctx ends.
		}
	}
}
