package chaos

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/connect"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/internal/tools/stack/supervisor"
)

const (
	firstNode    = "node-1"
	orderService = sale.RoleOrderService
)

var (
	nodeNames       = []string{firstNode, "node-2"}
	couponSyncNames = []string{sale.RoleCouponSync, "coupon-sync-2"}
	serviceNames    = slices.Concat(nodeNames, couponSyncNames, []string{orderService})
	serverNames     = []string{stack.Redis, stack.RabbitMQ, stack.ZooKeeper, stack.MySQL}
)

// layout is all that tells rigs apart. Trials with equal ones can share a rig.
type layout struct {
	answerAfter string
	// The one Redis can be replaced by a Sentinel group, or by a pair behind one address.
	sentinels, managedRedis bool
	// standby adds a second order-service.
	standby bool
}

func (l layout) services() []string {
	if l.standby {
		return append(slices.Clone(serviceNames), standby)
	}
	return serviceNames
}

// rig is a cluster in which every service reaches every server over a link of its own.
type rig struct {
	*harness.Cluster
	layout layout
	// links are by SERVICE/SERVER.
	links map[string]*link.Link
	// sentinels or managed, if set, stand in for the one Redis, at redisURL and with no links before them.
	sentinels *stacktest.SentinelGroup
	managed   *managedRedis
	redisURL  string

	admin *client.Client
	db    *sql.DB
	redis redis.UniversalClient
}

// startRig runs a cluster of that binary until the test ends. If the test
// fails, the folder stays, for its logs.
func startRig(t *testing.T, binary string, wanted layout) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "flashsale-chaos-")
	require.NoError(t, err)
	r := &rig{Cluster: &harness.Cluster{Dir: dir}, layout: wanted, links: map[string]*link.Link{}}
	r.Folder = supervisor.Folder(dir)
	t.Cleanup(func() {
		if t.Failed() {
			_ = os.RemoveAll(r.Folder.Path("data"))
			t.Log("the cluster's logs are in", r.Folder.Path("logs"))
			return
		}
		require.NoError(t, os.RemoveAll(dir))
	})
	config := stack.Config{
		Dir: dir, Binary: binary, Prefix: stacktest.Prefix(), Via: map[string]string{},
		Node: stack.Service{Count: len(nodeNames), Env: []string{"FLASHSALE_ANSWER_AFTER=" + wanted.answerAfter}},
		// Finished runs are archived, or each restart of Redis would rebuild them all.
		CouponSync:   stack.Service{Count: len(couponSyncNames), Env: []string{"FLASHSALE_ARCHIVE_AFTER=1s"}},
		OrderService: stack.Service{Count: 1},
	}
	if wanted.sentinels {
		r.sentinels = stacktest.StartSentinelGroup(t)
		r.redisURL = r.sentinels.URL
	} else if wanted.managedRedis {
		r.managed = startManagedRedis(t)
		r.redisURL = r.managed.url
	}
	if wanted.standby {
		config.OrderService.Count++
	}
	if r.redisURL != "" {
		config.External = []string{stack.Redis}
		for _, role := range []*stack.Service{&config.Node, &config.CouponSync, &config.OrderService} {
			role.Env = append(role.Env, "FLASHSALE_REDIS_URL="+r.redisURL)
		}
	}
	for _, server := range serverNames {
		if slices.Contains(config.External, server) {
			continue
		}
		addr, err := stack.Address(dir, server)
		require.NoError(t, err)
		for _, service := range wanted.services() {
			route := service + "/" + server
			r.links[route] = link.New(t, addr)
			config.Via[route] = r.links[route].Addr
		}
	}

	running, err := stack.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		running.Close()
		for _, name := range wanted.services() {
			log := r.Log(t, name)
			require.NotContains(t, log, "WARNING: DATA RACE", name)
			require.NotContains(t, log, "\npanic: ", name)
		}
	})
	require.NoError(t, running.Publish())
	r.URL, r.Secrets = running.Info().URL, running.Info().Secrets
	r.connect(t)
	return r
}

func (r *rig) connect(t *testing.T) {
	t.Helper()
	var err error
	r.admin, err = client.New(r.URL, r.AdminToken)
	require.NoError(t, err)
	r.db = r.SQL(t)
	if r.redisURL == "" {
		r.redis = r.Redis(t)
		return
	}
	r.redis, err = connect.Redis(r.redisURL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.redis.Close() })
}

// linksTo returns every service's link to the server.
func (r *rig) linksTo(server string) (links []*link.Link) {
	for route, l := range r.links {
		if strings.HasSuffix(route, "/"+server) {
			links = append(links, l)
		}
	}
	return links
}

// adminOf reaches one coupon-sync, past nginx.
func (r *rig) adminOf(t *testing.T, name string) *client.Client {
	t.Helper()
	admin, err := client.New(r.At(t, name), r.AdminToken)
	require.NoError(t, err)
	return admin
}

// waitWhole waits until no trace of an earlier fault is left, and returns the leader.
func (r *rig) waitWhole(t *testing.T) (leader string) {
	t.Helper()
	if r.sentinels != nil {
		r.sentinels.WaitStable(t)
	}
	r.WaitReady(t, r.layout.services()...)
	if r.layout.answerAfter == afterBroker {
		for _, node := range r.Nodes(t) {
			r.AwaitMetric(t, node, "flashsale_win_copies", 3)
		}
	}
	stacktest.WaitFor(t, "every service to join, under one leader", func(ctx context.Context) error {
		cluster, err := r.admin.Cluster(ctx)
		if err != nil {
			return err
		}
		if cluster.Leader == nil || len(cluster.Members) < len(r.layout.services()) {
			return errors.New("the cluster view lacks a member or a leader")
		}
		leader = *cluster.Leader
		return nil
	})
	return leader
}

// hold lets the sale run on for a while. This is the run's schedule, not a wait for a condition.
func hold(t *testing.T, length time.Duration) {
	t.Helper()
	require.True(t, pause(t.Context(), length))
}
