package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"flashsale/internal/loop"
)

const (
	keeperInterval = 250 * time.Millisecond
	// gatesPerSweep idle gates are looked at each second. Busy ones are looked at
	// in every round, and a claim makes a gate busy.
	gatesPerSweep = 100
	loadTimeout   = 10 * time.Minute
	// gatesPerLoad share one wait for the queue, and maxLoads such groups run at once.
	gatesPerLoad = 1000
	maxLoads     = 4
)

// Keeper finishes unsynced changes, rebuilds the gates and the index when Redis
// has lost them, and archives. Two keepers at once waste work, but do no harm.
type Keeper struct {
	*Catalog
	// Leading says whether this process should do the work.
	Leading      func() bool
	ArchiveAfter time.Duration

	sweptThrough string
	loads        sync.WaitGroup
	mu           sync.Mutex // Guards loading and groups.
	loading      map[string]bool
	groups       int
}

// Run works until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	k.loading = map[string]bool{}
	defer k.loads.Wait()
	job := func(name string, every time.Duration, wake loop.Signal, round func(context.Context) error) loop.Job {
		return loop.Loop{Name: name, Log: k.Log, Every: every, Wake: wake, Timeout: 30 * time.Second}.Job(func(ctx context.Context) error {
			if !k.Leading() {
				return nil
			}
			return round(ctx)
		})
	}
	// A load outlives the round that starts it, so it gets the keeper's context.
	startLoads := func(find func(context.Context) (unloaded, error)) func(context.Context) error {
		return func(round context.Context) error {
			todo, err := find(round)
			k.startLoad(ctx, todo.fresh)
			k.startLoad(ctx, todo.lost)
			return err
		}
	}
	loop.All(ctx,
		job("finish edits", keeperInterval, k.wakeKeeper, startLoads(k.syncAll)),
		job("check busy gates", keeperInterval, nil, startLoads(k.checkBusy)),
		job("check idle gates", time.Second, nil, startLoads(k.sweep)),
		job("restore the index", keeperInterval, nil, k.restoreIndex),
		job("finish blocks", keeperInterval, nil, k.SyncBlocks),
		job("check the index", 30*time.Second, nil, k.checkIndex),
		job("archive", time.Second, nil, k.archive),
		k.draw,
	)
}

func (k *Keeper) startLoad(ctx context.Context, ids []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for group := range slices.Chunk(slices.DeleteFunc(ids, func(id string) bool { return k.loading[id] }), gatesPerLoad) {
		if k.groups == maxLoads {
			return
		}
		k.groups++
		for _, id := range group {
			k.loading[id] = true
		}
		k.loads.Go(func() { k.loadGroup(ctx, group) })
	}
}

func (k *Keeper) loadGroup(ctx context.Context, group []string) {
	loading, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	if err := k.load(loading, group); err != nil && ctx.Err() == nil {
		k.Log.Warn("gates could not be loaded, and will be tried again", "count", len(group), "first", group[0], "error", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.groups--
	for _, id := range group {
		delete(k.loading, id)
	}
}

func (u *unloaded) merge(more unloaded) {
	u.fresh, u.lost = append(u.fresh, more.fresh...), append(u.lost, more.lost...)
}

func (k *Keeper) syncAll(ctx context.Context) (todo unloaded, err error) {
	ids, err := k.Ledger.UnsyncedIDs(ctx)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, inHand := k.inHand.Load(id)
		return inHand
	})
	for chunk := range slices.Chunk(ids, chunkSize) {
		more, failure := k.sync(ctx, chunk)
		todo.merge(more)
		err = errors.Join(err, failure)
	}
	return todo, err
}
