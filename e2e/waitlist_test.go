package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestEveryReturnedUnitGoesToTheLineWhileScriptsHammer(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 500, 1))
	definition.Waitlist = true
	id, claimURL := definition.ID, c.Open(t, definition).Items[0].ClaimURL
	c.Do(t, c.EntryRequest(id, "shoe", "eager", 1)).RequireProblem(t, http.StatusConflict, sale.CodeInStock)
	order := c.Stored(t, c.Win(t, claimURL, "first")).ID
	c.Do(t, c.EntryRequest(id, "shoe", "first", 1)).RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)

	bot, line := harness.NewID(t), []string{"ann", "bob", "cat", "dan", "eve"}
	c.Enter(t, id, "shoe", bot, 1)
	leaver := c.Enter(t, id, "shoe", "leaver", 1)
	for _, shopper := range line {
		c.Enter(t, id, "shoe", shopper, 1)
	}
	c.Withdraw(t, id, "leaver", leaver).Require(t, http.StatusOK)
	c.Enter(t, id, "shoe", "leaver", 1)
	c.Admin(t, http.MethodPost, "/admin/v1/blocks", sale.BlockRequest{ShopperIDs: []string{bot}}).Require(t, http.StatusOK)
	for _, node := range c.Nodes(t) {
		harness.Await(t, c, node+"/api/v1/activities/"+id+"/eligibility", c.Token(bot), func(e sale.Eligibility) bool { return !e.Items[0].Eligible })
	}
	c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return *a.Items[0].Waiting == 7 && a.Items[0].EntryURL != "" })

	// Those who wait keep their price and their place, though the list is closed and the gate rebuilt.
	definition.Waitlist, definition.Items[0].Price = false, 900
	c.Put(t, definition)
	c.Admin(t, http.MethodPost, "/admin/v1/activities/"+id+"/rebuild", nil).Require(t, http.StatusOK)
	c.Insist(t, c.EntryRequest(id, "shoe", "late", 1)).RequireProblem(t, http.StatusConflict, sale.CodeEntriesClosed)
	require.Equal(t, new(int64(7)), c.AwaitEntry(t, id, "leaver", sale.EntryWaiting).Position)

	hammering, stop := context.WithCancel(t.Context())
	var scripts sync.WaitGroup
	var tries atomic.Int64
	for _, node := range c.Nodes(t) {
		scripts.Go(func() {
			for hammering.Err() == nil {
				if reply, _ := c.Try(hammering, c.ClaimRequest(node+claimURL, fmt.Sprint("script", tries.Add(1)))); reply != nil {
					assert.NotEqual(t, http.StatusAccepted, reply.Status)
				}
			}
		})
	}
	defer scripts.Wait()
	defer stop()
	for _, shopper := range line {
		before := tries.Load()
		c.Admin(t, http.MethodPost, "/admin/v1/orders/"+order.String()+"/cancel", nil).Require(t, http.StatusOK)
		entry := c.AwaitEntry(t, id, shopper, sale.EntryWon)
		require.Greater(t, tries.Load(), before)
		won := harness.Decode[sale.Order](t, c.As(t, shopper, http.MethodGet, "/api/v1/orders/"+entry.OrderID.String(), nil))
		require.Equal(t, []any{sale.StatusUnpaid, int64(500), &entry.ID}, []any{won.Status, won.Amount, won.EntryID})
		c.Withdraw(t, id, shopper, entry.ID).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		order = won.ID
	}
	stop()
	assert.Equal(t, new(sale.SkippedBlocked), c.AwaitEntry(t, id, bot, sale.EntrySkipped).Reason)
	c.RequireCleanAudit(t, id)
	c.Admin(t, http.MethodPost, "/admin/v1/activities/"+id+"/end", nil).Require(t, http.StatusOK)
	assert.Nil(t, c.AwaitEntry(t, id, "leaver", sale.EntryLost).Position)
	assert.Len(t, c.Entries(t, id), 8)
}

func TestAReleaseAndAResumeServeTheLineByThemselves(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c10", 2))
	definition.Waitlist, definition.Items[0].Releases = true, []sale.Release{{At: definition.EndsAt.Add(-time.Minute), Units: 2}}
	id, activity := definition.ID, "/admin/v1/activities/"+definition.ID
	c.Open(t, definition)
	c.Enter(t, id, "c10", "ann", 1)
	c.Enter(t, id, "c10", "bob", 1)

	definition.Items[0].Releases = []sale.Release{{At: time.Now().Add(time.Second), Units: 1}, {At: definition.EndsAt.Add(-time.Minute), Units: 1}}
	c.Put(t, definition)
	won := c.Stored(t, *c.AwaitEntry(t, id, "ann", sale.EntryWon).OrderID)
	require.NotNil(t, won.CouponCode)
	require.False(t, won.ClaimedAt.Before(definition.Items[0].Releases[0].At.Truncate(time.Millisecond)))

	c.Admin(t, http.MethodPost, activity+"/pause", nil).Require(t, http.StatusOK)
	definition.Items[0].Releases = nil
	c.Put(t, definition)
	c.RequireCleanAudit(t, id)
	require.Equal(t, new(int64(1)), c.AwaitEntry(t, id, "bob", sale.EntryWaiting).Position)
	c.Admin(t, http.MethodPost, activity+"/resume", nil).Require(t, http.StatusOK)
	c.AwaitEntry(t, id, "bob", sale.EntryWon)
	c.RequireCleanAudit(t, id)
}

func TestAFreeEntryWinsAtItsPriceAndKeepsItsItemFromOverbooking(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("poster", 0, 0))
	definition.Waitlist = true
	id, activity := definition.ID, "/admin/v1/activities/"+definition.ID
	c.Open(t, definition)
	c.Enter(t, id, "poster", "ann", 1)
	c.Enter(t, id, "poster", "bob", 1)

	definition.Items[0].Price, definition.Items[0].Stock, definition.Items[0].Overbook = 500, 1, 1
	c.Admin(t, http.MethodPut, activity, definition).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.RequireCleanAudit(t, id)
	c.Admin(t, http.MethodPost, activity+"/rebuild", nil).Require(t, http.StatusOK)
	for _, query := range []string{"", "?dry_run=true"} {
		c.Admin(t, http.MethodPut, activity+query, definition).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	}

	definition.Items[0].Overbook = 0
	c.Put(t, definition)
	won := c.Stored(t, *c.AwaitEntry(t, id, "ann", sale.EntryWon).OrderID)
	assert.Equal(t, []any{sale.StatusConfirmed, int64(0)}, []any{won.Status, won.Amount})
	c.RequireCleanAudit(t, id)
	c.AwaitEntry(t, id, "bob", sale.EntryWaiting)
}
