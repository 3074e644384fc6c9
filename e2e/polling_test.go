package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const upstreamToken = "token-of-the-mock-upstream"

// mockUpstream is a coupon service that the cluster's coupon-sync polls.
type mockUpstream struct {
	cluster *harness.Cluster
	service *harness.Service
	reply   atomic.Pointer[http.HandlerFunc]
	// polls counts the requests for the first page.
	polls atomic.Int64
}

func newMockUpstream(t *testing.T, flags ...string) *mockUpstream {
	t.Helper()
	u := &mockUpstream{cluster: harness.Shared(t)}
	u.reply.Store(new(onePerPage()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+upstreamToken, r.Header.Get("Authorization"))
		if !r.URL.Query().Has("cursor") {
			u.polls.Add(1)
		}
		(*u.reply.Load())(w, r)
	}))
	t.Cleanup(server.Close)
	u.service = u.cluster.Replace(t, sale.RoleCouponSync,
		append(flags, "--upstream-url", server.URL, "--upstream-token", upstreamToken, "--upstream-interval", "100ms")...)
	return u
}

func onePerPage(definitions ...sale.Definition) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		at, _ := strconv.Atoi(r.URL.Query().Get("cursor")) // The first page has none.
		page := sale.Page[sale.Definition]{Data: []sale.Definition{}}
		if at < len(definitions) {
			page.Data = definitions[at : at+1]
		}
		if at+1 < len(definitions) {
			page.Next = new(strconv.Itoa(at + 1))
		}
		_ = json.NewEncoder(w).Encode(page)
	}
}

// serve changes the reply, and returns the result of a poll that has seen only the new one.
func (u *mockUpstream) serve(t *testing.T, reply http.HandlerFunc) sale.Poll {
	t.Helper()
	u.reply.Store(&reply)
	// Polls run one at a time, so when the second starts the first is recorded.
	polls := u.polls.Load()
	require.Eventually(t, func() bool { return u.polls.Load() >= polls+2 }, harness.Patience, harness.Tick)
	return *awaitClusterView(t, u.cluster, func(view sale.Cluster) bool { return view.LastPoll != nil }).LastPoll
}

func TestPollingAppliesWhatItCanAndOnlyWhatChanged(t *testing.T) {
	harness.Alone(t)
	u := newMockUpstream(t)
	c := u.cluster
	newActivity := func() sale.Definition { return harness.Activity(t, harness.Coupon("c", 2)) }
	first, last, invalid, pushed := newActivity(), newActivity(), withStock(newActivity(), -1), newActivity()
	c.Put(t, pushed)

	poll := u.serve(t, onePerPage(first, invalid, withStock(pushed, 99), last))
	assert.True(t, poll.OK)
	assert.WithinDuration(t, time.Now(), poll.At, harness.Patience)
	require.Len(t, poll.Skipped, 2)
	assert.ElementsMatch(t, []string{invalid.ID, pushed.ID}, []string{poll.Skipped[0].ID, poll.Skipped[1].ID})
	assert.Equal(t, pushed, c.Activity(t, pushed.ID).Definition())
	assert.Equal(t, sale.SourcePoll, c.Activity(t, last.ID).Source)
	shop := c.AwaitNodes(t, first.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" })
	storedWin(t, c, shop.Items[0], "alice")

	t.Run("a polled activity cannot be pushed", func(t *testing.T) {
		putActivity(t, c, withStock(first, 9)).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
		importFile(t, c, "", "activity_id,item_id,stock\n"+first.ID+",c,9").RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	})
	t.Run("the same reply writes nothing", func(t *testing.T) {
		version := func() int64 { return awaitClusterView(t, c, func(sale.Cluster) bool { return true }).CatalogVersion }
		revisionBefore, versionBefore := c.Activity(t, first.ID).Revision, version()
		poll := u.serve(t, onePerPage(first, last))
		assert.Equal(t, [3]int{2, 0, 2}, [3]int{poll.Seen, poll.Changed, poll.Unchanged})
		assert.Equal(t, revisionBefore, c.Activity(t, first.ID).Revision)
		assert.Equal(t, versionBefore, version())
	})
	t.Run("an edit that orders forbid is skipped", func(t *testing.T) {
		poll := u.serve(t, onePerPage(withStock(first, 0), withStock(last, 7)))
		require.Len(t, poll.Skipped, 1)
		assert.Equal(t, first.ID, poll.Skipped[0].ID)
		assert.Contains(t, poll.Skipped[0].Cause, "already held or sold")
		assert.EqualValues(t, 7, c.Activity(t, last.ID).Items[0].Stock)
	})
	t.Run("polling never resumes or deletes", func(t *testing.T) {
		control(t, c, first.ID, "pause")
		u.serve(t, onePerPage(withStock(first, 3)))
		assert.Equal(t, sale.StatePaused, c.Activity(t, first.ID).State)
		assert.Equal(t, sale.StateOpen, c.Activity(t, last.ID).State)
		assert.NotNil(t, c.Activity(t, last.ID).Upstream.MissingSince)
		requireUnits(t, c, first.ID, sale.Counts{Available: 2, Sold: 1})
	})
}

func TestABadUpstreamReplyLeavesTheCatalogAsItWas(t *testing.T) {
	harness.Alone(t)
	u := newMockUpstream(t)
	c := u.cluster
	definition := harness.Activity(t, harness.Coupon("c", 2))
	require.True(t, u.serve(t, onePerPage(definition)).OK)
	// The bad page is the second, after one that would empty the stock.
	onSecondPage := func(bad http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("cursor") {
				bad(w, r)
			} else {
				onePerPage(withStock(definition, 0), definition)(w, r)
			}
		}
	}
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for cause, bad := range map[string]http.HandlerFunc{
		"timed out": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"status 500": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, upstreamToken, http.StatusInternalServerError)
		},
		"HTML":           text("<html>Please sign in</html>"),
		"is over":        text(`{"data": []}` + strings.Repeat(" ", 17<<20)),
		"not whole JSON": text(`{"data": [{"id":`),
		`list in "data"`: text(`{"message": "maintenance"}`),
		"loop":           text(`{"data": [], "next": "1"}`),
		"no whole reply": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "1000")
			text(`{"data": []}`)(w, r)
		},
	} {
		u.reply.Store(new(onSecondPage(bad)))
		view := awaitClusterView(t, c, func(view sale.Cluster) bool {
			return view.LastPoll != nil && strings.Contains(view.LastPoll.Error, cause)
		})
		assert.False(t, view.LastPoll.OK)
		assert.NotContains(t, view.LastPoll.Error, upstreamToken)
		require.Equal(t, definition, c.Activity(t, definition.ID).Definition(), cause)
	}
	u.reply.Store(new(onePerPage(withStock(definition, 3))))
	c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining == 3 })
}
