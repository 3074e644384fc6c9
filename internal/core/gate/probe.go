package gate

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/connect"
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
	return connect.EachPrimary(ctx, cluster, func(shard *redis.Client) error { return mayWriteScript.Run(ctx, shard, nil).Err() })
}

// withoutScriptLine drops the digest and the line that Redis adds to a script's error.
func withoutScriptLine(err error) error {
	if said, _, found := strings.Cut(err.Error(), " script: "); found {
		return errors.New(said)
	}
	return err
}
