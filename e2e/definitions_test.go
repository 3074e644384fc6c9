package e2e

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func activityPath(id string) string { return "/admin/v1/activities/" + id }

// putActivity sends a definition, and returns any reply.
func putActivity(t testing.TB, c *harness.Cluster, definition sale.Definition) *harness.Reply {
	t.Helper()
	return c.Admin(t, http.MethodPut, activityPath(definition.ID), definition)
}

func putIfMatch(c *harness.Cluster, definition sale.Definition, tag string) harness.Request {
	return harness.Request{
		Method: http.MethodPut, Path: activityPath(definition.ID), Token: c.AdminToken, Body: definition, Header: http.Header{"If-Match": {tag}},
	}
}

// awaitUnlisted waits until no node knows the activity, by id or in its list.
func awaitUnlisted(t testing.TB, c *harness.Cluster, id string) {
	t.Helper()
	for _, node := range c.Nodes(t) {
		harness.WaitFor(t, id+" to leave "+node, func(context.Context) error {
			if reply := c.Get(t, node+"/api/v1/activities/"+id); reply.Code() != sale.CodeNotFound {
				return errors.New(reply.String())
			}
			return nil
		})
		for _, listed := range harness.List[sale.ShopActivity](t, c, node+"/api/v1/activities", "") {
			require.NotEqual(t, id, listed.ID)
		}
	}
}

func TestCatalogRoutesWantTheAdminTokenAndAKnownActivity(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	path := activityPath(harness.NewID(t))
	byID := []string{"GET " + path, "DELETE " + path, "POST " + path + "/pause", "POST " + path + "/resume", "POST " + path + "/end"}
	for n, route := range append(byID, "PUT "+path, "GET /admin/v1/activities", "POST /admin/v1/activities/import", "GET /admin/v1/cluster") {
		method, path, _ := strings.Cut(route, " ")
		for _, bearer := range []string{"", c.CheckoutToken, c.Token("alice")} {
			c.Do(t, harness.Request{Method: method, Path: path, Token: bearer}).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
		}
		if n < len(byID) {
			c.Admin(t, method, path, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
		}
	}
}

func TestActivityIDsCompareByteForByteAndListInOrder(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	ids := []string{definition.ID + "A", definition.ID + "_", definition.ID + "a"}
	for _, definition.ID = range slices.Backward(ids) {
		putActivity(t, c, definition).Require(t, http.StatusCreated)
	}
	path := "/admin/v1/activities?limit=2&cursor="
	first := harness.Decode[sale.Page[sale.AdminActivity]](t, c.Admin(t, http.MethodGet, path+httpapi.Cursor(strings.TrimSuffix(ids[0], "A")), nil))
	require.Len(t, first.Data, 2)
	require.NotNil(t, first.Next)
	second := harness.Decode[sale.Page[sale.AdminActivity]](t, c.Admin(t, http.MethodGet, path+*first.Next, nil))
	assert.Equal(t, ids, []string{first.Data[0].ID, first.Data[1].ID, second.Data[0].ID})
}

func TestIfMatchCoversTheDefinitionAndNotTheCounts(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	c.Do(t, putIfMatch(c, definition, "*")).RequireProblem(t, http.StatusPreconditionFailed, sale.CodePreconditionFailed)
	shop := c.Open(t, definition)
	currentTag := func() string { return c.Admin(t, http.MethodGet, activityPath(shop.ID), nil).Header.Get("ETag") }
	tag := currentTag()
	require.NotEmpty(t, tag)
	storedWin(t, c, shop.Items[0], "alice")
	require.Equal(t, tag, currentTag())

	var edits []harness.Request
	for n := range 4 {
		definition.Title = "By admin " + strconv.Itoa(n)
		edits = append(edits, putIfMatch(c, definition, tag))
	}
	var accepted []*harness.Reply
	for _, reply := range c.AtOnce(t, edits...) {
		if reply.Status == http.StatusOK {
			accepted = append(accepted, reply)
		} else {
			reply.RequireProblem(t, http.StatusPreconditionFailed, sale.CodePreconditionFailed)
		}
	}
	require.Len(t, accepted, 1)
	assert.Equal(t, harness.Decode[sale.AdminActivity](t, accepted[0]).Title, c.Activity(t, shop.ID).Title)
	assert.Equal(t, currentTag(), accepted[0].Header.Get("ETag"))
	assert.NotEqual(t, tag, currentTag())
}

func TestAnActivityIsUnknownToShoppersBeforeVisibleFrom(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	shop := c.Open(t, definition)

	definition.VisibleFrom = new(time.Now().Add(time.Hour))
	c.Put(t, definition)
	awaitUnlisted(t, c, shop.ID)
	c.Claim(t, shop.Items[0].ClaimURL, "alice").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	definition.VisibleFrom = new(time.Now().Add(time.Second))
	c.Put(t, definition)
	shown := harness.Await(t, c, "/api/v1/activities/"+shop.ID, "", func(sale.ShopActivity) bool { return true })
	assert.False(t, shown.ServerTime.Before(definition.VisibleFrom.Truncate(time.Millisecond)))
	winOnceReturned(t, c, shop.Items[0].ClaimURL, "alice")
}
