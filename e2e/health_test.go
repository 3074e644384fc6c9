package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// awaitText waits until a URL answers with that status and text.
func awaitText(t *testing.T, c *harness.Cluster, url string, status int, text string) {
	t.Helper()
	harness.WaitFor(t, url+" to say "+text, func(context.Context) error {
		if reply := c.Get(t, url); reply.Status != status || !strings.Contains(string(reply.Body), text) {
			return fmt.Errorf("it says %s", reply)
		}
		return nil
	})
}

func awaitTrouble(t *testing.T, c *harness.Cluster, about, member, detail string) sale.Cluster {
	t.Helper()
	return awaitClusterView(t, c, func(view sale.Cluster) bool {
		return slices.ContainsFunc(view.Troubles, func(trouble sale.Trouble) bool {
			return trouble.About == about && slices.Contains(trouble.Members, member) && strings.Contains(trouble.Detail, detail)
		})
	})
}

func TestAServerThatRefusesWritesIsNamedEverywhere(t *testing.T) {
	harness.Alone(t)
	for _, fault := range []struct {
		server, said, unready string
		strike                func(*testing.T, *harness.Cluster) (mend func())
	}{
		{stack.MySQL, "read-only", sale.RoleOrderService, func(t *testing.T, c *harness.Cluster) func() { return c.MakeSQLReadOnly(t) }},
		{stack.Redis, "OOM command not allowed", "node-1", func(t *testing.T, c *harness.Cluster) func() {
			client := c.Redis(t)
			require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
			return func() { require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err()) }
		}},
	} {
		t.Run(fault.server, func(t *testing.T) {
			c := harness.Shared(t)
			shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
			mend := sync.OnceFunc(fault.strike(t, c))
			defer mend()

			audit := c.CLI(t, "audit", "--activity", shop.ID)
			requireExit(t, audit, 7, "the audit failed")
			assert.Regexp(t, fault.server+" .*"+fault.said, audit.Stdout)
			for _, name := range []string{fault.unready, sale.RoleCouponSync} {
				awaitText(t, c, c.At(t, name)+"/readyz", http.StatusServiceUnavailable, fault.said)
				awaitText(t, c, c.At(t, name)+"/metrics", http.StatusOK, fault.said)
				assert.False(t, awaitTrouble(t, c, fault.server, name, fault.said).Servers[fault.server])
			}
			assert.Regexp(t, fault.server+" .*"+fault.unready+".*"+fault.said, c.CLI(t, "cluster").Output(t))

			mend()
			awaitClusterView(t, c, func(view sale.Cluster) bool { return len(view.Troubles) == 0 })
			for _, process := range c.Processes(t) {
				if strings.HasPrefix(process.Name, sale.RoleNode) { // A node takes claims again after its next heartbeat.
					awaitText(t, c, c.At(t, process.Name)+"/readyz", http.StatusOK, "ok")
				}
			}
			c.AwaitStatus(t, c.Win(t, shop.Items[0].ClaimURL, "alice"), sale.StatusConfirmed)
			c.RequireCleanAudit(t, shop.ID)
		})
	}
}

func TestTheClusterViewNamesWhatOnlyOneMemberMeets(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	broker, ledger := c.Process(t, stack.RabbitMQ), c.Process(t, stack.MySQL)
	node := c.StartService(t, sale.RoleNode, "--jwt-audience", "other", "--amqp-url", strings.Replace(broker.URL, "@", "wrong@", 1))
	toLedger := link.New(t, ledger.Addr)
	orders := c.StartService(t, sale.RoleOrderService, "--mysql-url", strings.Replace(ledger.URL, ledger.Addr, toLedger.Addr, 1))
	toLedger.Cut(t)

	awaitTrouble(t, c, "--jwt-audience", node.Name, `"other"`)
	awaitTrouble(t, c, stack.RabbitMQ, node.Name, "username or password not allowed")
	awaitText(t, c, node.URL+"/readyz", http.StatusOK, "username or password not allowed")
	assert.False(t, awaitTrouble(t, c, stack.MySQL, orders.Name, "connection refused").Servers[stack.MySQL])
	assert.NotContains(t, c.Admin(t, http.MethodGet, "/admin/v1/cluster", nil).String(), c.JWTSecret)
}

func TestAGateThatStaysClosedIsNamed(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	c.Down(t, sale.RoleOrderService, syscall.SIGTERM)
	c.Win(t, shop.Items[0].ClaimURL, "alice")
	require.NoError(t, c.Redis(t).HSet(t.Context(), "fs:{"+shop.ID+"}:gate", "run_id", "another").Err())

	couponSync := c.At(t, sale.RoleCouponSync)
	c.AwaitMetric(t, couponSync, "flashsale_closed_gates", 1)
	assert.Regexp(t, "gates .*1 closed", c.CLI(t, "cluster").Output(t))
	c.Resume(t, sale.RoleOrderService)
	c.AwaitMetric(t, couponSync, "flashsale_closed_gates", 0)
	awaitText(t, c, couponSync+"/metrics", http.StatusOK, "\nflashsale_last_rebuild_timestamp_seconds 1.")
}

func TestTheAuditNamesASaleThatItCouldNotCheck(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	c.Freeze(t, stack.RabbitMQ)
	c.Win(t, shop.Items[0].ClaimURL, "alice")

	printed := c.CLI(t, "audit", "--activity", shop.ID).Output(t)
	assert.Regexp(t, `NOT CHECKED.*\n`+shop.ID+` +`+shop.Title+` .*in flight`, printed)
	assert.NotContains(t, printed, "promises hold")
	c.Thaw(t, stack.RabbitMQ)
	assert.Empty(t, c.AtRest(t, shop.ID).NotChecked)
}

func TestAnAcknowledgedRejectionLeavesTheAudit(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	claimURL := shop.Items[0].ClaimURL
	first := c.Win(t, claimURL, "alice")
	c.RequireOrders(t, shop.ID, first)
	require.NoError(t, c.Redis(t).HDel(t.Context(), "fs:{"+shop.ID+"}:holders", "c:alice").Err())
	second := c.AwaitStatus(t, c.Win(t, claimURL, "alice"), sale.StatusRejected).ID.String()
	awaitText(t, c, c.At(t, sale.RoleOrderService)+"/metrics", http.StatusOK, "\nflashsale_last_rejection_timestamp_seconds 1.")

	audit := c.CLI(t, "audit", "--activity", shop.ID)
	requireExit(t, audit, 7, "the audit failed")
	assert.Contains(t, audit.Stdout, "flashsale orders acknowledge "+second)
	requireExit(t, c.CLI(t, "orders", "acknowledge", first.String()), 4, "only a rejected one")
	requireExit(t, c.CLI(t, "orders", "acknowledge", "nonsense"), 3, "no such order")
	c.CLI(t, "orders", "acknowledge", second).Output(t)
	assert.True(t, harness.Decode[sale.Acknowledgement](t, c.Admin(t, http.MethodPost, "/admin/v1/orders/"+second+"/acknowledge", nil)).Replayed)
	c.RequireCleanAudit(t, shop.ID)
}
