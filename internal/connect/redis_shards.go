package connect

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// sampleKeys are enough to meet every shard of a cluster of fifty.
const sampleKeys = 1024

// EachPrimary visits the primaries to which a cluster's client sends keys, until one fails.
// ForEachMaster would also visit a dead primary whose replica has long taken over.
func EachPrimary(ctx context.Context, cluster *redis.ClusterClient, visit func(*redis.Client) error) error {
	visited := map[*redis.Client]bool{}
	for key := range sampleKeys {
		primary, err := cluster.MasterForKey(ctx, strconv.Itoa(key))
		if err == nil && !visited[primary] {
			visited[primary] = true
			if err = visit(primary); err != nil {
				err = fmt.Errorf("shard %s: %w", primary.Options().Addr, err)
			}
		}
		if err != nil {
			cluster.ReloadState(ctx) // The shard may have failed over.
			return err
		}
	}
	return nil
}
