package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestAStorefrontOnAnotherOriginCallsTheShopperRoutes(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	const storefront, allowOrigin = "https://shop.example", "Access-Control-Allow-Origin"
	from := func(origin, method, path, bearer string) *harness.Reply {
		header := http.Header{"Origin": {origin}}
		if method == http.MethodOptions {
			header.Set("Access-Control-Request-Method", http.MethodPost)
			header.Set("Access-Control-Request-Headers", "authorization,content-type")
		}
		return c.Do(t, harness.Request{Method: method, Path: path, Token: bearer, Header: header})
	}
	assert.Empty(t, from(storefront, http.MethodGet, "/api/v1/orders", c.Token("alice")).Header.Get(allowOrigin), "it is off by default")

	flags := []string{"--cors-origins", "https://m.shop.example," + storefront}
	node := c.Replace(t, "node-1", flags...).URL
	c.Replace(t, sale.RoleOrderService, flags...)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 1)))
	activity, claimURL := node+"/api/v1/activities/"+shop.ID, node+shop.Items[0].ClaimURL

	win := from(storefront, http.MethodPost, claimURL, c.Token("alice")).Require(t, http.StatusAccepted)
	order := orderPath(win.OrderID())
	listing := from(storefront, http.MethodGet, activity, "").Require(t, http.StatusOK)
	for _, reply := range []*harness.Reply{
		win, listing,
		from(storefront, http.MethodPost, claimURL, c.Token("bob")).Require(t, http.StatusConflict),
		from(storefront, http.MethodGet, order, c.Token("alice")).Require(t, http.StatusOK),
		from(storefront, http.MethodGet, order, "").Require(t, http.StatusUnauthorized),
	} {
		assert.Equal(t, []string{storefront}, reply.Header.Values(allowOrigin), reply)
		assert.Contains(t, reply.Header.Get("Access-Control-Expose-Headers"), "Retry-After")
		assert.Empty(t, reply.Header.Get("Access-Control-Allow-Credentials"))
	}
	for _, cacheable := range []*harness.Reply{listing, c.Get(t, activity)} {
		assert.Contains(t, cacheable.Header.Get("Vary"), "Origin", "a cache must keep the origins' replies apart")
	}

	// A query string takes a claim past the shortcut for sold-out items, to the router.
	for _, origin := range []string{storefront, "https://other.example"} {
		short := from(origin, http.MethodPost, claimURL, c.Token("bob")).Require(t, http.StatusConflict)
		routed := from(origin, http.MethodPost, claimURL+"?", c.Token("bob")).Require(t, http.StatusConflict)
		short.Header.Del("Date")
		routed.Header.Del("Date")
		assert.Equal(t, routed.Header, short.Header, origin)
	}

	for _, path := range []string{claimURL, order + "/cancel"} {
		preflight := from(storefront, http.MethodOptions, path, "").Require(t, http.StatusNoContent)
		assert.Equal(t, storefront, preflight.Header.Get(allowOrigin))
		assert.Contains(t, preflight.Header.Get("Access-Control-Allow-Methods"), http.MethodPost)
		assert.Contains(t, preflight.Header.Get("Access-Control-Allow-Headers"), "Authorization")
		assert.Empty(t, from("https://other.example", http.MethodOptions, path, "").Header.Get(allowOrigin))
	}
	assert.Empty(t, from(storefront, http.MethodGet, "/admin/v1/events", c.AdminToken).Header.Get(allowOrigin))
}
