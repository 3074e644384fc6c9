package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// requireRefused requires that every node refuses a claim so, without waiting for any.
func requireRefused(t *testing.T, c *harness.Cluster, item sale.ShopItem, code sale.Code) {
	t.Helper()
	for _, node := range c.Nodes(t) {
		c.Claim(t, node+item.ClaimURL, harness.NewID(t)).RequireProblem(t, http.StatusConflict, code)
	}
}

// overbooked is an edit that must wait until the first item's free wins are stored.
func overbooked(definition sale.Definition) sale.Definition {
	return edited(definition, func(d *sale.Definition) { d.Items[0].Price, d.Items[0].Overbook = 500, 1 })
}

func TestStopsOvertakeAnEditThatMustWait(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("a", 9), harness.Coupon("b", 9), harness.Coupon("c", 9))
	shop := c.Open(t, definition)
	c.Down(t, sale.RoleOrderService, syscall.SIGKILL)
	won := c.Win(t, shop.Items[0].ClaimURL, "alice")
	var editing errgroup.Group
	editing.Go(func() error {
		reply, err := c.Try(t.Context(), putIfMatch(c, overbooked(definition), "*"))
		if err == nil && reply.Status != http.StatusOK && reply.Code() != sale.CodeUnavailable {
			return fmt.Errorf("the edit got %s", reply)
		}
		return err
	})
	database := c.SQL(t)
	require.Eventually(t, func() (pending bool) {
		return database.QueryRowContext(t.Context(), "SELECT pending IS NOT NULL FROM activities WHERE id = ?", shop.ID).Scan(&pending) == nil && pending
	}, harness.Patience, harness.Tick)

	control(t, c, shop.ID, "pause")
	requireRefused(t, c, shop.Items[0], sale.CodePaused)
	awaitItemState(t, c, shop.ID, sale.StatePaused)
	control(t, c, shop.ID, "pause?item=b")
	control(t, c, shop.ID, "resume")
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	requireRefused(t, c, shop.Items[1], sale.CodePaused)
	disableC := func(d *sale.Definition) { d.Items[2].Enabled = new(false) }
	assert.Zero(t, c.Put(t, edited(definition, disableC)).Items[0].Price, "the edit still waits")
	requireRefused(t, c, shop.Items[2], sale.CodePaused)
	control(t, c, shop.ID, "end")
	requireRefused(t, c, shop.Items[0], sale.CodeEnded)

	c.Resume(t, sale.RoleOrderService)
	require.NoError(t, editing.Wait())
	c.RequireOrders(t, shop.ID, won)
	after := c.Activity(t, shop.ID)
	assert.Equal(t, edited(overbooked(definition), disableC), after.Definition())
	assert.Equal(t, sale.StateEnded, after.State)
	assert.True(t, after.Items[1].Paused)
	requireRefused(t, c, shop.Items[0], sale.CodeEnded)
}

func TestEnabledAndAPauseDoNotUndoEachOther(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 9))
	shop := c.Open(t, definition)
	assert.Equal(t, new(true), c.Activity(t, shop.ID).Items[0].Enabled)

	disabled := c.Put(t, edited(definition, func(d *sale.Definition) { d.Enabled = new(false) }))
	assert.False(t, disabled.Paused)
	assert.Equal(t, sale.StatePaused, control(t, c, shop.ID, "resume").State)
	requireRefused(t, c, shop.Items[0], sale.CodePaused)
	control(t, c, shop.ID, "pause")
	assert.Equal(t, sale.StatePaused, c.Put(t, definition).State)
	requireRefused(t, c, shop.Items[0], sale.CodePaused)
	control(t, c, shop.ID, "resume")
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	c.Win(t, shop.Items[0].ClaimURL, "alice")
}

func TestEachOfManyEditorsGetsTheAnswerToTheirOwnEdit(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 100))
	shop := c.Open(t, definition)
	storedWin(t, c, shop.Items[0], "alice")
	var editors errgroup.Group
	for editor := range int64(10) {
		editors.Go(func() error {
			for round := range int64(8) {
				stock, want := 100+editor%4, sale.Code("")
				if (editor+round)%3 == 0 {
					stock, want = 0, sale.CodeStockBelowTaken
				}
				reply, err := c.TryInsist(t.Context(), harness.Request{
					Method: http.MethodPut, Path: activityPath(shop.ID), Token: c.AdminToken, Body: withStock(definition, stock),
				})
				if err != nil {
					return err
				} else if reply.Code() != want {
					return fmt.Errorf("a stock of %d got %s", stock, reply)
				}
			}
			return nil
		})
	}
	require.NoError(t, editors.Wait())
	last := int64(c.Activity(t, shop.ID).Items[0].Stock)
	c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining == last-1 })
}
