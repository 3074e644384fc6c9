package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// takeOut makes a process unreachable. The broker is frozen, since it is slow to start.
func takeOut(t *testing.T, c *harness.Cluster, name string) (bringBack func()) {
	t.Helper()
	if name == stack.RabbitMQ {
		c.Freeze(t, name)
		return func() { c.Thaw(t, name) }
	}
	c.Down(t, name, syscall.SIGKILL)
	return func() { c.Resume(t, name) }
}

func TestSellingGoesOnUntilTheTableIsFull(t *testing.T) {
	harness.Alone(t)
	const bound = 5
	for name, stopsStoring := range map[string]bool{
		stack.RabbitMQ: true, stack.MySQL: true, sale.RoleOrderService: true,
		stack.ZooKeeper: false, sale.RoleCouponSync: false,
	} {
		t.Run("without "+name, func(t *testing.T) {
			s := openGatedSale(t, harness.Coupon("c10", 2*bound+2))
			node := s.StartService(t, sale.RoleNode, "--max-backlog", fmt.Sprint(bound))
			bringBack := takeOut(t, s.Cluster, name)

			wins := int64(2 * bound)
			if stopsStoring {
				wins = bound
			}
			for n := range wins {
				s.Win(t, node.URL+s.claimURL, fmt.Sprint("shopper-", n))
				if !stopsStoring {
					s.RequireCleanAudit(t, s.id)
				}
			}
			if stopsStoring {
				requireRetryLater(t, s.Claim(t, node.URL+s.claimURL, "turned away"))
			}

			bringBack()
			s.RequireCleanAudit(t, s.id)
			assert.Len(t, s.Orders(t, s.id), int(wins))
			s.claimPastOutage(t, node.URL, "turned away").Require(t, http.StatusAccepted)
			s.requireLeft(t, 2*bound+1-wins)
		})
	}
}

func TestBreakerOpensWithoutRedis(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 3))
	gone := s.Open(t, harness.Activity(t, harness.Coupon("last", 1)))
	stored := s.Stored(t, s.Win(t, gone.Items[0].ClaimURL, "alice"))
	s.AwaitNodes(t, gone.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].State == sale.StateSoldOut })
	node := s.At(t, "node-1")

	// A frozen Redis answers nothing, so every answer here comes without it.
	s.Freeze(t, stack.Redis)
	s.AwaitMetric(t, node, "flashsale_breaker_open", 1)
	for n := range 200 {
		requireRetryLater(t, s.Claim(t, node+s.claimURL, fmt.Sprint("shopper-", n)))
	}
	listed := harness.Decode[sale.ShopActivity](t, s.Get(t, "/api/v1/activities/"+s.id))
	assert.Equal(t, s.claimURL, listed.Items[0].ClaimURL)
	s.Get(t, "/api/v1/activities").Require(t, http.StatusOK)
	s.Claim(t, gone.Items[0].ClaimURL, "bob").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	s.As(t, "alice", http.MethodGet, "/api/v1/orders/"+stored.ID.String(), nil).Require(t, http.StatusOK)

	// An id that SQL lacks may be that of a queued order.
	stored.ID++
	unknownOrder := "/api/v1/orders/" + stored.ID.String()
	requireRetryLater(t, s.As(t, "alice", http.MethodGet, unknownOrder, nil))
	requireRetryLater(t, s.Do(t, s.NoticeRequest(t, harness.Payment(stored), time.Now())))

	s.Thaw(t, stack.Redis)
	s.AwaitMetric(t, node, "flashsale_breaker_open", 0)
	s.requireLeft(t, 3)
	s.As(t, "alice", http.MethodGet, unknownOrder, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
}

// linkedNode starts a node that reaches one server over a link.
func linkedNode(t *testing.T, c *harness.Cluster, server, flag string) (*harness.Service, *link.Link) {
	t.Helper()
	process := c.Process(t, server)
	l := link.New(t, process.Addr)
	return c.StartService(t, sale.RoleNode, flag, strings.Replace(process.URL, process.Addr, l.Addr, 1)), l
}

func TestOverloadIsShedBeforeStockIsTaken(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 1_000_000))
	node, redis := linkedNode(t, s.Cluster, stack.Redis, "--redis-url")
	// Redis still answers, but a wave of four batches takes longer than a claim may wait.
	mend := redis.Delay(t, link.Replies, 600*time.Millisecond)
	const wave = 4 * gate.MaxBatch
	var mu sync.Mutex
	replies, shed := map[string]*harness.Reply{}, map[string]bool{}
	var shoppers atomic.Int64
	crowd, ctx := errgroup.WithContext(t.Context())
	for range wave {
		crowd.Go(func() error {
			for seen, giveUp := false, time.Now().Add(harness.Patience); !seen && time.Now().Before(giveUp); {
				shopper := fmt.Sprint("shopper-", shoppers.Add(1))
				reply, err := s.Try(ctx, s.ClaimRequest(node.URL+s.claimURL, shopper))
				if err != nil {
					return err
				}
				mu.Lock()
				replies[shopper] = reply
				if strings.Contains(reply.Problem().Detail, "too many requests are waiting") {
					shed[shopper] = true
				}
				seen = len(shed) > 0
				mu.Unlock()
			}
			return nil
		})
	}
	require.NoError(t, crowd.Wait())
	mend()
	require.NotEmpty(t, shed)

	s.claimPastOutage(t, node.URL, "after the rush").Require(t, http.StatusAccepted)
	s.RequireCleanAudit(t, s.id)
	orders := map[string]sale.OrderID{}
	for _, order := range s.Orders(t, s.id) {
		orders[order.ShopperID] = order.ID
		require.False(t, shed[order.ShopperID], "a claim that was shed took stock")
	}
	for shopper, reply := range replies {
		if reply.Status == http.StatusAccepted {
			require.Equal(t, reply.OrderID(), orders[shopper])
		} else {
			requireRetryLater(t, reply)
		}
	}
}

func TestLateConfirmsCauseNoSecondOrderAndNoFlood(t *testing.T) {
	harness.Alone(t)
	const wins = 20
	s := openGatedSale(t, harness.Coupon("c10", wins+1))
	node, broker := linkedNode(t, s.Cluster, stack.RabbitMQ, "--amqp-url")
	s.Win(t, node.URL+s.claimURL, "first")
	s.AwaitMetric(t, node.URL, "flashsale_unconfirmed_claims", 0)
	duplicates := func() float64 { return s.Metric(t, s.At(t, sale.RoleOrderService), "flashsale_duplicate_claims_total") }
	before := duplicates()

	mend := broker.Delay(t, link.Replies, 10*time.Second)
	for n := range wins {
		s.Win(t, node.URL+s.claimURL, fmt.Sprint("shopper-", n))
	}
	assert.Positive(t, s.Metric(t, node.URL, "flashsale_unconfirmed_claims"))
	s.AwaitMetric(t, node.URL, "flashsale_unconfirmed_claims", 0)
	mend()

	s.requireLeft(t, 0)
	assert.Len(t, s.Orders(t, s.id), wins+1)
	assert.LessOrEqual(t, duplicates()-before, float64(wins), "a win was resent more than once")
}

func TestServicesRejoinAfterTheirSessionsExpire(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 2))
	// This node hears news from ZooKeeper alone.
	node := s.StartService(t, sale.RoleNode, "--refresh-interval", "0")
	witness := s.StartService(t, sale.RoleCouponSync)
	awaitCluster := func(what string, check func(sale.Cluster) bool) {
		t.Log("waiting for", what)
		harness.Await(t, s.Cluster, witness.URL+"/admin/v1/cluster", s.AdminToken, check)
	}
	sleepers := []string{node.Name, sale.RoleCouponSync, sale.RoleOrderService}
	present := func(cluster sale.Cluster) int {
		return len(slices.DeleteFunc(cluster.Members, func(m sale.Member) bool { return !slices.Contains(sleepers, m.Name) }))
	}
	awaitCluster("all to join", func(cluster sale.Cluster) bool { return present(cluster) == len(sleepers) })
	s.Win(t, node.URL+s.claimURL, "before")

	node.Signal(t, syscall.SIGSTOP)
	s.Freeze(t, sale.RoleCouponSync)
	s.Freeze(t, sale.RoleOrderService)
	awaitCluster("the sessions to expire", func(cluster sale.Cluster) bool {
		return present(cluster) == 0 && cluster.Leader != nil && *cluster.Leader == witness.Name
	})
	node.Signal(t, syscall.SIGCONT)
	s.Thaw(t, sale.RoleCouponSync)
	s.Thaw(t, sale.RoleOrderService)
	awaitCluster("all to rejoin", func(cluster sale.Cluster) bool { return present(cluster) == len(sleepers) })

	witness.Stop()
	s.AwaitMetric(t, s.At(t, sale.RoleCouponSync), "flashsale_leader", 1)
	s.claimPastOutage(t, node.URL, "after").Require(t, http.StatusAccepted)
	s.Claim(t, node.URL+s.claimURL, "late").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	restocked := s.Activity(t, s.id).Definition()
	restocked.Items[0].Stock++
	s.Put(t, restocked)
	harness.WaitFor(t, "the node's new watch to bring the restock", func(context.Context) error {
		if reply := s.Claim(t, node.URL+s.claimURL, "late"); reply.Status != http.StatusAccepted {
			return errors.New(reply.String())
		}
		return nil
	})
	s.requireLeft(t, 0)
	require.Len(t, s.Orders(t, s.id), 3)
}
