//go:build topology

package topology

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

func TestSentinelGroupLosesItsPrimary(t *testing.T) {
	group := stacktest.StartSentinelGroup(t)
	c := harness.Start(t, harness.Options{Flags: []string{"--external", "redis"}, Env: []string{"FLASHSALE_REDIS_URL=" + group.URL}})
	crowd := startCrowd(t, c, newSale(t))

	// The second failover returns to a server that missed a part of the sale.
	for range 2 {
		lost := group.Primary(t)
		group.Down(t, lost, syscall.SIGKILL)
		group.WaitPrimaryOtherThan(t, lost)
		crowd.requireSelling(t)
		group.Release(t, lost)
		group.WaitStable(t)
	}
	group.Down(t, "sentinel-1", syscall.SIGKILL)
	crowd.finish(t)
}

func TestRedisClusterLosesPrimaries(t *testing.T) {
	cluster := startRedisCluster(t)
	c := harness.Start(t, harness.Options{
		Flags: []string{"--external", "redis", "--redis-wait-replicas", "1"},
		Env:   []string{"FLASHSALE_REDIS_URL=" + cluster.url},
	})
	sales := make([]sale.Definition, shards)
	for shard := range sales {
		for sales[shard].ID == "" || cluster.shardOf(t, sales[shard].ID) != shard {
			sales[shard] = newSale(t)
		}
	}
	crowd := startCrowd(t, c, sales...)

	// One holds the catalog and a gate, the other only a gate.
	catalog := cluster.shardOf(t, ".catalog")
	for _, shard := range []int{catalog, (catalog + 1) % shards} {
		cluster.Down(t, cluster.members[shard].Name, syscall.SIGKILL)
		crowd.requireSelling(t)
	}
	c.Open(t, newSale(t))
	crowd.finish(t)
}

const (
	shards = 3
	// With two replicas, a promoted one still has a replica to wait for.
	membersAShard = 3
	slotsAShard   = 16384/shards + 1
)

type redisCluster struct {
	*stacktest.Group
	url string
	// members has the first primary of each shard, then the replicas.
	members []servers.Redis
	clients []*redis.Client
}

func startRedisCluster(t *testing.T) *redisCluster {
	t.Helper()
	ctx, password := t.Context(), rand.Text()
	rc := &redisCluster{Group: stacktest.NewGroup(t)}
	var addrs []string
	for n := range shards * membersAShard {
		port, busPort := stack.FreePort(), stack.FreePort()
		member := servers.Redis{Name: fmt.Sprint("redis-", n+1), Port: port, Password: password, Extra: []string{
			"cluster-enabled yes", fmt.Sprint("cluster-port ", busPort), "cluster-node-timeout 3000",
			"cluster-require-full-coverage no", "cluster-allow-replica-migration no",
			"masterauth " + password, "repl-diskless-sync-delay 0",
		}}
		rc.Start(t, member)
		client := redis.NewClient(&redis.Options{Addr: servers.Addr(port), Password: password, Protocol: 2})
		t.Cleanup(func() { _ = client.Close() })
		if n < shards {
			require.NoError(t, client.ClusterAddSlotsRange(ctx, n*slotsAShard, min((n+1)*slotsAShard, 16384)-1).Err())
		}
		for _, earlier := range rc.clients {
			require.NoError(t, earlier.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", port, busPort).Err())
		}
		rc.members, rc.clients, addrs = append(rc.members, member), append(rc.clients, client), append(addrs, servers.Addr(port))
	}
	for n := shards; n < len(rc.clients); n++ {
		primary, err := rc.clients[n%shards].ClusterMyID(ctx).Result()
		require.NoError(t, err)
		harness.WaitFor(t, "a replica to know its primary", func(ctx context.Context) error {
			return rc.clients[n].ClusterReplicate(ctx, primary).Err()
		})
	}
	for n, client := range rc.clients {
		harness.WaitFor(t, "the cluster to form", func(ctx context.Context) error {
			view := client.ClusterInfo(ctx).Val() + client.ClusterNodes(ctx).Val() + client.Info(ctx, "replication").Val()
			if !strings.Contains(view, "cluster_state:ok") || strings.Count(view, "slave ") != len(rc.clients)-shards ||
				n < shards && strings.Count(view, "state=online") != membersAShard-1 {
				return fmt.Errorf("%s sees %s", rc.members[n].Name, view)
			}
			return nil
		})
	}
	rc.url = "redis+cluster://:" + password + "@" + strings.Join(addrs, ",")
	return rc
}

func (rc *redisCluster) shardOf(t *testing.T, hashTag string) int {
	t.Helper()
	slot, err := rc.clients[0].ClusterKeySlot(t.Context(), hashTag).Result()
	require.NoError(t, err)
	return int(slot) / slotsAShard
}
