package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// withField serves one definition, with JSON text put before its fields.
func withField(definition sale.Definition, field string) http.HandlerFunc {
	encoded, _ := json.Marshal(definition)
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data": [{%s, %s]}`, field, encoded[1:])
	}
}

// step lets exactly one poll read a reply, and returns once that poll is over.
// Until the next step, polls fail.
func (u *mockUpstream) step(t *testing.T, reply http.HandlerFunc) {
	t.Helper()
	var polls atomic.Int64
	u.reply.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if polls.Add(1) == 1 {
			reply(w, r)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	})))
	require.Eventually(t, func() bool { return polls.Load() > 1 }, harness.Patience, harness.Tick)
}

// requireSeen requires a trouble to be in `flashsale cluster`, the log and the metric.
func (u *mockUpstream) requireSeen(t *testing.T, trouble, id, words string) {
	t.Helper()
	assert.Regexp(t, id+": .*"+words, u.cluster.CLI(t, "cluster").Output(t))
	log, err := os.ReadFile(u.service.Log)
	require.NoError(t, err)
	assert.Regexp(t, `"level":"WARN".*`+strings.TrimSuffix(trouble, "ed")+`.*`+id, string(log))
	assert.Positive(t, u.cluster.Metric(t, u.service.URL, `flashsale_upstream_entries{trouble="`+trouble+`"}`))
}

func TestACouponServiceDrivesARunningSale(t *testing.T) {
	harness.Alone(t)
	u := newMockUpstream(t, "--upstream-missing", "disable")
	c := u.cluster
	definition := harness.Activity(t, harness.Coupon("ten", 1), harness.Coupon("fifty", 9), harness.Coupon("unwanted", 9))
	definition.Pools, definition.Items[1].Pool = []sale.Pool{{ID: "budget", Stock: 9}}, "budget"
	definition.Items[1].Releases = []sale.Release{{At: definition.EndsAt.Add(-time.Second), Units: 1}}
	id := definition.ID
	u.serve(t, onePerPage(definition))
	shop := c.AwaitNodes(t, id, func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" })
	ten, fifty := shop.Items[0], shop.Items[1]
	c.Win(t, ten.ClaimURL, "alice")
	c.Win(t, fifty.ClaimURL, "alice")
	assert.Equal(t, &sale.Upstream{}, c.Activity(t, id).Upstream)
	disabled := func(d sale.Definition) sale.Definition {
		return edited(d, func(d *sale.Definition) { d.Enabled = new(false) })
	}
	reopen := func(t *testing.T) {
		u.serve(t, onePerPage(definition))
		awaitItemState(t, c, id, sale.StateOpen)
	}

	t.Run("a restock with withdrawn items", func(t *testing.T) {
		definition = edited(withStock(definition, 9), func(d *sale.Definition) {
			d.Items, d.Pools, d.EndsAt = d.Items[:1], nil, d.EndsAt.Add(-time.Minute)
		})
		u.step(t, onePerPage(definition))
		requireRefused(t, c, fifty, sale.CodePaused)
		winOnceReturned(t, c, ten.ClaimURL, "bob")
		after := c.Activity(t, id)
		require.Len(t, after.Items, 2, "the item with no orders is dropped")
		assert.True(t, after.Items[1].Disabled())
		assert.Nil(t, after.Upstream.Error)

		u.serve(t, onePerPage(definition))
		assert.Equal(t, after.Revision, c.Activity(t, id).Revision)
		u.requireSeen(t, "warned", id, "disabled: fifty")
	})
	t.Run("paused points to enabled", func(t *testing.T) {
		u.step(t, withField(definition, `"paused": true`))
		after := c.Activity(t, id)
		assert.Equal(t, sale.StateOpen, after.State)
		assert.Equal(t, sale.WarnIgnoredField, after.Upstream.Warnings[len(after.Upstream.Warnings)-1].Code)
	})
	t.Run("a typo changes nothing", func(t *testing.T) {
		u.serve(t, withField(withStock(definition, 50), `"titel": "x"`))
		after := c.Activity(t, id)
		assert.Contains(t, *after.Upstream.Error, "titel")
		assert.EqualValues(t, 9, after.Items[0].Stock)
		c.Win(t, ten.ClaimURL, "carol")
		u.requireSeen(t, "skipped", id, "titel")
	})
	t.Run("a stop beside a typo", func(t *testing.T) {
		u.step(t, withField(disabled(definition), `"titel": "x"`))
		requireRefused(t, c, ten, sale.CodePaused)
		awaitItemState(t, c, id, sale.StatePaused)
		reopen(t)
		assert.Nil(t, c.Activity(t, id).Upstream.Error)
	})
	t.Run("an item's stop in an edit that orders forbid", func(t *testing.T) {
		u.step(t, onePerPage(edited(withStock(definition, 0), func(d *sale.Definition) { d.Items[0].Enabled = new(false) })))
		requireRefused(t, c, ten, sale.CodePaused)
		assert.Contains(t, *c.Activity(t, id).Upstream.Error, "already held or sold")
		reopen(t)
	})
	t.Run("a stop behind an edit that must wait", func(t *testing.T) {
		c.Down(t, sale.RoleOrderService, syscall.SIGKILL)
		c.Win(t, ten.ClaimURL, "dave")
		u.step(t, onePerPage(overbooked(definition)))
		assert.Contains(t, *c.Activity(t, id).Upstream.Error, "waits")
		u.step(t, onePerPage(disabled(overbooked(definition))))
		requireRefused(t, c, ten, sale.CodePaused)
		c.Resume(t, sale.RoleOrderService)
		c.AtRest(t, id)
		reopen(t)
	})
	t.Run("a deletion", func(t *testing.T) {
		u.step(t, onePerPage())
		once := c.Activity(t, id)
		assert.Equal(t, sale.StateOpen, once.State, "one poll may have missed it")
		assert.WithinDuration(t, time.Now(), *once.Upstream.MissingSince, harness.Patience)
		u.step(t, onePerPage())
		requireRefused(t, c, ten, sale.CodePaused)
		u.serve(t, onePerPage())
		assert.Equal(t, once.Upstream.MissingSince, c.Activity(t, id).Upstream.MissingSince)
		u.requireSeen(t, "missing", id, "no longer listed")
		reopen(t)
		assert.Nil(t, c.Activity(t, id).Upstream.MissingSince)
	})
	c.RequireCleanAudit(t, id)

	t.Run("deleting a listed sale undoes neither its end nor its pause", func(t *testing.T) {
		for action, want := range map[string]sale.State{"end": sale.StateEnded, "pause": sale.StatePaused} {
			other := harness.Activity(t, harness.Coupon("c", 9))
			remove := func() { c.Admin(t, http.MethodDelete, activityPath(other.ID), nil).Require(t, http.StatusOK) }
			u.serve(t, onePerPage(other))
			control(t, c, other.ID, action)
			remove()
			u.serve(t, onePerPage(other))
			assert.Equal(t, want, c.Activity(t, other.ID).State)

			// Once the id has left the list, it is free for a new sale.
			u.step(t, onePerPage())
			remove()
			u.step(t, onePerPage())
			u.step(t, onePerPage())
			u.serve(t, onePerPage(other))
			assert.Equal(t, sale.StateOpen, c.Activity(t, other.ID).State)
		}
	})
}
