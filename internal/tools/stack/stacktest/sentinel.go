package stacktest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

const groupName = "sale"

// SentinelGroup is two Redis servers, redis-1 and redis-2, and the three
// Sentinels that keep one of them the primary. Its processes have no stack.json,
// so wait for them with WaitStable.
type SentinelGroup struct {
	Processes
	// URL is the services' --redis-url.
	URL string

	servers, sentinels []servers.Redis
}

// StartSentinelGroup runs a group until the test ends.
func StartSentinelGroup(t testing.TB) *SentinelGroup {
	t.Helper()
	running, err := supervisor.Open(t.TempDir(), io.Discard)
	require.NoError(t, err)
	t.Cleanup(running.Close)
	g := &SentinelGroup{Processes: Processes{Folder: running.Folder()}}
	password := rand.Text()
	start := func(r servers.Redis) servers.Redis {
		r.Port, r.Password = stack.FreePort(), password
		spec, err := r.Spec(servers.Host{Folder: g.Folder, Prefix: Prefix()})
		require.NoError(t, err)
		require.NoError(t, running.Start(t.Context(), spec))
		return r
	}

	for n := 1; n <= 2; n++ {
		g.servers = append(g.servers, start(servers.Redis{Name: fmt.Sprint("redis-", n),
			Extra: []string{"masterauth " + password, "repl-diskless-sync-delay 0"}}))
	}
	require.NoError(t, follow(t.Context(), g.servers[1], g.servers[0]))
	WaitFor(t, "the replica to sync", func(ctx context.Context) error { return synced(ctx, g.servers[1]) })
	var addrs []string
	for n := 1; n <= 3; n++ {
		g.sentinels = append(g.sentinels, start(servers.Redis{Name: fmt.Sprint("sentinel-", n), Sentinel: true, Extra: []string{
			fmt.Sprintf("sentinel monitor %s 127.0.0.1 %d 2", groupName, g.servers[0].Port),
			fmt.Sprintf("sentinel auth-pass %s %s", groupName, password),
			fmt.Sprintf("sentinel down-after-milliseconds %s 1000", groupName),
			fmt.Sprintf("sentinel failover-timeout %s 2000", groupName),
		}}))
		addrs = append(addrs, servers.Addr(g.sentinels[n-1].Port))
	}
	g.URL = fmt.Sprintf("redis+sentinel://:%s@%s/%s?sentinel_password=%[1]s", password, strings.Join(addrs, ","), groupName)
	g.WaitStable(t)
	return g
}

// Primary returns the name of the server that the Sentinels agree on.
func (g *SentinelGroup) Primary(t testing.TB) string {
	t.Helper()
	return g.WaitPrimaryOtherThan(t, "")
}

// WaitPrimaryOtherThan waits for a failover, and returns the new primary's name.
func (g *SentinelGroup) WaitPrimaryOtherThan(t testing.TB, old string) (name string) {
	t.Helper()
	WaitFor(t, "the Sentinels to name a primary", func(ctx context.Context) error {
		primary, _, err := g.roles(ctx)
		if name = primary.Name; err == nil && name == old {
			return errors.New("it is still " + old)
		}
		return err
	})
	return name
}

// WaitStable waits until the group could fail over. A restarted server comes
// back as a primary; this demotes it, which the Sentinels would do 8 s later.
func (g *SentinelGroup) WaitStable(t testing.TB) {
	t.Helper()
	WaitFor(t, "the Sentinel group to be stable", func(ctx context.Context) error {
		primary, replica, err := g.roles(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(follow(ctx, replica, primary), synced(ctx, replica)); err != nil {
			return err
		}
		for _, sentinel := range g.sentinels {
			if err := knowsGroup(ctx, sentinel); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *SentinelGroup) roles(ctx context.Context) (primary, replica servers.Redis, err error) {
	votes := map[string]int{}
	for _, sentinel := range g.sentinels {
		client := redis.NewSentinelClient(redisOptions(sentinel))
		if addr, err := client.GetMasterAddrByName(ctx, groupName).Result(); err == nil {
			votes[net.JoinHostPort(addr[0], addr[1])]++
		}
		_ = client.Close()
	}
	for n, server := range g.servers {
		if votes[servers.Addr(server.Port)] >= 2 {
			return server, g.servers[1-n], nil
		}
	}
	return primary, replica, fmt.Errorf("no primary has a majority: %v", votes)
}

func redisOptions(r servers.Redis) *redis.Options {
	return &redis.Options{Addr: servers.Addr(r.Port), Password: r.Password, Protocol: 2, MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true}
}

func follow(ctx context.Context, replica, primary servers.Redis) error {
	client := redis.NewClient(redisOptions(replica))
	defer func() { _ = client.Close() }()
	return client.Do(ctx, "REPLICAOF", "127.0.0.1", primary.Port).Err()
}

func synced(ctx context.Context, replica servers.Redis) error {
	client := redis.NewClient(redisOptions(replica))
	defer func() { _ = client.Close() }()
	info, err := client.Info(ctx, "replication").Result()
	if err == nil && !strings.Contains(info, "master_link_status:up") {
		return errors.New(replica.Name + " has not synced")
	}
	return err
}

// knowsGroup returns nil if the Sentinel sees its peers and a replica to promote.
func knowsGroup(ctx context.Context, sentinel servers.Redis) error {
	client := redis.NewSentinelClient(redisOptions(sentinel))
	defer func() { _ = client.Close() }()
	primary, err := client.Master(ctx, groupName).Result()
	if err != nil {
		return err
	}
	replicas, err := client.Replicas(ctx, groupName).Result()
	if err != nil {
		return err
	}
	if primary["flags"] != "master" || primary["num-other-sentinels"] != "2" || len(replicas) != 1 || replicas[0]["flags"] != "slave" {
		return fmt.Errorf("%s sees the primary %v and the replicas %v", sentinel.Name, primary, replicas)
	}
	return nil
}
