package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// leastActivity has the required fields only.
const leastActivity = `{"title": "Drop", "starts_at": "2020-01-10T10:00:00+08:00", "ends_at": "2120-01-10T11:00:00+08:00",
 "currency": "CNY", "items": [{"id": "c", "title": "10 off", "price": 0, "stock": 5}]}`

func TestPutCreatesThenReplacesAndFillsInDefaults(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	path := "/admin/v1/activities/" + harness.NewID(t)
	c.Admin(t, http.MethodGet, path, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	c.Admin(t, http.MethodPut, path, leastActivity).Require(t, http.StatusCreated)
	c.Admin(t, http.MethodPut, path, leastActivity).Require(t, http.StatusOK)

	read := c.Admin(t, http.MethodGet, path, nil)
	assert.Contains(t, string(read.Body), `"starts_at":"2020-01-10T02:00:00Z"`)
	activity := harness.Decode[sale.AdminActivity](t, read)
	assert.EqualValues(t, 900, activity.PayWithinSeconds)
	assert.Equal(t, sale.ScopeItem, activity.LimitScope)
	assert.Equal(t, sale.ChallengeNone, activity.Challenge)
	assert.EqualValues(t, 1, activity.Items[0].MaxQuantity)
	assert.Equal(t, sale.Counts{Available: 5}, activity.Items[0].Counts)
}

func TestConcurrentPutsCreateOnce(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	id := harness.NewID(t)
	put := harness.Request{Method: http.MethodPut, Path: "/admin/v1/activities/" + id, Token: c.AdminToken, Body: leastActivity}
	var statuses []int
	for _, reply := range c.AtOnce(t, put, put, put, put) {
		statuses = append(statuses, reply.Status)
	}
	assert.ElementsMatch(t, []int{201, 200, 200, 200}, statuses)
	c.RequireOrders(t, id)
}

func TestSendingBackAnOldReadKeepsTheWinAndTheURL(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	path := "/admin/v1/activities/" + drop.ID
	read := c.Admin(t, http.MethodGet, path, nil)
	id := c.Win(t, drop.Items[0].ClaimURL, "a")

	c.Do(t, harness.Request{
		Method: http.MethodPut, Path: path, Token: c.AdminToken, Header: http.Header{"If-Match": {read.Header.Get("ETag")}},
		Body: strings.Replace(string(read.Body), `"title":"`+drop.Title+`"`, `"title":"New title"`, 1),
	}).Require(t, http.StatusOK)

	listed := c.AwaitNodes(t, drop.ID, func(listed sale.ShopActivity) bool {
		return listed.Title == "New title" && listed.Items[0].Remaining == 1
	})
	assert.Equal(t, drop.Items[0].ClaimURL, listed.Items[0].ClaimURL)
	c.Claim(t, drop.Items[0].ClaimURL, "a").RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	c.RequireOrders(t, drop.ID, id)
	assert.Equal(t, sale.Counts{Available: 1, Sold: 1}, c.Activity(t, drop.ID).Items[0].Counts)
}

func TestBadPutsNameTheFieldAndChangeNothing(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	existing, absent := "/admin/v1/activities/"+harness.NewID(t), "/admin/v1/activities/"+harness.NewID(t)
	c.Admin(t, http.MethodPut, existing, leastActivity).Require(t, http.StatusCreated)
	before := c.Admin(t, http.MethodGet, existing, nil)
	swap := func(old, with string) string {
		require.Contains(t, leastActivity, old)
		return strings.Replace(leastActivity, old, with, 1)
	}
	header := func(field string) string { return swap(`"title": "Drop",`, `"title": "Drop", `+field+`,`) }
	item := func(field string) string { return swap(`"stock": 5`, `"stock": 5, `+field) }
	var tooMany strings.Builder
	for n := range sale.MaxItems {
		fmt.Fprintf(&tooMany, `{"id": "%d", "price": 0, "stock": 1},`, n)
	}

	for _, test := range []struct{ field, body string }{
		{"body", ""},
		{"body", "[]"},
		{"body", leastActivity[:50]},
		{"body", swap("Drop", "\xff")},
		{"title", swap(`"title": "Drop",`, "")},
		{"starts_at", swap("10:00:00+08:00", "10:00:00")},
		{"ends_at", swap("2120-01-10T11", "2020-01-10T10")},
		{"currency", swap("CNY", "yuan")},
		{"id", header(`"id": "another"`)},
		{"colour", header(`"colour": "red"`)},
		{"pay_within_seconds", header(`"pay_within_seconds": 0`)},
		{"grace_seconds", header(`"grace_seconds": -1`)},
		{"limit_scope", header(`"limit_scope": "shop"`)},
		{"challenge", header(`"challenge": "riddle"`)},
		{"image_url", header(`"image_url": "picture.png"`)},
		{"items", swap(`{"id": "c", "title": "10 off", "price": 0, "stock": 5}`, "")},
		{"items", swap("[", "["+tooMany.String())},
		{"items[0].id", swap(`"id": "c"`, `"id": "c d"`)},
		{"items[1].id", swap("[", `[{"id": "c", "price": 0, "stock": 1},`)},
		{"items[0].price", swap(`"price": 0`, `"price": -1`)},
		{"items[0].price", swap(`"price": 0`, `"price": 4.99`)},
		{"items[0].stock", swap(`"stock": 5`, `"stock": -1`)},
		{"items[0].stock", swap(`"stock": 5`, `"stock": "5"`)},
		{"items[0].stock", swap(`"stock": 5`, `"stock": 100000001`)},
		{"items[0].stok", swap(`"stock"`, `"stok"`)},
		{"items[0].max_quantity", item(`"max_quantity": 0`)},
		{"items[0].overbook", item(`"overbook": 1`)},
		{"items[0].coupon.value", item(`"coupon": {}`)},
	} {
		for _, path := range []string{existing, absent} {
			problem := c.Admin(t, http.MethodPut, path, test.body).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
			assert.True(t, strings.HasPrefix(problem.Detail, test.field+":"), "%q does not name %s", problem.Detail, test.field)
		}
	}
	for _, id := range []string{"a.b", "a%20b", "%7Ba%7D", strings.Repeat("x", 65)} {
		c.Admin(t, http.MethodPut, "/admin/v1/activities/"+id, leastActivity).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	}
	for _, base := range []string{c.URL, c.At(t, "coupon-sync")} {
		c.Admin(t, http.MethodPut, base+absent, leastActivity+strings.Repeat(" ", 1<<20)).RequireProblem(t, http.StatusRequestEntityTooLarge, sale.CodeTooLarge)
	}
	for _, bearer := range []string{"", c.AdminToken + "x", c.Token("a")} {
		c.Do(t, harness.Request{Method: http.MethodPut, Path: absent, Token: bearer, Body: leastActivity}).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	}

	assert.JSONEq(t, string(before.Body), string(c.Admin(t, http.MethodGet, existing, nil).Body))
	c.Admin(t, http.MethodGet, absent, nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
}

func TestTheLargestActivitySells(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t)
	definition.ID += strings.Repeat("x", 64-len(definition.ID))
	for n := range sale.MaxItems {
		item := harness.Item(fmt.Sprintf("%064d", n), sale.MaxMoney/sale.MaxStock, sale.MaxStock)
		item.MaxQuantity = sale.MaxStock
		definition.Items = append(definition.Items, item)
	}
	last := c.Open(t, definition).Items[sale.MaxItems-1]
	t.Cleanup(func() { // Other tests read whole lists.
		definition.Items = definition.Items[sale.MaxItems-1:]
		c.Put(t, definition)
	})

	id := c.As(t, "a", http.MethodPost, last.ClaimURL, map[string]int64{"quantity": sale.MaxStock, "price": last.Price}).Require(t, http.StatusAccepted).OrderID()

	assert.Equal(t, last.Price*sale.MaxStock, c.Stored(t, id).Amount)
	assert.Equal(t, []sale.LiveClaim{{ItemID: last.ID, OrderID: id, Quantity: sale.MaxStock}}, c.Claims(t, definition.ID, "a"))
	c.RequireOrders(t, definition.ID, id)
}
