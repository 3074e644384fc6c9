package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

const standby = orderService + "-2"

// refusingFaults leave a process up and answering, but unable to do its work.
func refusingFaults() []fault {
	return []fault{
		{name: "fail-over-behind-one-address", target: stack.Redis, strike: failOverBehindAddress, needs: func(l *layout) { l.managedRedis = true }},
		{name: "read-only-mysql", target: stack.MySQL, strike: func(s *scene) func() { return s.MakeSQLReadOnly(s.t) }, silent: true},
		{name: "cut-one-order-service-from-mysql", target: stack.MySQL, strike: cutOneOrderService, needs: func(l *layout) { l.standby = true }},
	}
}

// managedRedis is a primary and its replica behind one address, as providers run them.
type managedRedis struct {
	url     string
	address *link.Address
	// members has the primary first.
	members []*redis.Client
}

func startManagedRedis(t *testing.T) *managedRedis {
	t.Helper()
	m, group, password := &managedRedis{}, stacktest.NewGroup(t), rand.Text()
	for _, name := range []string{"redis-1", "redis-2"} {
		server := servers.Redis{Name: name, Port: stack.FreePort(), Password: password, Extra: []string{"masterauth " + password, "repl-diskless-sync-delay 0"}}
		if len(m.members) > 0 {
			server.Extra = append(server.Extra, "replicaof "+strings.Replace(m.members[0].Options().Addr, ":", " ", 1))
		}
		group.Start(t, server)
		client := redis.NewClient(&redis.Options{Addr: servers.Addr(server.Port), Password: password})
		t.Cleanup(func() { _ = client.Close() })
		m.members = append(m.members, client)
	}
	m.address = link.NewAddress(t, m.members[0].Options().Addr)
	m.url = "redis://:" + password + "@" + m.address.Addr
	return m
}

func (m *managedRedis) waitForReplica(t *testing.T) {
	t.Helper()
	stacktest.WaitFor(t, "the replica to follow", func(ctx context.Context) error {
		primary, replica := m.members[0].Info(ctx, "replication").Val(), m.members[1].Info(ctx, "replication").Val()
		if !strings.Contains(primary, "state=online") || !strings.Contains(replica, "master_link_status:up") {
			return errors.New(primary + replica)
		}
		return nil
	})
}

// failOverBehindAddress demotes the primary, which keeps its clients. The address follows later.
func failOverBehindAddress(s *scene) func() {
	m := s.managed
	m.waitForReplica(s.t)
	require.NoError(s.t, m.members[0].Do(s.t.Context(), "FAILOVER").Err())
	slices.Reverse(m.members)
	m.waitForReplica(s.t)
	return func() { m.address.Move(m.members[0].Options().Addr) }
}

// cutOneOrderService cuts off each in turn, and so at least once the one that has the
// queue. Unless another fault may be in the way, wins must be stored meanwhile.
func cutOneOrderService(s *scene) func() {
	mend := func() {}
	for _, name := range []string{orderService, standby} {
		mend()
		mend = s.links[name+"/"+stack.MySQL].Cut(s.t)
		hold(s.t, windUp)
		if cut := time.Now().UTC(); s.alone {
			stacktest.WaitFor(s.t, "a new win to be stored without "+name, func(ctx context.Context) error {
				var id int64
				return s.db.QueryRowContext(ctx, `SELECT id FROM orders WHERE activity_id = ? AND claimed_at > ? LIMIT 1`, s.activityID, cut).Scan(&id)
			})
			s.t.Log("wins were stored", time.Since(cut).Round(time.Millisecond), "after", name, "was cut off")
		}
	}
	return mend
}
