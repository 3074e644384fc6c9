package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestTheWebhookCanSkipHistoryAndARefusedEventAndSendAgain(t *testing.T) {
	harness.Alone(t)
	const path, lag = "/admin/v1/webhook", "flashsale_webhook_lag_seconds"
	c := harness.Shared(t)
	await := func(check func(sale.Webhook) bool) sale.Webhook {
		return harness.Await(t, c, path, c.AdminToken, check)
	}
	item := c.Open(t, harness.Activity(t, harness.Coupon("c", 9))).Items[0]
	storedWin(t, c, item, "history")
	assert.Contains(t, c.CLI(t, "webhook", "--skip-all").Output(t), "no --webhook-url")
	history := await(func(w sale.Webhook) bool { return w.Behind == 0 }).Delivered

	storedWin(t, c, item, "alice")
	storedWin(t, c, item, "bob")
	receiver := newWebhookReceiver(t)
	receiver.failWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	service := c.Replace(t, sale.RoleOrderService, "--webhook-url", receiver.url, "--webhook-secret", webhookSecret)
	stuck := await(func(w sale.Webhook) bool { return w.Error != nil })
	assert.Equal(t, history, stuck.Delivered)
	assert.GreaterOrEqual(t, stuck.Behind, int64(2))
	assert.Contains(t, c.CLI(t, "webhook").Output(t), "answered 418")
	require.Eventually(t, func() bool { return c.Metric(t, service.URL, lag) > 0 }, harness.Patience, harness.Tick)
	log, err := os.ReadFile(service.Log)
	require.NoError(t, err)
	assert.Contains(t, string(log), "--skip-all")

	c.CLI(t, "webhook", "--delivered", fmt.Sprint(history+1)).Output(t)
	await(func(w sale.Webhook) bool {
		return w.Error != nil && strings.Contains(*w.Error, fmt.Sprint("event ", history+2))
	})
	receiver.failWith(nil)
	caughtUp := await(func(w sale.Webhook) bool { return w.Behind == 0 })
	assert.Nil(t, caughtUp.Error)
	assert.Nil(t, caughtUp.WaitingSince)
	c.AwaitMetric(t, service.URL, lag, 0)
	first, _ := receiver.await(t, "the later events", func() bool { return true })
	assert.Equal(t, history+2, first[0].ID)

	c.Admin(t, http.MethodPut, path, fmt.Sprintf(`{"delivered": "%d"}`, history)).Require(t, http.StatusOK)
	all, _ := receiver.await(t, "the events again", func() bool {
		return len(receiver.accepted) > 2*len(first)
	})
	assert.True(t, slices.ContainsFunc(all[len(first):], func(event sale.Event) bool { return event.ID == history+1 }))

	for _, bad := range []string{`{}`, `{"delivered": "-1"}`, `{"delivered": "latest"}`, `{"delivered": "999999999"}`} {
		c.Admin(t, http.MethodPut, path, bad).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	}
}
