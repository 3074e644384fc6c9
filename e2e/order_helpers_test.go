package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func orderPath(id sale.OrderID) string      { return "/api/v1/orders/" + id.String() }
func adminOrderPath(id sale.OrderID) string { return "/admin/v1/orders/" + id.String() }

// storedWin wins a unit of the item, and waits until its order is stored.
func storedWin(t testing.TB, c *harness.Cluster, item sale.ShopItem, shopper string) sale.Order {
	t.Helper()
	return c.Stored(t, c.Win(t, item.ClaimURL, shopper))
}

func paidOrder(t testing.TB, c *harness.Cluster, item sale.ShopItem, shopper string) sale.Order {
	t.Helper()
	order := storedWin(t, c, item, shopper)
	require.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)
	return c.Stored(t, order.ID)
}

// awaitItemState waits until every node shows the activity's first item in that state.
func awaitItemState(t testing.TB, c *harness.Cluster, activityID string, state sale.State) {
	t.Helper()
	c.AwaitNodes(t, activityID, func(listed sale.ShopActivity) bool { return listed.Items[0].State == state })
}

// awaitRefusal waits until every node refuses the first item with that state. No claim may win meanwhile.
func awaitRefusal(t testing.TB, c *harness.Cluster, shop sale.ShopActivity, state sale.State) {
	t.Helper()
	awaitItemState(t, c, shop.ID, state)
	for _, node := range c.Nodes(t) {
		harness.WaitFor(t, "a refusal as "+string(state), func(context.Context) error {
			refusal := c.Claim(t, node+shop.Items[0].ClaimURL, harness.NewID(t)).RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
			if refusal.State != state {
				return fmt.Errorf("%s says %s", node, refusal.State)
			}
			return nil
		})
	}
}

// winOnceReturned claims until a returned unit has reached the node. Refusals take no stock.
func winOnceReturned(t testing.TB, c *harness.Cluster, claimURL, shopper string) (id sale.OrderID) {
	t.Helper()
	harness.WaitFor(t, "a win", func(context.Context) error {
		reply := c.Claim(t, claimURL, shopper)
		if reply.Status != http.StatusAccepted {
			return errors.New(reply.String())
		}
		id = reply.OrderID()
		return nil
	})
	return id
}

// requireUnits requires a clean audit at rest, and then the counts of the first item.
func requireUnits(t testing.TB, c *harness.Cluster, activityID string, want sale.Counts) {
	t.Helper()
	c.RequireCleanAudit(t, activityID)
	require.Equal(t, want, c.Activity(t, activityID).Items[0].Counts)
}

// storedWins has that many new shoppers win the first item at once.
func storedWins(t testing.TB, c *harness.Cluster, shop sale.ShopActivity, count int) []sale.Order {
	t.Helper()
	claims := make([]harness.Request, count)
	for n := range claims {
		claims[n] = c.ClaimRequest(shop.Items[0].ClaimURL, "shopper-"+strconv.Itoa(n))
	}
	for _, reply := range c.AtOnce(t, claims...) {
		reply.Require(t, http.StatusAccepted)
	}
	c.AtRest(t, shop.ID)
	orders := c.Orders(t, shop.ID)
	require.Len(t, orders, count)
	return orders
}

// eventFeed reads the feed as a shop does, and requires that it has no gaps.
type eventFeed struct {
	cluster *harness.Cluster
	cursor  string
	lastID  int64
	events  []sale.Event
}

// followFeed starts at the feed's present end, past the events of earlier tests.
func followFeed(t testing.TB, c *harness.Cluster) *eventFeed {
	t.Helper()
	feed := &eventFeed{cluster: c}
	require.NoError(t, c.SQL(t).QueryRowContext(t.Context(), "SELECT event_id FROM positions WHERE name = 'head'").Scan(&feed.lastID))
	feed.cursor = httpapi.Cursor(strconv.FormatInt(feed.lastID, 10))
	return feed
}

// readPage returns how many events it got.
func (f *eventFeed) readPage(t testing.TB, limit int) int {
	t.Helper()
	path := fmt.Sprintf("/admin/v1/events?limit=%d&cursor=%s", limit, f.cursor)
	page := harness.Decode[sale.Page[sale.Event]](t, f.cluster.Admin(t, http.MethodGet, path, nil))
	require.NotNil(t, page.Next)
	require.LessOrEqual(t, len(page.Data), limit)
	for _, event := range page.Data {
		f.lastID++
		require.Equal(t, f.lastID, event.ID)
	}
	f.cursor, f.events = *page.Next, append(f.events, page.Data...)
	return len(page.Data)
}

// all catches up, and returns the events since the start.
func (f *eventFeed) all(t testing.TB) []sale.Event {
	t.Helper()
	const limit = 1000
	for more := true; more; {
		more = f.readPage(t, limit) == limit
	}
	return f.events
}

// of catches up, and returns the events of one order.
func (f *eventFeed) of(t testing.TB, id sale.OrderID) (events []sale.Event) {
	t.Helper()
	for _, event := range f.all(t) {
		if event.Order != nil && event.Order.ID == id {
			events = append(events, event)
		}
	}
	return events
}

// requireHistory requires that an order's events are exactly these.
func (f *eventFeed) requireHistory(t testing.TB, id sale.OrderID, want ...sale.EventType) {
	t.Helper()
	var got []sale.EventType
	for _, event := range f.of(t, id) {
		got = append(got, event.Type)
	}
	require.Equal(t, want, got)
}
