package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	busyMarkScript   = script("busy_mark")
	busyUnmarkScript = script("busy_unmark")
)

// BusyLease is how long a mark keeps an activity on the busy list at least.
const BusyLease = 8 * time.Second

// MarkBusy puts activities on the busy list. A node does so before it claims,
// because the claim script cannot reach a key outside its own gate.
func (g *Gates) MarkBusy(ctx context.Context, activityIDs ...string) error {
	return g.runOnBusy(ctx, busyMarkScript, BusyLease.Milliseconds(), activityIDs)
}

// UnmarkBusy takes activities off the list if their marks had run out by a time
// before the caller found their outboxes empty.
func (g *Gates) UnmarkBusy(ctx context.Context, before time.Time, activityIDs ...string) error {
	return g.runOnBusy(ctx, busyUnmarkScript, before.UnixMilli(), activityIDs)
}

// Busy lists the activities that may have claims in flight or an unsound gate.
func (g *Gates) Busy(ctx context.Context) ([]string, error) {
	ids, err := g.redis.ZRange(ctx, keyBusy, 0, -1).Result()
	if err != nil {
		return nil, fmt.Errorf("read the busy list: %w", err)
	}
	return ids, nil
}

func (g *Gates) runOnBusy(ctx context.Context, script *redis.Script, ms int64, activityIDs []string) error {
	if len(activityIDs) == 0 {
		return nil
	}
	args := append(make([]any, 0, 1+len(activityIDs)), ms)
	for _, id := range activityIDs {
		args = append(args, id)
	}
	if err := script.Run(ctx, g.redis, catalogKeys, args...).Err(); err != nil {
		return fmt.Errorf("write the busy list: %w", err)
	}
	return nil
}
