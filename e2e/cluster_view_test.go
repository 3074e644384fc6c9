package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func awaitClusterView(t testing.TB, c *harness.Cluster, check func(sale.Cluster) bool) sale.Cluster {
	t.Helper()
	return harness.Await(t, c, "/admin/v1/cluster", c.AdminToken, check)
}

func TestTheClusterViewFollowsMembersAndTheCatalog(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	awaitMembers := func(want ...string) sale.Cluster {
		return awaitClusterView(t, c, func(view sale.Cluster) bool {
			var names []string
			for _, member := range view.Members {
				names = append(names, member.Name)
			}
			return view.Leader != nil && slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want)))
		})
	}
	own := []string{"node-1", "node-2", "node-3", sale.RoleCouponSync, sale.RoleOrderService}
	before := awaitMembers(own...)
	assert.Equal(t, sale.RoleCouponSync, *before.Leader)
	awaitClusterView(t, c, func(view sale.Cluster) bool {
		return maps.Equal(view.Servers, map[string]bool{"redis": true, "rabbitmq": true, "zookeeper": true, "mysql": true})
	})
	for _, member := range before.Members {
		assert.Equal(t, c.Process(t, member.Name).Addr, member.Addr)
		assert.Contains(t, member.Name, member.Role)
	}

	extra := c.StartService(t, sale.RoleNode)
	awaitMembers(append(own, extra.Name)...)
	c.Put(t, harness.Activity(t, harness.Coupon("c", 1)))
	awaitClusterView(t, c, func(view sale.Cluster) bool {
		behind := func(member sale.Member) bool {
			return member.Role == sale.RoleNode && (member.CatalogVersion == nil || *member.CatalogVersion != view.CatalogVersion)
		}
		return view.CatalogVersion > before.CatalogVersion && !slices.ContainsFunc(view.Members, behind)
	})
	extra.Stop()
	awaitMembers(own...)
}
