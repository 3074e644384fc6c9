package zk

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/go-zookeeper/zk"

	"flashsale/internal/core/sale"
)

const (
	workerIDs = 1024
	// The stored high-water time runs ahead of the clock by more than the time between renewals.
	renewEvery     = 5 * time.Second
	highWaterAhead = 2 * renewEvery
)

// ErrNoWorkerID says that no worker id has been leased yet.
var ErrNoWorkerID = errors.New("no worker id has been leased from ZooKeeper yet")

// IDSource makes snowflake ids under a worker id that it leases exclusively.
//
// It keeps its worker id while cut off, even once the lease has lapsed. So that
// nobody else gets that id meanwhile, the one free longest is given out first. A
// wiped ensemble has forgotten who uses which: running sources then take their
// own back, and new ones draw at random, so a clash needs a 1 in 1,024 draw
// within the seconds before the running source is back.
type IDSource struct {
	client *Client
	owner  string
	worker atomic.Pointer[worker]
	// pending is the id being leased, so that a retry does not strand it; or -1.
	pending int
}

type worker struct {
	id        int
	generator *snowflake.Node
}

// clock returns the generator's own time, which unlike the wall clock never steps back.
func (w *worker) clock() time.Time {
	return time.UnixMilli(w.generator.Generate().Int64()>>(snowflake.NodeBits+snowflake.StepBits) + snowflake.Epoch)
}

// highWater is stored for each worker id that has ever been leased.
type highWater struct {
	// UntilMS is later than any id made while its owner was connected.
	UntilMS int64  `json:"until_ms"`
	Owner   string `json:"holder"`
}

// NewIDSource returns a source that is ready once Run has leased a worker id.
func (c *Client) NewIDSource() *IDSource {
	return &IDSource{client: c, owner: rand.Text(), pending: -1}
}

// Run keeps a lease until ctx ends. The lease itself lasts until the client is
// closed, as requests that are draining still need ids.
func (src *IDSource) Run(ctx context.Context) {
	src.client.keep(ctx, "worker id", func(ctx context.Context, s *session) error {
		for {
			if err := src.renew(ctx, s); err != nil || !pause(ctx, renewEvery) {
				return err
			}
		}
	}, nil)
}

// Ready reports whether Next can succeed. Once true, it stays true.
func (src *IDSource) Ready() bool { return src.worker.Load() != nil }

// Next fills into with ascending ids, all of one worker id.
func (src *IDSource) Next(into []sale.OrderID) error {
	w := src.worker.Load()
	if w == nil {
		return ErrNoWorkerID
	}
	for i := range into {
		into[i] = sale.OrderID(w.generator.Generate())
	}
	return nil
}

// renew keeps the worker id unless somebody else has had it since.
func (src *IDSource) renew(ctx context.Context, s *session) error {
	w := src.worker.Load()
	if w == nil || src.pending >= 0 {
		return src.leaseAnother(ctx, s)
	}
	held, err := src.reclaim(s, w.id)
	if err != nil {
		return err
	}
	if held {
		stored, err := s.highWater(w.id)
		if err != nil {
			return err
		}
		if stored.Owner == src.owner || stored.Owner == "" {
			return src.raiseHighWater(s, w)
		}
		s.release(leasePath(w.id))
	}
	return src.leaseAnother(ctx, s)
}

// reclaim reports whether the lease is this source's. One that an abandoned
// session of ours still holds keeps others out just as well, and is made anew at
// the first renewal after it lapses.
func (src *IDSource) reclaim(s *session, id int) (bool, error) {
	owner, _, err := s.Get(leasePath(id))
	if !errors.Is(err, zk.ErrNoNode) {
		return string(owner) == src.owner, err
	}
	_, err = s.Create(leasePath(id), []byte(src.owner), zk.FlagEphemeral, s.acl)
	if errors.Is(err, zk.ErrNodeExists) {
		return false, nil
	}
	return err == nil, err
}

func (src *IDSource) leaseAnother(ctx context.Context, s *session) error {
	for held := false; !held; {
		var err error
		if src.pending < 0 {
			if src.pending, err = s.longestFreeWorker(); err != nil {
				return err
			}
		}
		if held, err = src.reclaim(s, src.pending); err != nil {
			return err
		}
		if !held {
			src.pending = -1
		}
	}
	stored, err := s.highWater(src.pending)
	if err != nil {
		return err
	}
	generator, err := snowflake.NewNode(int64(src.pending))
	if err != nil {
		return fmt.Errorf("make the id generator: %w", err)
	}
	w := &worker{id: src.pending, generator: generator}
	if wait := time.UnixMilli(stored.UntilMS + 1).Sub(w.clock()); wait > 0 {
		src.client.log.Warn("waiting for the clock to pass the worker id's last use", "worker_id", w.id, "wait", wait)
		if !pause(ctx, wait) {
			return nil
		}
	}
	if err := src.raiseHighWater(s, w); err != nil {
		return err
	}
	src.worker.Store(w)
	src.pending = -1
	src.client.log.Info("leased a worker id", "worker_id", w.id)
	return nil
}

func (src *IDSource) raiseHighWater(s *session, w *worker) error {
	data, err := json.Marshal(highWater{UntilMS: w.clock().Add(highWaterAhead).UnixMilli(), Owner: src.owner})
	if err != nil {
		return err
	}
	if _, err = s.Set(highWaterPathOf(w.id), data, -1); errors.Is(err, zk.ErrNoNode) {
		_, err = s.Create(highWaterPathOf(w.id), data, zk.FlagPersistent, s.acl)
	}
	return err
}

// highWater returns the zero value for a worker id that was never used.
func (s *session) highWater(id int) (highWater, error) {
	var stored highWater
	data, _, err := s.Get(highWaterPathOf(id))
	if errors.Is(err, zk.ErrNoNode) {
		return stored, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return stored, fmt.Errorf("read %s: %w", highWaterPathOf(id), err)
	}
	return stored, nil
}

// longestFreeWorker returns a random id that was never used, or else the free
// one with the oldest high-water time. With an error it returns -1.
func (s *session) longestFreeWorker() (int, error) {
	leased, _, err := s.Children(leasesPath)
	if err != nil {
		return -1, err
	}
	used, _, err := s.Children(highWaterPath)
	if err != nil {
		return -1, err
	}
	free := slices.DeleteFunc(mathrand.Perm(workerIDs), func(id int) bool { return slices.Contains(leased, strconv.Itoa(id)) })
	if len(free) == 0 {
		return -1, fmt.Errorf("all %d worker ids are leased", workerIDs)
	}
	if i := slices.IndexFunc(free, func(id int) bool { return !slices.Contains(used, strconv.Itoa(id)) }); i >= 0 {
		return free[i], nil
	}
	oldest, oldestMS := -1, int64(math.MaxInt64)
	for _, id := range free {
		stored, err := s.highWater(id)
		if err != nil {
			return -1, err
		}
		if stored.UntilMS <= oldestMS {
			oldest, oldestMS = id, stored.UntilMS
		}
	}
	return oldest, nil
}

func leasePath(id int) string { return leasesPath + "/" + strconv.Itoa(id) }

func highWaterPathOf(id int) string { return highWaterPath + "/" + strconv.Itoa(id) }
