package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestEveryServiceHasProbesAndNginxHidesMetrics(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	for _, service := range append(c.Nodes(t), c.At(t, "coupon-sync"), c.At(t, "order-service")) {
		c.Get(t, service+"/healthz").Require(t, http.StatusOK)
		c.Get(t, service+"/readyz").Require(t, http.StatusOK)
		assert.Positive(t, c.Metric(t, service, "go_goroutines"))
	}
	for _, path := range []string{"/metrics", "/metrics/", "/metrics?x=1"} {
		c.Get(t, path).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	}
}

func TestAServiceWithoutItsServersIsHealthyButNotReady(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	nowhere := link.New(t, c.Process(t, stack.Redis).Addr)
	mend := nowhere.Cut(t)
	server := c.Process(t, stack.Redis)
	node := c.NewService(t, sale.RoleNode, "--redis-url", strings.Replace(server.URL, server.Addr, nowhere.Addr, 1))
	node.Start(t)

	c.Insist(t, harness.Request{Method: http.MethodGet, Path: node.URL + "/healthz"}).Require(t, http.StatusOK)
	for _, path := range []string{"/readyz", "/api/v1/activities", "/api/v1/activities/any"} {
		reply := c.Get(t, node.URL+path)
		reply.RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
		assert.NotEmpty(t, reply.Header.Get("Retry-After"))
	}
	mend()
	node.WaitReady(t)
}

func TestMetricsCountClaimsAndOrders(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	drop, node, orders := c.Open(t, harness.Activity(t, harness.Coupon("c", 2))), c.At(t, "node-1"), c.At(t, "order-service")
	const stored = `flashsale_orders_stored_total{status="confirmed"}`
	storedBefore := c.Metric(t, orders, stored)
	want := map[string]float64{
		`flashsale_claims_total{outcome="won"}`:             2,
		`flashsale_claims_total{outcome="already_claimed"}`: 1,
		`flashsale_claims_total{outcome="sold_out"}`:        1,
		`flashsale_claim_duration_seconds_count`:            4,
	}
	for series := range want {
		want[series] += c.Metric(t, node, series)
	}

	for _, shopper := range []string{"a", "a", "b", "c"} {
		c.Claim(t, node+drop.Items[0].ClaimURL, shopper)
	}

	for series, value := range want {
		assert.InDelta(t, value, c.Metric(t, node, series), 0, series)
	}
	stacktest.Eventually(t, "two more stored orders", func() bool { return c.Metric(t, orders, stored) >= storedBefore+2 })
}
