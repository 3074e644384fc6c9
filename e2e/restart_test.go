package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// startFront runs an nginx with the shipped rules before the given services, and returns its URL.
func startFront(t *testing.T, front servers.Nginx) string {
	t.Helper()
	running, err := supervisor.Open(t.TempDir(), io.Discard)
	require.NoError(t, err)
	t.Cleanup(running.Close)
	front.Name, front.Port = stack.Nginx, stack.FreePort()
	spec, err := front.Spec(servers.Host{Folder: running.Folder()})
	require.NoError(t, err)
	require.NoError(t, running.Start(t.Context(), spec))
	return "http://" + servers.Addr(front.Port)
}

func TestRollingRestartFailsNoRequest(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 1_000_000))
	spareOrders, spareSync := s.StartService(t, sale.RoleOrderService), s.StartService(t, sale.RoleCouponSync)
	addr := func(name string) string { return s.Process(t, name).Addr }
	front := startFront(t, servers.Nginx{
		Nodes:         []string{addr("node-1"), addr("node-2")},
		CouponSyncs:   []string{addr(sale.RoleCouponSync), spareSync.Addr},
		OrderServices: []string{addr(sale.RoleOrderService), spareOrders.Addr},
	})

	var shoppers, wins atomic.Int64
	expect := func(status int, request harness.Request) (*harness.Reply, error) {
		reply, err := s.Try(t.Context(), request)
		if err == nil && reply.Status != status {
			err = fmt.Errorf("%s %s: %s", request.Method, request.Path, reply)
		}
		return reply, err
	}
	visit := func() error {
		shopper := fmt.Sprint("shopper-", shoppers.Add(1))
		won, err := expect(http.StatusAccepted, s.ClaimRequest(front+s.claimURL, shopper))
		if err != nil {
			return err
		}
		wins.Add(1)
		if _, err = expect(http.StatusOK, harness.Request{Method: http.MethodGet, Path: front + "/api/v1/orders/" + won.OrderID().String(), Token: s.Token(shopper)}); err != nil {
			return err
		}
		_, err = expect(http.StatusOK, harness.Request{Method: http.MethodGet, Path: front + "/admin/v1/activities/" + s.id, Token: s.AdminToken})
		return err
	}
	rolling, stop := context.WithCancel(t.Context())
	defer stop()
	visitors, going := errgroup.WithContext(rolling)
	for range 6 {
		visitors.Go(func() (err error) {
			for err == nil && going.Err() == nil {
				err = visit()
			}
			return err
		})
	}
	awaitTraffic := func() {
		enough := wins.Load() + 30
		require.Eventually(t, func() bool { return wins.Load() >= enough || going.Err() != nil }, harness.Patience, harness.Tick)
	}

	for _, name := range []string{"node-1", "node-2", sale.RoleOrderService, sale.RoleCouponSync} {
		awaitTraffic()
		s.Restart(t, name)
	}
	for _, spare := range []*harness.Service{spareOrders, spareSync} {
		awaitTraffic()
		spare.Stop()
		spare.Start(t)
		spare.WaitReady(t)
	}
	awaitTraffic()
	stop()
	require.NoError(t, visitors.Wait())

	s.RequireCleanAudit(t, s.id)
	assert.Len(t, s.Orders(t, s.id), int(wins.Load()))
}
