package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"flashsale/internal/core/sale"
)

// The shards of the blocked shoppers are entries of the index, beside the
// listings. So nodes copy them, and get them back after a loss, in the same way.
const (
	// The dot keeps their names apart from every activity id.
	blockShardPrefix = ".blocks/"
	// blockShardTag starts their text, where a listing has a brace.
	blockShardTag = "blocks "
)

// ListBlocks puts a shard into the index, unless that has a later version.
func (g *Gates) ListBlocks(ctx context.Context, shard sale.BlockShard) error {
	encoded, _ := json.Marshal(shard) // Strings and numbers always encode.
	return g.publish(ctx, []any{blockShardPrefix + strconv.Itoa(shard.Number), fmt.Sprintf("%019d", shard.Version), blockShardTag + string(encoded)})
}

// BlockVersions returns the version of each shard in the index, and 0 for one that it lacks.
func (g *Gates) BlockVersions(ctx context.Context) (versions [sale.BlockShards]int64, err error) {
	names := make([]string, len(versions))
	for n := range names {
		names[n] = blockShardPrefix + strconv.Itoa(n)
	}
	stamps, err := g.redis.HMGet(ctx, keyStamps, names...).Result()
	if err != nil {
		return versions, fmt.Errorf("read the blocks' versions: %w", err)
	}
	for n, stamp := range stamps {
		if text, listed := stamp.(string); listed {
			versions[n], _ = strconv.ParseInt(text, 10, 64)
		}
	}
	return versions, nil
}
