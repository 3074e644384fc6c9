package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// gatedSale is a sale of one item, with a way into its gate.
type gatedSale struct {
	*harness.Cluster
	id, claimURL string
	redis        redis.UniversalClient
}

func openGatedSale(t *testing.T, item sale.Item) gatedSale {
	t.Helper()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, item))
	return gatedSale{Cluster: c, id: shop.ID, claimURL: shop.Items[0].ClaimURL, redis: c.Redis(t)}
}

func (s gatedSale) key(name string) string { return "fs:{" + s.id + "}:" + name }

func (s gatedSale) gate(ctx context.Context) gate.Status {
	return gate.New(s.redis).Inspect(ctx, s.id)[0]
}

// awaitRebuild sends the services no request, so they must notice by themselves.
func (s gatedSale) awaitRebuild(t *testing.T, epochBefore int64) {
	t.Helper()
	harness.WaitFor(t, "the gate to open at a later epoch", func(ctx context.Context) error {
		if status := s.gate(ctx); status.State != gate.StateOpen || status.Epoch <= epochBefore {
			return fmt.Errorf("it is %+v", status)
		}
		return nil
	})
}

// setTaken overwrites how many units of the item the gate counts as taken.
func (s gatedSale) setTaken(t *testing.T, itemID string, taken int) {
	t.Helper()
	counts, err := s.redis.HGet(t.Context(), s.key("gate"), "c:"+itemID).Result()
	require.NoError(t, err)
	_, rest, _ := strings.Cut(counts, " ")
	require.NoError(t, s.redis.HSet(t.Context(), s.key("gate"), "c:"+itemID, strconv.Itoa(taken)+" "+rest).Err())
}

// claimPastOutage repeats a claim for as long as it is told to.
func (s gatedSale) claimPastOutage(t *testing.T, base, shopper string) (reply *harness.Reply) {
	t.Helper()
	harness.WaitFor(t, "an answer for "+shopper, func(context.Context) error {
		if reply = s.Claim(t, base+s.claimURL, shopper); reply.Status == http.StatusServiceUnavailable || reply.Status == http.StatusTooManyRequests {
			return fmt.Errorf("it is %s", reply)
		}
		return nil
	})
	return reply
}

// requireLeft buys exactly that many units on the first URL, and audits the sale.
func (s gatedSale) requireLeft(t *testing.T, units int64) {
	t.Helper()
	s.AwaitNodes(t, s.id, func(listed sale.ShopActivity) bool {
		return listed.Items[0].Remaining == units && listed.Items[0].ClaimURL == s.claimURL
	})
	for n := range units {
		s.claimPastOutage(t, "", fmt.Sprint("latecomer-", n)).Require(t, http.StatusAccepted)
	}
	s.claimPastOutage(t, "", "one too many").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	s.RequireCleanAudit(t, s.id)
}

func requireRetryLater(t *testing.T, reply *harness.Reply) {
	t.Helper()
	reply.RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
	require.NotEmpty(t, reply.Header.Get("Retry-After"))
}

func TestRebuildKeepsCodeCountsAndHolders(t *testing.T) {
	harness.Alone(t)
	for name, trigger := range map[string]func(*testing.T, gatedSale){
		"on request": func(t *testing.T, s gatedSale) {
			s.Admin(t, http.MethodPost, "/admin/v1/activities/"+s.id+"/rebuild", nil).Require(t, http.StatusOK)
		},
		"the gate's key is missing": func(t *testing.T, s gatedSale) {
			require.NoError(t, s.redis.Del(t.Context(), s.key("gate")).Err())
		},
		"the holders' key is missing": func(t *testing.T, s gatedSale) {
			require.NoError(t, s.redis.Del(t.Context(), s.key("holders")).Err())
		},
		"every key is missing": func(t *testing.T, s gatedSale) {
			require.NoError(t, s.redis.FlushAll(t.Context()).Err())
		},
		"the epochs differ": func(t *testing.T, s gatedSale) {
			_, err := s.SQL(t).ExecContext(t.Context(), `UPDATE activities SET epoch = epoch + 1 WHERE id = ?`, s.id)
			require.NoError(t, err)
		},
		"Redis restarts": func(t *testing.T, s gatedSale) { s.Kill(t, stack.Redis) },
		"an old dump is restored": func(t *testing.T, s gatedSale) {
			s.Down(t, stack.Redis, syscall.SIGKILL)
			s.RestoreRedisDump(t)
			s.Resume(t, stack.Redis)
			require.Equal(t, "before the sale", s.redis.Get(t.Context(), "dump:"+s.id).Val(), "Redis did not load the dump")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := openGatedSale(t, harness.Item("shoe", 499, 5))
			require.NoError(t, s.redis.Set(t.Context(), "dump:"+s.id, "before the sale", harness.Patience).Err())
			require.NoError(t, s.redis.Save(t.Context()).Err())
			paid, unpaid, cancelled := s.Win(t, s.claimURL, "paid"), s.Win(t, s.claimURL, "unpaid"), s.Win(t, s.claimURL, "cancelled")
			s.Pay(t, harness.Payment(s.Stored(t, paid)))
			s.Stored(t, cancelled)
			s.As(t, "cancelled", http.MethodPost, "/api/v1/orders/"+cancelled.String()+"/cancel", nil).Require(t, http.StatusOK)
			s.RequireCleanAudit(t, s.id)
			epoch := s.gate(t.Context()).Epoch

			trigger(t, s)
			s.awaitRebuild(t, epoch)

			harness.Await(t, s.Cluster, "/admin/v1/activities/"+s.id, s.AdminToken, func(a sale.AdminActivity) bool {
				return a.Items[0].Counts == sale.Counts{Available: 3, Held: 1, Sold: 1}
			})
			for shopper, id := range map[string]sale.OrderID{"paid": paid, "unpaid": unpaid} {
				again := s.claimPastOutage(t, "", shopper)
				again.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
				assert.Equal(t, id, again.OrderID())
			}
			s.claimPastOutage(t, "", "cancelled").Require(t, http.StatusAccepted)
			s.requireLeft(t, 2)
		})
	}
}

func TestRejectedOrderRebuildsTheGate(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Item("shoe", 499, 3))
	held := s.Win(t, s.claimURL, "alice")
	s.RequireCleanAudit(t, s.id)
	epoch := s.gate(t.Context()).Epoch

	require.NoError(t, s.redis.HDel(t.Context(), s.key("holders"), "shoe:alice").Err())
	rejected := s.Win(t, s.claimURL, "alice")
	s.AwaitStatus(t, rejected, sale.StatusRejected)
	s.awaitRebuild(t, epoch)

	assert.Equal(t, held, s.claimPastOutage(t, "", "alice").OrderID())
	assert.Equal(t, sale.Counts{Available: 2, Held: 1}, s.Activity(t, s.id).Items[0].Counts)
	problems := s.AtRest(t, s.id).Problems
	require.Len(t, problems, 1)
	assert.Equal(t, sale.WinKept, problems[0].Promise)

	// The shared ledger must stay clean for the tests that audit all of it.
	s.Admin(t, http.MethodPost, "/admin/v1/orders/"+rejected.String()+"/acknowledge", nil).Require(t, http.StatusOK)
	s.RequireCleanAudit(t, s.id)
}

// A node that pauses through the loss of Redis and the rebuild after it still
// has a win that the new gate never counted.
func TestOrderOfAnOldEpochRebuildsTheGate(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 3))
	old := s.gate(t.Context())
	s.Admin(t, http.MethodPost, "/admin/v1/activities/"+s.id+"/rebuild", nil).Require(t, http.StatusOK)
	s.awaitRebuild(t, old.Epoch)
	epoch := s.gate(t.Context()).Epoch

	late := sale.OrderID(1<<60 + old.NowMS)
	body := fmt.Sprintf("1 %s %d %d CNY item 900 0\n%s 1 c10 0 1000 0 sleeper\n", s.id, old.Epoch, old.NowMS, late)
	require.NoError(t, s.AMQP(t).PublishWithContext(t.Context(), queue.Exchange, queue.RoutingKey, false, false, amqp.Publishing{Body: []byte(body)}))
	s.awaitRebuild(t, epoch)

	s.AwaitStatus(t, late, sale.StatusConfirmed)
	assert.Equal(t, late, s.claimPastOutage(t, "", "sleeper").OrderID())
	s.requireLeft(t, 2)
}

func TestWipeWithWinsStillQueuedLeavesExactlyTheRest(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Coupon("c10", 10))
	var wins []sale.OrderID
	win := func() { wins = append(wins, s.Win(t, s.claimURL, fmt.Sprint("early-", len(wins)))) }
	win()
	win()
	s.RequireCleanAudit(t, s.id)
	// Two wins wait in the queue, and two have not got past their nodes.
	for _, name := range []string{sale.RoleOrderService, stack.RabbitMQ} {
		for _, node := range s.Nodes(t) {
			s.AwaitMetric(t, node, "flashsale_unconfirmed_claims", 0)
		}
		s.Freeze(t, name)
		win()
		win()
	}

	s.Wipe(t, stack.Redis)
	requireRetryLater(t, s.Claim(t, s.claimURL, "during"))
	s.Thaw(t, sale.RoleOrderService)
	requireRetryLater(t, s.As(t, "early-5", http.MethodGet, "/api/v1/orders/"+wins[5].String(), nil))
	requireRetryLater(t, s.Claim(t, s.claimURL, "during"))
	s.Thaw(t, stack.RabbitMQ)

	s.requireLeft(t, 4)
	for _, id := range wins {
		s.AwaitStatus(t, id, sale.StatusConfirmed)
	}
	assert.Len(t, s.Orders(t, s.id), 10)
}

func TestAuditNamesAWrongCountAndRebuildRepairsIt(t *testing.T) {
	harness.Alone(t)
	s := openGatedSale(t, harness.Item("shoe", 499, 4))
	s.Win(t, s.claimURL, "alice")
	s.RequireCleanAudit(t, s.id)

	s.setTaken(t, "shoe", 3)
	audit := s.AtRest(t, s.id)
	assert.False(t, audit.OK)
	require.NotEmpty(t, audit.Problems)
	assert.Equal(t, sale.NoUndersell, audit.Problems[0].Promise)
	assert.Equal(t, "shoe", audit.Problems[0].ItemID)

	s.Admin(t, http.MethodPost, "/admin/v1/activities/"+s.id+"/rebuild", nil).Require(t, http.StatusOK)
	s.RequireCleanAudit(t, s.id)
	s.requireLeft(t, 3)
}
