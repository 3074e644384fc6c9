package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

var (
	probeScript = script("probe")
	// mayWriteScript needs no key, so any shard can run it. Its first line declares
	// that it may write, which Redis refuses whenever it would refuse a write.
	mayWriteScript = redis.NewScript("#!lua\nreturn 1")
)

// Probe returns what Redis, or any shard of a cluster, says to a write.
func (g *Gates) Probe(ctx context.Context) error {
	if err := probeScript.Run(ctx, g.redis, catalogKeys).Err(); err != nil {
		return withoutScriptLine(err)
	}
	cluster, ok := g.redis.(*redis.ClusterClient)
	if !ok {
		return nil
	}
	return cluster.ForEachMaster(ctx, func(ctx context.Context, shard *redis.Client) error {
		if err := mayWriteScript.Run(ctx, shard, nil).Err(); err != nil {
			return fmt.Errorf("shard %s: %w", shard.Options().Addr, err)
		}
		return nil
	})
}

// withoutScriptLine drops the digest and the line that Redis adds to a script's error.
func withoutScriptLine(err error) error {
	if said, _, found := strings.Cut(err.Error(), " script: "); found {
		return errors.New(said)
	}
	return err
}
