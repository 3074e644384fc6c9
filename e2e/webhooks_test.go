package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

var webhookSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the key of the tests' webhooks"))

// webhookReceiver is a shop's endpoint that can be made to fail.
type webhookReceiver struct {
	url string

	mu       sync.Mutex
	failure  http.HandlerFunc
	refused  []int64
	accepted []sale.Event
	// batches has the size of each batch that was accepted.
	batches []int
}

// webhookPost is one event, or a batch.
type webhookPost struct {
	sale.Event
	Data []sale.Event `json:"data"`
}

func (p webhookPost) webhookID() string {
	if p.Data == nil {
		return strconv.FormatInt(p.ID, 10)
	}
	return fmt.Sprintf("%d-%d", p.Data[0].ID, p.Data[len(p.Data)-1].ID)
}

func newWebhookReceiver(t *testing.T) *webhookReceiver {
	t.Helper()
	verifier, err := webhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	receiver := &webhookReceiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The sender was stopped.
		}
		var post webhookPost
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.NoError(t, json.Unmarshal(body, &post))
		assert.Equal(t, post.webhookID(), r.Header.Get("Webhook-Id"))
		if failure := receiver.record(post); failure != nil {
			failure(w, r)
		}
	}))
	t.Cleanup(server.Close)
	receiver.url = server.URL
	return receiver
}

func (r *webhookReceiver) record(post webhookPost) (failure http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := post.Data
	if events == nil {
		events = []sale.Event{post.Event}
	}
	if r.failure != nil {
		r.refused = append(r.refused, events[0].ID)
	} else if r.accepted = append(r.accepted, events...); post.Data != nil {
		r.batches = append(r.batches, len(events))
	}
	return r.failure
}

// failWith sets how tries fail from now on. With nil they succeed.
func (r *webhookReceiver) failWith(failure http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure, r.refused = failure, nil
}

func (r *webhookReceiver) await(t *testing.T, what string, done func() bool) (accepted []sale.Event, refused []int64) {
	t.Helper()
	harness.WaitFor(t, what, func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if accepted, refused = slices.Clone(r.accepted), slices.Clone(r.refused); !done() {
			return errors.New("not yet")
		}
		return nil
	})
	return accepted, refused
}

func (r *webhookReceiver) awaitRefusals(t *testing.T, count int) []int64 {
	t.Helper()
	_, refused := r.await(t, "failed tries", func() bool { return len(r.refused) >= count })
	return refused
}

// requireDelivered requires that each of the feed's events arrives once, and in order.
func (r *webhookReceiver) requireDelivered(t *testing.T, feed *eventFeed) {
	t.Helper()
	want := feed.all(t)
	accepted, _ := r.await(t, "the events", func() bool { return len(r.accepted) >= len(want) })
	require.Equal(t, want, accepted[:len(want)])
}

// pushEventsTo has the events after those of earlier tests pushed to the URL.
func pushEventsTo(t *testing.T, c *harness.Cluster, url string, flags ...string) (*harness.Service, *eventFeed) {
	t.Helper()
	feed := followFeed(t, c)
	_, err := c.SQL(t).ExecContext(t.Context(), "UPDATE positions SET event_id = ?, owner = NULL WHERE name = 'webhook'", feed.lastID)
	require.NoError(t, err)
	return c.Replace(t, sale.RoleOrderService, append(flags, "--webhook-url", url, "--webhook-secret", webhookSecret)...), feed
}

func TestWebhooksArriveInOrderOverFailuresAndARestart(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	receiver := newWebhookReceiver(t)
	service, feed := pushEventsTo(t, c, receiver.url)
	item := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 10))).Items[0]
	paidOrder(t, c, item, "alice")
	receiver.requireDelivered(t, feed)

	receiver.failWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	paidOrder(t, c, item, "bob")
	refused := receiver.awaitRefusals(t, 2)
	assert.Len(t, slices.Compact(refused), 1, "later events wait behind the one that fails")
	receiver.failWith(nil)
	paidOrder(t, c, item, "carol")
	receiver.requireDelivered(t, feed)
	assert.GreaterOrEqual(t, c.Metric(t, service.URL, `flashsale_webhook_deliveries_total{result="error"}`), 2.0)

	// A receiver that never answers holds up neither orders nor the service's stop.
	receiver.failWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	paidOrder(t, c, item, "dave")
	receiver.awaitRefusals(t, 1)
	paidOrder(t, c, item, "erin")
	service.Stop()
	receiver.failWith(nil)
	service.Start(t)
	service.WaitReady(t)
	paidOrder(t, c, item, "frank")
	receiver.requireDelivered(t, feed)
	assert.Empty(t, receiver.batches)
}

func TestEventsThatWaitArePostedInBatches(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	receiver := newWebhookReceiver(t)
	receiver.failWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	_, feed := pushEventsTo(t, c, receiver.url, "--webhook-batch", "4")
	storedWins(t, c, c.Open(t, harness.Activity(t, harness.Coupon("c", 9))), 9)
	receiver.awaitRefusals(t, 1)
	receiver.failWith(nil)
	receiver.requireDelivered(t, feed)
	receiver.await(t, "full batches", func() bool { return slices.Max(receiver.batches) == 4 })
}

func TestTheExampleShopGoesFromTokenToCheckout(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	program := filepath.Join(t.TempDir(), "shop")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "flashsale/examples/shop").CombinedOutput()
	require.NoError(t, err, "%s", output)
	address := servers.Addr(stack.FreePort())
	_, feed := pushEventsTo(t, c, "http://"+address+"/events")

	shop := exec.CommandContext(t.Context(), program, "-dir", c.Dir, "-listen", address)
	shop.Env = append(os.Environ(), "FLASHSALE_WEBHOOK_SECRET="+webhookSecret)
	output, err = shop.CombinedOutput()
	require.NoError(t, err, "%s", output)

	events := feed.all(t)
	n := slices.IndexFunc(events, func(e sale.Event) bool { return e.Type == "order.confirmed" && e.Order.ShopperID == "customer-42" })
	require.GreaterOrEqual(t, n, 0)
	assert.Contains(t, string(output), "order "+events[n].Order.ID.String()+" to customer-42")
	requireUnits(t, c, events[n].Order.ActivityID, sale.Counts{Available: 9, Sold: 1})
	for _, line := range []string{"amount, so pay 39100", "percent, so pay 36100", "free_shipping, so pay 39900"} {
		assert.Contains(t, string(output), line+" in place of 41100")
	}
}
