package zk

import (
	"context"
	"slices"
	"syscall"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func join(t *testing.T, client *Client, name string) (leave func()) {
	t.Helper()
	return stacktest.Background(t, func(ctx context.Context) {
		client.Join(ctx, sale.Member{ID: "id/" + name, Name: name, Role: sale.RoleNode})
	})
}

func awaitMembers(t *testing.T, client *Client, names ...string) {
	t.Helper()
	stacktest.Eventually(t, "the members", func() bool {
		members, err := client.Members(t.Context())
		return err == nil && slices.EqualFunc(members, names, func(m sale.Member, name string) bool { return m.Name == name })
	})
}

func TestConnectRefusesBadSettings(t *testing.T) {
	for want, config := range map[string]Config{
		"at least one server": {},
		"is not HOST:PORT":    {Servers: []string{"localhost:2181/chroot"}},
		"USER:PASSWORD":       {Servers: []string{"localhost:2181"}, Auth: "hunter2"},
	} {
		_, err := Connect(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestMembersAndTheLeaderComeAndGo(t *testing.T) {
	e := startEnsemble(t)
	a, b := e.connect(t), e.connect(t)
	first, second := a.NewElection("a one"), b.NewElection("b")
	leave := join(t, a, "a")
	join(t, b, "b")
	resign := stacktest.Background(t, first.Run)
	stacktest.Eventually(t, "the first leader", first.Leading)
	stacktest.Background(t, second.Run)
	awaitMembers(t, b, "a", "b")
	stacktest.Eventually(t, "the second to know the leader", func() bool {
		name, ok := second.Leader()
		return ok && name == "a one"
	})
	assert.False(t, second.Leading())

	leave()
	resign()
	assert.False(t, first.Leading())
	awaitMembers(t, b, "b")
	stacktest.Eventually(t, "the second to take over", second.Leading)

	require.NoError(t, sessionOf(t, a).Delete(membersPath+"/node-id%2Fb", -1))
	awaitMembers(t, a, "b")
}

func TestEverythingOutlastsAnOutage(t *testing.T) {
	for name, fault := range map[string]func(*testing.T, ensemble) (heal func()){
		"restart": func(t *testing.T, e ensemble) func() {
			t.Helper()
			e.Down(t, stack.ZooKeeper, syscall.SIGKILL)
			return func() { e.Resume(t, stack.ZooKeeper) }
		},
		"wipe": func(t *testing.T, e ensemble) func() {
			t.Helper()
			e.Freeze(t, stack.ZooKeeper)
			return func() { e.Wipe(t, stack.ZooKeeper) }
		},
		"freeze until the session is abandoned": func(t *testing.T, e ensemble) func() {
			t.Helper()
			bystander := sessionOf(t, e.connect(t))
			e.Freeze(t, stack.ZooKeeper)
			return func() {
				<-bystander.closing.Done()
				e.Thaw(t, stack.ZooKeeper)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := startEnsemble(t)
			client := e.connect(t)
			election, announcer, heard := client.NewElection("a"), client.NewAnnouncer(), listen(t, client)
			join(t, client, "a")
			stacktest.Background(t, election.Run)
			stacktest.Background(t, announcer.Run)
			ids := runIDSource(t, client)
			stacktest.Eventually(t, "the seat", election.Leading)
			awaitMembers(t, client, "a")
			before := nextID(t, ids)

			heal := fault(t, e)
			stacktest.Eventually(t, "the outage to show", func() bool { return !client.Connected() })
			_, err := client.Members(t.Context())
			require.ErrorIs(t, err, ErrDisconnected)
			assert.True(t, election.Leading(), "the last leader carries on")
			assert.Greater(t, nextID(t, ids), before)
			missed := heard.missed.Load()
			announcer.AnnounceMark(markAt("during", 1))
			heal()

			awaitMembers(t, client, "a")
			stacktest.Eventually(t, "Missed", func() bool { return heard.missed.Load() > missed })
			heard.await(t, markAt("during", 1))
			stacktest.Eventually(t, "the same worker id, seat and membership under the live session", func() bool {
				current, _ := client.current()
				return current != nil && !slices.ContainsFunc([]string{leasePath(workerOf(before)), leaderPath, membersPath + "/node-id%2Fa"}, func(path string) bool {
					ours, _ := current.holds(path)
					return !ours
				})
			})
			assert.Equal(t, workerOf(before), workerOf(nextID(t, ids)))
		})
	}
}

func TestCredentialsShutOthersOut(t *testing.T) {
	e := startEnsemble(t)
	open := e.connect(t)
	oldWorker := workerOf(nextID(t, runIDSource(t, open)))
	stranger := sessionOf(t, open)

	owner := e.dial(t, "shop:hunter2")
	join(t, owner, "owner")
	awaitMembers(t, owner, "owner")

	for _, path := range append([]string{highWaterPathOf(oldWorker), membersPath + "/node-id%2Fowner"}, folders...) {
		_, _, err := stranger.Get(path)
		require.ErrorIs(t, err, zk.ErrNoAuth, path)
	}
	_, err := stranger.Create(announcementsPath+"/x,1,catalog", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
	require.ErrorIs(t, err, zk.ErrNoAuth)
	require.ErrorContains(t, stranger.prepare("shop:wrong"), "belongs to other credentials")

	e.Kill(t, stack.ZooKeeper)
	join(t, owner, "again")
	awaitMembers(t, owner, "again", "owner")
}
