package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/core/sale"
)

var (
	heartbeatScript      = script("heartbeat")
	readHeartbeatsScript = script("read_heartbeats")
)

// heartbeatLife is how long a node counts as present after its last beat.
const heartbeatLife = 2 * time.Second

// Catalog says where the index stands.
type Catalog struct {
	NowMS int64 `json:"now"`
	// Generation is empty while the index is missing or incomplete.
	Generation string `json:"generation"`
	Version    int64  `json:"version"`
	// Barrier changes when a rebuild wants the nodes' copies.
	Barrier string `json:"barrier"`
}

// Heartbeat is a node's report on itself.
type Heartbeat struct {
	sale.Member
	// Barrier is the last one after which the node saw all its copies stored.
	Barrier string `json:"barrier"`
}

// Catalog reads where the index stands.
func (g *Gates) Catalog(ctx context.Context) (Catalog, error) { return g.beat(ctx, "", nil) }

// Beat records a node's report.
func (g *Gates) Beat(ctx context.Context, heartbeat Heartbeat) (Catalog, error) {
	report, err := json.Marshal(heartbeat)
	if err != nil {
		return Catalog{}, fmt.Errorf("encode heartbeat: %w", err)
	}
	return g.beat(ctx, heartbeat.ID, report)
}

// Leave withdraws a node's report.
func (g *Gates) Leave(ctx context.Context, memberID string) error {
	_, err := g.beat(ctx, memberID, nil)
	return err
}

func (g *Gates) beat(ctx context.Context, memberID string, report []byte) (Catalog, error) {
	catalog, err := decodeReply[Catalog](heartbeatScript.Run(ctx, g.redis, catalogKeys, memberID, report))
	if err != nil {
		return catalog, fmt.Errorf("read the catalog in Redis: %w", err)
	}
	return catalog, nil
}

// Heartbeats returns the reports of the nodes that are present, by member id.
func (g *Gates) Heartbeats(ctx context.Context) (map[string]Heartbeat, error) {
	reports, err := readHeartbeatsScript.Run(ctx, g.redis, catalogKeys, heartbeatLife.Milliseconds()).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("read heartbeats: %w", err)
	}
	heartbeats := make(map[string]Heartbeat, len(reports))
	for _, report := range reports {
		var heartbeat Heartbeat
		if err := json.Unmarshal([]byte(report), &heartbeat); err != nil {
			return nil, fmt.Errorf("read heartbeats: %w", err)
		}
		heartbeats[heartbeat.ID] = heartbeat
	}
	return heartbeats, nil
}

// RaiseBarrier asks every node to get its copies stored and say so.
func (g *Gates) RaiseBarrier(ctx context.Context) error {
	return g.redis.Set(ctx, keyBarrier, rand.Text(), 0).Err()
}

// NotePoll keeps the last poll's result where every coupon-sync can read it.
func (g *Gates) NotePoll(ctx context.Context, poll sale.Poll) error {
	encoded, err := json.Marshal(poll)
	if err != nil {
		return fmt.Errorf("encode poll: %w", err)
	}
	return g.redis.Set(ctx, keyPoll, encoded, time.Hour).Err()
}

// LastPoll returns the result that NotePoll kept, or nil.
func (g *Gates) LastPoll(ctx context.Context) (*sale.Poll, error) {
	poll, err := decodeReply[*sale.Poll](g.redis.Do(ctx, "GET", keyPoll))
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return poll, err
}
