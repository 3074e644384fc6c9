//go:build topology

package topology

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

func TestZooKeeperEnsembleLosesItsLeader(t *testing.T) {
	ensemble := stacktest.NewGroup(t)
	var peers, addrs []string
	for id := 1; id <= 3; id++ {
		peers = append(peers, fmt.Sprintf("server.%d=127.0.0.1:%d:%d", id, stack.FreePort(), stack.FreePort()))
	}
	var members []servers.Recipe
	for id := 1; id <= 3; id++ {
		member := servers.ZooKeeper{Name: fmt.Sprint("zookeeper-", id), ID: id, Port: stack.FreePort(), Extra: peers}
		members, addrs = append(members, member), append(addrs, servers.Addr(member.Port))
	}
	ensemble.Start(t, members...)
	// Without the periodic refresh, only ZooKeeper can tell the nodes any news.
	c := harness.Start(t, harness.Options{
		Flags: []string{"--external", "zookeeper", "--refresh-interval", "0"},
		Env:   []string{"FLASHSALE_ZOOKEEPER=" + strings.Join(addrs, ","), "FLASHSALE_ZOOKEEPER_AUTH=shop:" + rand.Text()},
	})
	crowd := startCrowd(t, c, newSale(t))

	ensemble.Down(t, zooKeeperLeader(t, addrs), syscall.SIGKILL)
	crowd.requireSelling(t)
	t.Log("the new leader is", zooKeeperLeader(t, addrs))

	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	c.Win(t, shop.Items[0].ClaimURL, "alice")
	c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining == 0 })

	// A node that starts now needs a worker id from the two that are left.
	c.Restart(t, "node-1")
	harness.Await(t, c, "/admin/v1/cluster", c.AdminToken, func(view sale.Cluster) bool { return len(view.Members) == 5 && view.Leader != nil })
	crowd.finishUnnoticed(t)
	assert.True(t, harness.Decode[sale.Cluster](t, c.Admin(t, http.MethodGet, "/admin/v1/cluster", nil)).Servers[stack.ZooKeeper])
}

func zooKeeperLeader(t *testing.T, addrs []string) (name string) {
	t.Helper()
	harness.WaitFor(t, "the ensemble to elect", func(ctx context.Context) error {
		for n, addr := range addrs {
			if servers.ProbeZooKeeperLeader(ctx, addr) == nil {
				name = fmt.Sprint("zookeeper-", n+1)
				return nil
			}
		}
		return errors.New("no member leads")
	})
	return name
}
