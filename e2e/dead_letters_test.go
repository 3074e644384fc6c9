package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

const deadLettersMetric = "flashsale_dead_letters"

// awaitDeadLetter waits for a dead letter whose message holds the text.
func awaitDeadLetter(t *testing.T, c *harness.Cluster, text string) sale.DeadLetter {
	t.Helper()
	holdsText := func(letter sale.DeadLetter) bool { return strings.Contains(letter.Body, text) }
	letters := harness.Await(t, c, "/admin/v1/dead-letters", c.AdminToken, func(page sale.Page[sale.DeadLetter]) bool {
		return slices.ContainsFunc(page.Data, holdsText)
	}).Data
	return letters[slices.IndexFunc(letters, holdsText)]
}

func awaitQueueLength(t *testing.T, channel *amqp.Channel, least int) {
	t.Helper()
	harness.WaitFor(t, "the queue", func(context.Context) error {
		state, err := channel.QueueDeclarePassive(queue.OrderQueue, true, false, false, false, nil)
		if err == nil && state.Messages < least {
			err = fmt.Errorf("it has %d messages", state.Messages)
		}
		return err
	})
}

func TestBadMessagesAmidGoodOnesBecomeDeadLetters(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 3)))
	claimURL, unlucky, junk := shop.Items[0].ClaimURL, harness.NewID(t), "junk "+harness.NewID(t)
	mend := c.RefuseOrdersOf(t, unlucky)
	service := c.Replace(t, sale.RoleOrderService, "--retry-delays", "50ms,300ms")
	lettersBefore := float64(len(harness.List[sale.DeadLetter](t, c, "/admin/v1/dead-letters", c.AdminToken)))

	// With the service stopped, the four messages wait and reach it together.
	service.Stop()
	channel := c.AMQP(t)
	first := c.Win(t, claimURL, "alice")
	failing := c.Win(t, claimURL, unlucky)
	require.NoError(t, channel.PublishWithContext(t.Context(), queue.Exchange, queue.RoutingKey, true, false, amqp.Publishing{Body: []byte(junk)}))
	last := c.Win(t, claimURL, "bob")
	awaitQueueLength(t, channel, 4)
	started := time.Now()
	service.Start(t)
	service.WaitReady(t)
	c.AwaitStatus(t, first, sale.StatusConfirmed)
	c.AwaitStatus(t, last, sale.StatusConfirmed)

	letter, junkLetter := awaitDeadLetter(t, c, unlucky), awaitDeadLetter(t, c, junk)
	assert.Equal(t, shop.ID, letter.ActivityID)
	assert.Equal(t, []sale.OrderID{failing}, letter.OrderIDs)
	assert.Equal(t, 3, letter.Attempts)
	assert.GreaterOrEqual(t, letter.FailedAt.Sub(started), 350*time.Millisecond, "the tries did not wait")
	assert.Contains(t, letter.Error, "a trigger refuses this order")
	assert.Empty(t, junkLetter.OrderIDs)
	c.AwaitMetric(t, service.URL, deadLettersMetric, lettersBefore+2)
	log, err := os.ReadFile(service.Log)
	require.NoError(t, err)
	assert.Regexp(t, `"level":"ERROR".*dead letter.*a trigger refuses this order`, string(log))

	// The win is not lost meanwhile: it reads as queued, and holds its unit through a rebuild.
	c.Admin(t, http.MethodPost, "/admin/v1/activities/"+shop.ID+"/rebuild", nil).Require(t, http.StatusOK)
	assert.Equal(t, sale.StatusQueued, harness.Decode[sale.Order](t, c.As(t, unlucky, http.MethodGet, orderPath(failing), nil)).Status)
	assert.Equal(t, sale.Counts{Held: 1, Sold: 2}, c.Activity(t, shop.ID).Items[0].Counts)
	assert.Regexp(t, "win_kept .*dead letters", c.CLI(t, "audit", "--activity", shop.ID).Stdout)

	letterID, junkID := strconv.FormatInt(letter.ID, 10), strconv.FormatInt(junkLetter.ID, 10)
	assert.Regexp(t, `(?m)^`+letterID+` .* `+shop.ID+` +1 +3 .*a trigger refuses`, c.CLI(t, "dead-letters").Output(t))
	assert.Contains(t, printedJSON[sale.Page[sale.DeadLetter]](t, c, "dead-letters", "list").Data, letter)
	requireExit(t, c.CLI(t, "dead-letters", "discard", letterID), 4, "conflict")
	assert.Regexp(t, "win_kept .*"+junkID+" cannot be read", c.CLI(t, "audit").Stdout)
	requireExit(t, c.CLI(t, "dead-letters", "discard", junkID), 4, "only be discarded by force")
	c.CLI(t, "dead-letters", "discard", junkID, "--force").Output(t)

	assert.Contains(t, printedJSON[map[string][]string](t, c, "dead-letters", "replay", "--all")["replayed"], letterID)
	assert.True(t, awaitDeadLetter(t, c, unlucky).FailedAt.After(letter.FailedAt), "a replay that fails is listed again")

	mend()
	replay := c.CLI(t, "dead-letters", "replay", junkID, letterID, "--json")
	requireExit(t, replay, 3, "dead letter "+junkID)
	assert.JSONEq(t, `{"replayed": ["`+letterID+`"]}`, replay.Stdout)
	c.AwaitStatus(t, failing, sale.StatusConfirmed)
	c.AwaitMetric(t, service.URL, deadLettersMetric, lettersBefore)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 3})
}

func TestARetryStoresAMessageWhoseCauseHasPassed(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 1)))
	db, unlucky := c.SQL(t), harness.NewID(t)
	mend := c.RefuseOrdersOf(t, unlucky)
	c.Replace(t, sale.RoleOrderService, "--retry-delays", strings.Repeat("200ms,", 500)+"1s")
	id := c.Win(t, shop.Items[0].ClaimURL, unlucky)
	harness.WaitFor(t, "a failed try", func(ctx context.Context) error {
		return db.QueryRowContext(ctx, "SELECT 1 FROM parked_claims WHERE order_id = ?", int64(id)).Scan(new(int))
	})
	assert.NotContains(t, c.Admin(t, http.MethodGet, "/admin/v1/dead-letters", nil).String(), unlucky)

	mend()
	c.AwaitStatus(t, id, sale.StatusConfirmed)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}

func TestASQLOutageSpendsNoRetries(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 1)))
	ledger := c.Process(t, stack.MySQL)
	toLedger := link.New(t, ledger.Addr)
	// A try spent on the outage would keep the order waiting for an hour.
	service := c.Replace(t, sale.RoleOrderService, "--retry-delays", "1h", "--mysql-url", strings.Replace(ledger.URL, ledger.Addr, toLedger.Addr, 1))
	logged, err := os.ReadFile(service.Log)
	require.NoError(t, err)

	mend := toLedger.Cut(t)
	id := c.Win(t, shop.Items[0].ClaimURL, "alice")
	harness.WaitFor(t, "a try during the outage", func(context.Context) error {
		log, err := os.ReadFile(service.Log)
		if err == nil && !strings.Contains(string(log[len(logged):]), "store orders") {
			err = fmt.Errorf("the log has only %s", log[len(logged):])
		}
		return err
	})
	mend()

	c.AwaitStatus(t, id, sale.StatusConfirmed)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
}
