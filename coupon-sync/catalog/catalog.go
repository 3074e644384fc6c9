// Package catalog keeps Redis in step with the activities in SQL. Every change
// is recorded in SQL first. The request that made it then applies it, and the
// keeper finishes whatever a crash or an outage left.
package catalog

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/zk"
)

// chunkSize is how many activities share a transaction and a pipeline.
const chunkSize = 250

// ErrUnknown says that there is no such activity.
var ErrUnknown = sale.Errorf(sale.CodeNotFound, "no such activity")

// Config is what a catalog works with.
type Config struct {
	Ledger    *ledger.Ledger
	Gates     *gate.Gates
	Publisher *queue.Publisher
	ZooKeeper *zk.Client
	Announcer *zk.Announcer
	// Beacon is nil if draws use none.
	Beacon *beacon.Relay
	// Rebuilt hears how many gates were loaded again.
	Rebuilt func(gates int)
	Log     *slog.Logger
}

// Catalog is safe for concurrent use, also by several processes.
type Catalog struct {
	Config
	wakeKeeper loop.Signal
	// inHand holds the ids of the activities that a request is making its first
	// try at. The keeper would only race it.
	inHand sync.Map
}

// New returns a catalog.
func New(config Config) *Catalog { return &Catalog{Config: config, wakeKeeper: loop.NewSignal()} }

// Get returns one activity, or ErrUnknown.
func (c *Catalog) Get(ctx context.Context, id string) (*ledger.Activity, error) {
	found, err := c.Find(ctx, []string{id})
	if err == nil && found[id] == nil {
		err = ErrUnknown
	}
	return found[id], err
}

// Find returns those of the activities that exist.
func (c *Catalog) Find(ctx context.Context, ids []string) (map[string]*ledger.Activity, error) {
	found, err := c.Rows(ctx, ids)
	maps.DeleteFunc(found, func(_ string, a *ledger.Activity) bool { return a.Spec.Deleted })
	return found, err
}

// Rows is Find with the activities that are being deleted.
func (c *Catalog) Rows(ctx context.Context, ids []string) (map[string]*ledger.Activity, error) {
	found := make(map[string]*ledger.Activity, len(ids))
	for chunk := range slices.Chunk(ids, chunkSize) {
		activities, err := c.Ledger.Activities(ctx, chunk...)
		if err != nil {
			return nil, err
		}
		for _, a := range activities {
			found[a.ID] = a
		}
	}
	return found, nil
}

func idsOf(activities []*ledger.Activity) []string {
	ids := make([]string, len(activities))
	for n, a := range activities {
		ids[n] = a.ID
	}
	return ids
}
