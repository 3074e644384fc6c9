package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/stack/stacktest"
)

// WaitFor waits until check returns nil, and fails with its last error if it never does.
func WaitFor(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	stacktest.WaitFor(t, what, check)
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9]+`)

// NewID returns an id, for an activity or anything else, that names the test and is never repeated.
func NewID(t testing.TB) string {
	name := notInID.ReplaceAllString(strings.TrimPrefix(t.Name(), "Test"), "-")
	return name[:min(len(name), 40)] + "-" + rand.Text()[:10]
}

// Activity returns a definition in CNY with a new id, which is open now and for an hour.
func Activity(t testing.TB, items ...sale.Item) sale.Definition {
	definition := sale.Definition{ID: NewID(t), Header: sale.DefaultHeader(), Items: items}
	now := time.Now().UTC().Truncate(time.Second)
	definition.Title, definition.Currency = definition.ID, "CNY"
	definition.StartsAt, definition.EndsAt = now.Add(-time.Minute), now.Add(time.Hour)
	return definition
}

// Item returns an item that must be paid for, unless its price is 0.
func Item(id string, price, stock int64) sale.Item {
	item := sale.DefaultItem()
	item.ID, item.Title, item.Price, item.Stock = id, id, price, sale.OwnStock(stock)
	return item
}

// Coupon returns a free coupon worth 1000.
func Coupon(id string, stock int64) sale.Item {
	item := Item(id, 0, stock)
	item.Coupon = &sale.CouponTerms{Value: 1000}
	return item
}

// Put creates or replaces an activity, and requires success.
func (c *Cluster) Put(t testing.TB, definition sale.Definition) sale.AdminActivity {
	t.Helper()
	return Decode[sale.AdminActivity](t, c.Admin(t, http.MethodPut, "/admin/v1/activities/"+definition.ID, definition))
}

// Open puts an activity and waits until every node lists it: with its claim
// URLs, if it has started.
func (c *Cluster) Open(t testing.TB, definition sale.Definition) sale.ShopActivity {
	t.Helper()
	c.Put(t, definition)
	return c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool {
		return len(listed.Items) == len(definition.Items) && (listed.State == sale.StateUpcoming || listed.State == sale.StateEntering || listed.Items[0].ClaimURL != "")
	})
}

// AwaitNodes waits until every node lists an activity as check wants it.
func (c *Cluster) AwaitNodes(t testing.TB, id string, check func(sale.ShopActivity) bool) (listed sale.ShopActivity) {
	t.Helper()
	for _, node := range c.Nodes(t) {
		listed = Await(t, c, node+"/api/v1/activities/"+id, "", check)
	}
	return listed
}

// Activity returns an activity as an admin reads it, with its counts.
func (c *Cluster) Activity(t testing.TB, id string) sale.AdminActivity {
	t.Helper()
	return Decode[sale.AdminActivity](t, c.Admin(t, http.MethodGet, "/admin/v1/activities/"+id, nil))
}

// ClaimRequest returns a shopper's claim, for Try. A claim URL goes through
// nginx; put a node's base URL before it to reach that node.
func (c *Cluster) ClaimRequest(claimURL, shopper string) Request {
	return Request{Method: http.MethodPost, Path: claimURL, Token: c.Token(shopper)}
}

// TokenWith returns a shopper's token with one more claim, for an audience.
func (c *Cluster) TokenWith(shopper, claim string, values ...string) string {
	return token.Config{Secret: c.JWTSecret}.SignWith(shopper, time.Now().Add(time.Hour), map[string][]string{claim: values})
}

// Claim sends a claim for one unit, and returns any reply.
func (c *Cluster) Claim(t testing.TB, claimURL, shopper string) *Reply {
	t.Helper()
	return c.Do(t, c.ClaimRequest(claimURL, shopper))
}

// Win requires a claim to win, and returns the order's id.
func (c *Cluster) Win(t testing.TB, claimURL, shopper string) sale.OrderID {
	t.Helper()
	return c.Claim(t, claimURL, shopper).Require(t, http.StatusAccepted).OrderID()
}

// OrderID returns the order_id of a win or of already_claimed, and otherwise 0.
func (r *Reply) OrderID() sale.OrderID {
	var body struct {
		OrderID sale.OrderID `json:"order_id"`
	}
	_ = json.Unmarshal(r.Body, &body)
	return body.OrderID
}

// Stored waits until an order is in the ledger.
func (c *Cluster) Stored(t testing.TB, id sale.OrderID) sale.Order {
	t.Helper()
	return Await(t, c, "/admin/v1/orders/"+id.String(), c.AdminToken, func(order sale.Order) bool { return order.Status != sale.StatusQueued })
}

// AwaitStatus waits until an order has that status.
func (c *Cluster) AwaitStatus(t testing.TB, id sale.OrderID, status sale.Status) sale.Order {
	t.Helper()
	return Await(t, c, "/admin/v1/orders/"+id.String(), c.AdminToken, func(order sale.Order) bool { return order.Status == status })
}

// Orders returns the stored orders of an activity.
func (c *Cluster) Orders(t testing.TB, activityID string) []sale.Order {
	t.Helper()
	return List[sale.Order](t, c, "/admin/v1/orders?activity="+activityID, c.AdminToken)
}

// AtRest waits until an activity has nothing in flight, and returns its audit.
func (c *Cluster) AtRest(t testing.TB, activityID string) sale.Audit {
	t.Helper()
	return Await(t, c, "/admin/v1/audit?activity="+activityID, c.AdminToken, func(audit sale.Audit) bool { return audit.InFlight == 0 })
}

// RequireCleanAudit waits until an activity has nothing in flight, and requires that its promises hold.
func (c *Cluster) RequireCleanAudit(t testing.TB, activityID string) {
	t.Helper()
	audit := c.AtRest(t, activityID)
	require.Empty(t, audit.Problems)
	require.True(t, audit.OK)
}

// Payment returns the notice of a new, successful payment of an order's amount.
func Payment(order sale.Order) sale.Notice {
	return sale.Notice{
		OrderID: order.ID.String(), PaymentID: "pay-" + rand.Text(), Status: sale.PaymentSucceeded,
		Amount: order.Amount, Currency: order.Currency,
	}
}

// NoticeRequest returns a payment notice, signed at that time, for Try or Do.
// The body is a sale.Notice, or anything else that a Request takes.
func (c *Cluster) NoticeRequest(t testing.TB, body any, at time.Time) Request {
	t.Helper()
	payload, err := encode(body)
	require.NoError(t, err)
	signer, err := webhooks.NewWebhook(c.PaymentSecret)
	require.NoError(t, err)
	id := "msg-" + rand.Text()
	signature, err := signer.Sign(id, at, payload)
	require.NoError(t, err)
	return Request{Method: http.MethodPost, Path: "/api/v1/payments", Body: payload, Header: http.Header{
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"Webhook-Signature": {signature},
	}}
}

// Pay sends a signed notice, requires 200 and returns the outcome.
func (c *Cluster) Pay(t testing.TB, notice sale.Notice) sale.Payment {
	t.Helper()
	return Decode[sale.Payment](t, c.Do(t, c.NoticeRequest(t, notice, time.Now())))
}
