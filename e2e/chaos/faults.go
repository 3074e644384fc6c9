package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

// windUp is how long claims pile up in the place that a fault is about to hit.
// At the run's modest rate, a fault would otherwise seldom catch one there.
const windUp = 200 * time.Millisecond

const deposedLeader = "wake-deposed-leader"

// fault is one way to break the cluster.
type fault struct {
	name string
	// target is the role or server that it hits.
	target string
	// strike starts the fault. Its mend ends it, and returns as soon as the target answers again.
	strike func(*scene) (mend func())
	// silent faults are noticed only by a timeout, so some seeds make them outlast every one.
	silent bool
	// onLinks faults leave their target's process alone.
	onLinks bool
	// losesRedisData pairs it with every other fault.
	losesRedisData bool
	// needs, if set, changes the rig that it runs on.
	needs func(*layout)
}

// scene is what a fault acts on.
type scene struct {
	*rig
	t          *testing.T
	random     *rand.Rand
	activityID string
	leader     string
	// alone says that the trial has just one fault.
	alone    bool
	workload *workload
}

// process picks the victim among the processes of a role.
func (s *scene) process(target string) string {
	switch target {
	case sale.RoleNode:
		return firstNode
	case sale.RoleCouponSync:
		return s.leader
	default:
		return target
	}
}

// allFaults lists the faults.
func allFaults() (faults []fault) {
	processes := slices.Concat([]string{stack.Nginx, sale.RoleNode, sale.RoleCouponSync, orderService}, serverNames)
	for _, target := range processes {
		faults = append(faults, fault{name: "kill-" + target, target: target, strike: kill(target)})
	}
	for _, target := range processes {
		faults = append(faults, fault{name: "stop-" + target, target: target, strike: stop(target), silent: true})
	}
	for _, server := range serverNames {
		faults = append(faults,
			fault{name: "cut-" + server, target: server, strike: cut(server), onLinks: true, silent: true},
			fault{name: "delay-" + server, target: server, strike: delay(server), onLinks: true},
			fault{name: "lose-replies-" + server, target: server, strike: loseReplies(server), onLinks: true})
	}
	return append(append(faults, refusingFaults()...),
		fault{name: "flush-redis", target: stack.Redis, strike: flushRedis, losesRedisData: true},
		fault{name: "wipe-redis", target: stack.Redis, strike: wipeRedis, losesRedisData: true},
		fault{name: "restore-old-redis-dump", target: stack.Redis, strike: restoreOldDump, losesRedisData: true},
		fault{name: "fail-over-redis", target: stack.Redis, strike: failOver, losesRedisData: true, needs: func(l *layout) { l.sentinels = true }},
		fault{name: "wipe-rabbitmq", target: stack.RabbitMQ, strike: wipeBroker},
		fault{name: "cut-one-node-from-rabbitmq", target: sale.RoleNode, strike: cutOneNode, onLinks: true, silent: true},
		fault{name: "alarm-rabbitmq", target: stack.RabbitMQ, strike: raiseAlarm},
		fault{name: deposedLeader, target: sale.RoleCouponSync, strike: deposeLeader},
		fault{name: "kill-host", target: wholeHost, strike: killHost()},
		fault{name: "kill-host-and-wipe-redis", target: wholeHost, strike: killHost(stack.Redis), losesRedisData: true})
}

func all(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

func (s *scene) onLinksTo(server string, spoil func(*link.Link) func()) (mend func()) {
	var mends []func()
	for _, l := range s.linksTo(server) {
		mends = append(mends, spoil(l))
	}
	return all(mends...)
}

// down kills a process and keeps it down. The mend waits only for its port, so
// that the time a service takes to get ready counts against it.
func (s *scene) down(name string) (mend func()) {
	s.Down(s.t, name, syscall.SIGKILL)
	return func() {
		s.Release(s.t, name)
		if !slices.Contains(serviceNames, name) {
			s.awaitServers(name)
			return
		}
		health := s.At(s.t, name) + "/healthz"
		stacktest.WaitFor(s.t, name+" to listen", func(ctx context.Context) error { return servers.ProbeHTTP(ctx, health, http.StatusOK) })
	}
}

func (s *scene) awaitServers(names ...string) {
	defer s.workload.lull()()
	s.WaitReady(s.t, names...)
}

func kill(target string) func(*scene) func() {
	return func(s *scene) func() {
		// The node dies with wins that it has not got out, the broker and the
		// consumer with messages that are not stored.
		switch target {
		case sale.RoleNode:
			defer s.dropBrokerTraffic(firstNode, link.Requests)()
		case stack.RabbitMQ, orderService:
			defer s.dropBrokerTraffic(orderService, link.Replies)()
		}
		return s.down(s.process(target))
	}
}

func (s *scene) dropBrokerTraffic(service string, way link.Way) (mend func()) {
	defer hold(s.t, windUp)
	return s.links[service+"/"+stack.RabbitMQ].Drop(s.t, way)
}

func stop(target string) func(*scene) func() {
	return func(s *scene) func() {
		if target == sale.RoleNode { // It wakes with wins that it has not got out.
			defer s.dropBrokerTraffic(firstNode, link.Requests)()
		}
		name := s.process(target)
		s.Freeze(s.t, name)
		return func() { s.Thaw(s.t, name) }
	}
}

// cut either refuses connections or swallows their traffic.
func cut(server string) func(*scene) func() {
	return func(s *scene) func() {
		refuse := s.random.IntN(2) == 0
		return s.onLinksTo(server, func(l *link.Link) func() {
			if refuse {
				return l.Cut(s.t)
			}
			return all(l.Drop(s.t, link.Requests), l.Drop(s.t, link.Replies))
		})
	}
}

// cutOneNode leaves a node with wins that it cannot get out, while a rebuild's own messages pass.
func cutOneNode(s *scene) func() {
	defer hold(s.t, windUp)
	return s.links[firstNode+"/"+stack.RabbitMQ].Cut(s.t)
}

func delay(server string) func(*scene) func() {
	return func(s *scene) func() {
		way := []link.Way{link.Requests, link.Replies}[s.random.IntN(2)]
		by := between(s.random, 100*time.Millisecond, 1500*time.Millisecond)
		defer hold(s.t, by)
		return s.onLinksTo(server, func(l *link.Link) func() { return l.Delay(s.t, way, by) })
	}
}

// loseReplies lets requests take effect, drops their replies and breaks the
// connections, several times over. Clients then send again what already happened.
func loseReplies(server string) func(*scene) func() {
	return func(s *scene) func() {
		for range 6 {
			mend := s.onLinksTo(server, func(l *link.Link) func() { return l.Drop(s.t, link.Replies) })
			hold(s.t, between(s.random, 40*time.Millisecond, 120*time.Millisecond))
			mend()
			hold(s.t, between(s.random, 60*time.Millisecond, 160*time.Millisecond))
		}
		return func() {}
	}
}

// slowBroker keeps wins on their way to the ledger, where a rebuild must wait for them.
func (s *scene) slowBroker() (mend func()) {
	defer hold(s.t, windUp)
	return s.onLinksTo(stack.RabbitMQ, func(l *link.Link) func() {
		return all(l.Delay(s.t, link.Requests, windUp), l.Delay(s.t, link.Replies, windUp))
	})
}

func flushRedis(s *scene) func() {
	mend := s.slowBroker()
	require.NoError(s.t, s.redis.FlushAll(s.t.Context()).Err())
	return mend
}

func wipeRedis(s *scene) func() {
	mend := all(s.slowBroker(), s.down(stack.Redis))
	require.NoError(s.t, os.RemoveAll(s.Folder.Data(stack.Redis)))
	return mend
}

func restoreOldDump(s *scene) func() {
	require.NoError(s.t, s.redis.Save(s.t.Context()).Err())
	hold(s.t, 2*windUp)
	mend := all(s.slowBroker(), s.down(stack.Redis))
	s.RestoreRedisDump(s.t)
	return mend
}

// failOver kills the primary while its replica lags, so that acknowledged wins are lost with it.
func failOver(s *scene) func() {
	old := s.sentinels.Primary(s.t)
	replica := map[string]string{"redis-1": "redis-2", "redis-2": "redis-1"}[old]
	s.sentinels.Freeze(s.t, replica)
	require.NoError(s.t, s.redis.ClientKillByFilter(s.t.Context(), "TYPE", "replica").Err())
	mendBroker := s.slowBroker()
	s.sentinels.Down(s.t, old, syscall.SIGKILL)
	s.sentinels.Thaw(s.t, replica)
	return func() {
		mendBroker()
		s.sentinels.WaitPrimaryOtherThan(s.t, old)
	}
}

func wipeBroker(s *scene) func() {
	mend := kill(stack.RabbitMQ)(s)
	require.NoError(s.t, os.RemoveAll(s.Folder.Data(stack.RabbitMQ)))
	return mend
}

func raiseAlarm(s *scene) func() {
	s.Rabbitmqctl(s.t, "set_vm_memory_high_watermark", "0")
	mend := sync.OnceFunc(func() { s.Rabbitmqctl(s.t, "set_vm_memory_high_watermark", "0.4") })
	s.t.Cleanup(mend)
	return mend
}

// deposeLeader freezes the leader while it has the gate closed for a rebuild.
// It wakes once another coupon-sync leads, and goes on from where it was.
func deposeLeader(s *scene) func() {
	mendBroker := s.slowBroker()
	leader := s.adminOf(s.t, s.leader)
	var asking sync.WaitGroup
	asking.Go(func() { _, _ = leader.Rebuild(s.t.Context(), s.activityID) }) // Any answer will do.
	s.t.Cleanup(asking.Wait)
	// Beside another fault, the gate may not close at all.
	within(s.t.Context(), 2*time.Second, func() bool {
		return s.redis.HGet(s.t.Context(), "fs:{"+s.activityID+"}:gate", "state").Val() == "closed"
	})
	hold(s.t, between(s.random, time.Millisecond, 2*windUp))
	s.Freeze(s.t, s.leader)
	mendBroker()

	rival := s.adminOf(s.t, couponSyncNames[1-slices.Index(couponSyncNames, s.leader)])
	return func() {
		stacktest.WaitFor(s.t, "a new leader", func(ctx context.Context) error {
			cluster, err := rival.Cluster(ctx)
			if err == nil && (cluster.Leader == nil || *cluster.Leader == s.leader) {
				return errors.New("there is none yet")
			}
			return err
		})
		hold(s.t, 2*windUp)
		s.Thaw(s.t, s.leader)
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
