package e2e

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

const (
	duplicateClaimsMetric   = "flashsale_duplicate_claims_total"
	unconfirmedClaimsMetric = "flashsale_unconfirmed_claims"
)

// nodeThrough starts one more node, which reaches a server at another address,
// and waits until it lists the activity.
func nodeThrough(t *testing.T, c *harness.Cluster, flag string, server stack.Process, addr, activityID string) *harness.Service {
	t.Helper()
	node := c.StartService(t, sale.RoleNode, flag, strings.Replace(server.URL, server.Addr, addr, 1))
	harness.Await(t, c, node.URL+"/api/v1/activities/"+activityID, "", func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" })
	return node
}

func awaitDuplicatesOver(t *testing.T, c *harness.Cluster, count float64) {
	t.Helper()
	stacktest.Eventually(t, "a duplicate", func() bool { return c.Metric(t, c.At(t, "order-service"), duplicateClaimsMetric) > count })
}

func TestAWinCountsBeforeItIsStored(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, nodes := c.Open(t, harness.Activity(t, harness.Coupon("c", 5))), c.Nodes(t)
	c.Down(t, "order-service", syscall.SIGTERM)

	id := c.Win(t, nodes[0]+drop.Items[0].ClaimURL, "a")
	again := c.Claim(t, nodes[1]+drop.Items[0].ClaimURL, "a")
	again.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	assert.Equal(t, id, again.OrderID())
	assert.Equal(t, sale.Counts{Available: 4, Held: 1}, c.Activity(t, drop.ID).Items[0].Counts)

	c.Resume(t, "order-service")
	c.RequireOrders(t, drop.ID, id)
}

func TestAWinOutlivesItsNodeAndAFrozenBroker(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	// A frozen broker would still read the message from its socket afterwards.
	// This link loses it, so that only the relay of another node can bring it.
	broker := c.Process(t, stack.RabbitMQ)
	wire := link.New(t, broker.Addr)
	node := nodeThrough(t, c, "--amqp-url", broker, wire.Addr, drop.ID)
	wire.Drop(t, link.Requests)
	c.Freeze(t, stack.RabbitMQ)

	id := c.Win(t, node.URL+drop.Items[0].ClaimURL, "a")
	node.Kill()
	path := "/api/v1/orders/" + id.String()
	queued := harness.Decode[sale.Order](t, c.As(t, "a", http.MethodGet, path, nil))
	assert.Equal(t, sale.StatusQueued, queued.Status)
	assert.Equal(t, []string{drop.ID, "c", "a"}, []string{queued.ActivityID, queued.ItemID, queued.ShopperID})
	assert.True(t, queued.Live)
	c.As(t, "b", http.MethodGet, path, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	assert.Empty(t, c.Orders(t, drop.ID), "lists hold stored orders only")

	c.Thaw(t, stack.RabbitMQ)
	stacktest.Eventually(t, "the order to be stored", func() bool {
		return harness.Decode[sale.Order](t, c.As(t, "a", http.MethodGet, path, nil)).Status != sale.StatusQueued
	})
	c.RequireOrders(t, drop.ID, id)
}

func TestALostConfirmDoublesNothing(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, broker, orders := c.Open(t, harness.Activity(t, harness.Coupon("c", 5))), c.Process(t, stack.RabbitMQ), c.At(t, "order-service")
	wire := link.New(t, broker.Addr)
	node := nodeThrough(t, c, "--amqp-url", broker, wire.Addr, drop.ID)
	first := c.Stored(t, c.Win(t, node.URL+drop.Items[0].ClaimURL, "a")).ID
	c.AwaitMetric(t, node.URL, unconfirmedClaimsMetric, 0)
	duplicates := c.Metric(t, orders, duplicateClaimsMetric)

	mend := wire.Drop(t, link.Replies)
	second := c.Stored(t, c.Win(t, node.URL+drop.Items[0].ClaimURL, "b")).ID
	assert.Positive(t, c.Metric(t, node.URL, unconfirmedClaimsMetric))
	mend()

	awaitDuplicatesOver(t, c, duplicates)
	c.AwaitMetric(t, node.URL, unconfirmedClaimsMetric, 0)
	c.RequireOrders(t, drop.ID, first, second)
	assert.Equal(t, sale.Counts{Available: 3, Sold: 2}, c.Activity(t, drop.ID).Items[0].Counts)
}

func TestAMessageDeliveredTwiceIsStoredOnce(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, channel := c.Open(t, harness.Activity(t, harness.Coupon("c", 5))), c.AMQP(t)
	c.Down(t, "order-service", syscall.SIGTERM)
	id := c.Win(t, drop.Items[0].ClaimURL, "a")
	unstored, err := c.Redis(t).HGetAll(t.Context(), "fs:{"+drop.ID+"}:outbox").Result()
	require.NoError(t, err)
	require.Len(t, unstored, 1)
	sendAgain := func() {
		for correlationID, body := range unstored {
			require.NoError(t, channel.PublishWithContext(t.Context(), queue.Exchange, queue.RoutingKey, true, false,
				amqp.Publishing{CorrelationId: correlationID, Body: []byte(body)}))
		}
	}

	sendAgain() // Waits in the queue beside the original.
	c.Resume(t, "order-service")
	orders := c.At(t, "order-service")
	awaitDuplicatesOver(t, c, 0)
	stored, duplicates := c.Stored(t, id), c.Metric(t, orders, duplicateClaimsMetric)
	sendAgain() // Comes after the commit.
	awaitDuplicatesOver(t, c, duplicates)

	c.RequireOrders(t, drop.ID, id)
	assert.Equal(t, stored, c.Stored(t, id))
	assert.Equal(t, sale.Counts{Available: 4, Sold: 1}, c.Activity(t, drop.ID).Items[0].Counts)
}

func TestALostRedisReplyIsReplayedAsTheSameWin(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, server := c.Open(t, harness.Activity(t, harness.Coupon("c", 2))), c.Process(t, stack.Redis)
	const unlucky = "shopper-whose-reply-is-lost"
	addr, lost := loseOneReply(t, server.Addr, unlucky, func() {})
	node := nodeThrough(t, c, "--redis-url", server, addr, drop.ID)
	first := c.Win(t, node.URL+drop.Items[0].ClaimURL, "a") // Now Redis knows the script.

	last := c.Win(t, node.URL+drop.Items[0].ClaimURL, unlucky)

	require.True(t, lost.Load())
	c.RequireOrders(t, drop.ID, first, last)
	assert.Equal(t, sale.Counts{Sold: 2}, c.Activity(t, drop.ID).Items[0].Counts)
}

// loseOneReply forwards connections to a server. Once, when a request holds the
// word, it waits for the reply, calls meanwhile, and hangs up instead of passing it on.
func loseOneReply(t *testing.T, upstream, word string, meanwhile func()) (addr string, lost *atomic.Bool) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	lost = new(atomic.Bool)
	forward := func(to, from net.Conn, passes func([]byte) bool) {
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if !passes(data) {
				return 0, io.ErrClosedPipe
			}
			return to.Write(data)
		}), from)
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", upstream)
			if err != nil {
				_ = client.Close()
				continue
			}
			var doomed atomic.Bool
			go forward(client, server, func([]byte) bool {
				if doomed.Load() {
					meanwhile()
					return false
				}
				return true
			})
			go forward(server, client, func(request []byte) bool {
				if bytes.Contains(request, []byte(word)) && !lost.Swap(true) {
					doomed.Store(true)
				}
				return true
			})
		}
	}()
	return listener.Addr().String(), lost
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
