package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/internal/tools/stack/stacktest"
)

func TestTheCodeShowsNowhereBeforeTheStart(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	start := definition.StartsAt
	definition.StartsAt = definition.EndsAt.Add(-time.Minute)
	shop, admin := "/api/v1/activities/"+definition.ID, "/admin/v1/activities/"+definition.ID
	seen := []*harness.Reply{c.Admin(t, http.MethodPut, admin, definition).Require(t, http.StatusCreated)}
	early := c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool { return listed.State == sale.StateUpcoming })
	assert.Equal(t, sale.StateUpcoming, early.Items[0].State)
	for _, base := range append(c.Nodes(t), c.URL) {
		guess := c.Claim(t, base+shop+"/items/c/claims/guess", "a")
		guess.RequireProblem(t, http.StatusConflict, sale.CodeNotStarted)
		seen = append(seen, guess, c.Get(t, base+shop), c.Get(t, base+"/api/v1/activities?limit=1000"), c.Get(t, base+"/metrics"),
			c.Get(t, base+"/"), c.As(t, "a", http.MethodGet, base+shop+"/claims", nil))
	}
	for _, route := range []string{admin, "/admin/v1/activities?limit=1000", "/admin/v1/cluster", "/admin/v1/audit?activity=" + definition.ID} {
		seen = append(seen, c.Admin(t, http.MethodGet, route, nil))
	}

	definition.StartsAt = start
	c.Put(t, definition)
	claimURL := c.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool { return listed.State == sale.StateOpen }).Items[0].ClaimURL
	require.Regexp(t, "^"+shop+"/items/c/claims/[A-Za-z0-9_-]{22,}$", claimURL)
	for _, reply := range seen {
		assert.NotContains(t, fmt.Sprint(reply.Header, string(reply.Body)), path.Base(claimURL))
	}
	var wins []sale.OrderID
	for _, node := range c.Nodes(t) {
		wins = append(wins, c.Win(t, node+claimURL, node))
	}
	c.RequireOrders(t, definition.ID, wins...)
}

var sharedMaxAge = regexp.MustCompile(`max-?age=([1-9]\d*)`)

func TestTheWindowOpensAndClosesOnTimeAndNoCacheSpansItsStart(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	definition.StartsAt = time.Now().Add(2500 * time.Millisecond).Truncate(time.Millisecond)
	definition.EndsAt = definition.StartsAt.Add(time.Second)
	c.Open(t, definition)

	var claimURL string
	stacktest.Eventually(t, "the end", func() bool {
		reply := c.Get(t, "/api/v1/activities/"+definition.ID)
		listed := harness.Decode[sale.ShopActivity](t, reply)
		started, ended := !listed.ServerTime.Before(definition.StartsAt), !listed.ServerTime.Before(definition.EndsAt)
		assert.Equal(t, !started, listed.Items[0].State == sale.StateUpcoming, "%s", reply)
		assert.Equal(t, ended, listed.Items[0].State == sale.StateEnded, "%s", reply)
		assert.Equal(t, started, listed.Items[0].ClaimURL != "", "%s", reply)
		if age := sharedMaxAge.FindStringSubmatch(reply.Header.Get("Cache-Control")); age != nil {
			assert.Equal(t, "1", age[1])
			assert.True(t, started || !listed.ServerTime.Add(time.Second).After(definition.StartsAt), "cached across the start: %s", reply)
		}
		assert.Equal(t, started, listed.Items[0].ClaimCode != "", "%s", reply)
		claimURL = listed.Items[0].ClaimURL
		return ended
	})

	c.Claim(t, claimURL, "a").RequireProblem(t, http.StatusConflict, sale.CodeEnded)
	c.RequireOrders(t, definition.ID)
}

func TestOnlyListingsMayBeCached(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	shop := "/api/v1/activities/" + drop.ID
	assert.Contains(t, c.Get(t, shop).Header.Get("Cache-Control"), "max-age=1")
	withCookies := func(cookies string) string {
		return c.Do(t, harness.Request{Method: http.MethodGet, Path: shop, Header: http.Header{"Cookie": {cookies}}}).Header.Get("Cache-Control")
	}
	assert.Contains(t, withCookies("theme=dark"), "max-age=1")
	assert.Equal(t, "no-store", withCookies("theme=dark; "+token.CookieName+"=x"))

	won := c.Claim(t, drop.Items[0].ClaimURL, "a")
	for name, reply := range map[string]*harness.Reply{
		"a win":             won,
		"an error":          c.Get(t, "/api/v1/activities/unknown"),
		"the claims lookup": c.As(t, "a", http.MethodGet, shop+"/claims", nil),
		"an order":          c.As(t, "a", http.MethodGet, "/api/v1/orders/"+won.OrderID().String(), nil),
		"a list of orders":  c.As(t, "a", http.MethodGet, "/api/v1/orders", nil),
		"an admin's view":   c.Admin(t, http.MethodGet, "/admin/v1/activities/"+drop.ID, nil),
	} {
		assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"), name)
	}
}

func TestAnActivityIsHiddenUntilItIsVisible(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	hidden := harness.Activity(t, harness.Coupon("c", 5))
	claimURL := c.Open(t, hidden).Items[0].ClaimURL
	hidden.VisibleFrom = new(hidden.EndsAt.Add(-time.Minute))
	c.Put(t, hidden)

	shop := "/api/v1/activities/" + hidden.ID
	for _, node := range c.Nodes(t) {
		stacktest.Eventually(t, "the activity to go", func() bool { return c.Get(t, node+shop).Status == http.StatusNotFound })
		assert.NotContains(t, string(c.Get(t, node+"/api/v1/activities?limit=1000").Body), hidden.ID)
		c.Claim(t, node+claimURL, "a").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
		c.As(t, "a", http.MethodGet, node+shop+"/claims", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	}
	assert.Equal(t, hidden.VisibleFrom, c.Activity(t, hidden.ID).VisibleFrom)
}

// idsByPage follows a list, whose path ends in ? or &, and returns each page's ids.
func idsByPage(t *testing.T, c *harness.Cluster, list, bearer string) (pages [][]string) {
	t.Helper()
	for cursor := ""; ; {
		page := harness.Decode[sale.Page[struct{ ID string }]](t, c.Do(t, harness.Request{Method: http.MethodGet, Path: list + "cursor=" + cursor, Token: bearer}))
		ids := []string{}
		for _, row := range page.Data {
			ids = append(ids, row.ID)
		}
		if pages = append(pages, ids); page.Next == nil {
			return pages
		}
		cursor = *page.Next
		require.Equal(t, url.QueryEscape(cursor), cursor, "a cursor is URL-safe")
	}
}

func TestActivitiesArePagedByAscendingID(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	prefix := definition.ID
	for _, suffix := range []string{"b", "_", "B", "10", "9"} {
		definition.ID = prefix + suffix
		c.Open(t, definition)
	}
	for _, list := range []string{"/api/v1/activities", "/admin/v1/activities"} {
		pages := idsByPage(t, c, list+"?limit=2&", c.AdminToken)
		ids := slices.Concat(pages...)
		assert.IsIncreasing(t, ids)
		assert.Len(t, pages, (len(ids)+1)/2)
		ours := slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) })
		assert.Equal(t, []string{prefix + "10", prefix + "9", prefix + "B", prefix + "_", prefix + "b"}, ours)
	}
}

func TestTheListGivesAsManyItemsAsAskedCompressedAndTagged(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t)
	for n := range 40 {
		definition.Items = append(definition.Items, harness.Coupon(fmt.Sprint("c", n), 5))
	}
	definition.Items[0].Title = `],"server_time":`
	before := definition.ID
	definition.ID += "-a"
	whole := c.Open(t, definition)
	definition.ID = before + "-b"
	c.Open(t, definition)
	list := "/api/v1/activities?limit=2&cursor=" + httpapi.Cursor(before)

	for query, want := range map[string]int{"": 40, "&items=0": 0, "&items=1": 1, "&items=39": 39, "&items=40": 40, "&items=5000": 40} {
		page := harness.Decode[sale.Page[sale.ShopActivity]](t, c.Get(t, list+query))
		require.Len(t, page.Data, 2)
		assert.Equal(t, whole.Items[:want], page.Data[0].Items, query)
		assert.Len(t, page.Data[1].Items, want, query)
		assert.Equal(t, 40, page.Data[0].ItemCount, query)
	}
	for _, bad := range []string{"-1", "all"} {
		assert.Contains(t, c.Get(t, list+"&items="+bad).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "items")
	}

	zipped, err := http.Get(c.URL + list)
	require.NoError(t, err)
	require.NoError(t, zipped.Body.Close())
	assert.True(t, zipped.Uncompressed, "it came as gzip")

	// One activity, as other tests' could change whether two have a next page.
	list = "/api/v1/activities?limit=1&cursor=" + httpapi.Cursor(before)
	since := func(path string, earlier *harness.Reply) int {
		return c.Do(t, harness.Request{Method: http.MethodGet, Path: path, Header: http.Header{"If-None-Match": {earlier.Header.Get("ETag")}}}).Status
	}
	long, short := c.Get(t, list), c.Get(t, list+"&items=2")
	stacktest.Eventually(t, "the whole list's server_time to go stale", func() bool { return since(list, long) == http.StatusOK })
	for _, node := range c.Nodes(t) {
		assert.Equal(t, http.StatusNotModified, since(node+list+"&items=2", short))
	}
	c.Win(t, "/api/v1/activities/"+whole.ID+"/items/c1/claims/"+whole.Items[1].ClaimCode, "a")
	stacktest.Eventually(t, "the win to change the tag", func() bool { return since(list+"&items=2", short) == http.StatusOK })
}

func TestBadPagingIsInvalid(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	for list, bearer := range map[string]string{
		"/api/v1/activities": "", "/api/v1/orders": c.Token("a"), "/admin/v1/activities": c.AdminToken, "/admin/v1/orders": c.AdminToken,
	} {
		for _, query := range []string{"limit=0", "limit=-1", "limit=1001", "limit=many", "cursor=!", "cursor=bm9uZQ"} {
			problem := c.Do(t, harness.Request{Method: http.MethodGet, Path: list + "?" + query, Token: bearer}).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
			field, _, _ := strings.Cut(query, "=")
			assert.Contains(t, problem.Detail, field, list)
		}
	}
}
