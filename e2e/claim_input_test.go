package e2e

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

func TestBadClaimsGetAProblemAndTakeNoStock(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 499, 10)
	shoe.MaxQuantity = 2
	drop, other := c.Open(t, harness.Activity(t, shoe)), c.Open(t, harness.Activity(t, shoe))
	claimURL := drop.Items[0].ClaimURL
	stem, code := path.Split(claimURL)
	hour := time.Now().Add(time.Hour)

	type edit func(*harness.Request)
	body := func(text string) edit { return func(r *harness.Request) { r.Body = text } }
	at := func(url string) edit { return func(r *harness.Request) { r.Path = url } }
	bearing := func(bearer string) edit { return func(r *harness.Request) { r.Token = bearer } }
	for _, test := range []struct {
		name   string
		edit   edit
		status int
		code   sale.Code
		field  string
	}{
		{"no token", bearing(""), 401, sale.CodeUnauthorized, ""},
		{"the admin's token", bearing(c.AdminToken), 401, sale.CodeUnauthorized, ""},
		{"an expired token", bearing(token.Sign(c.JWTSecret, "a", time.Now().Add(-time.Second))), 401, sale.CodeUnauthorized, ""},
		{"a token under another key", bearing(token.Sign(c.JWTSecret+"x", "a", hour)), 401, sale.CodeUnauthorized, ""},
		{"an empty shopper id", bearing(c.Token("")), 401, sale.CodeUnauthorized, ""},
		{"a shopper id of 129 bytes", bearing(c.Token(strings.Repeat("x", 129))), 401, sale.CodeUnauthorized, ""},
		{"a short code", at(stem + code[1:]), 403, sale.CodeWrongCode, ""},
		{"a long code", at(claimURL + "0"), 403, sale.CodeWrongCode, ""},
		{"another activity's code", at(stem + path.Base(other.Items[0].ClaimURL)), 403, sale.CodeWrongCode, ""},
		{"no code", at(stem), 404, sale.CodeNotFound, ""},
		{"an unknown item", at(strings.Replace(claimURL, "/shoe/", "/boot/", 1)), 404, sale.CodeNotFound, ""},
		{"an unknown activity", at(strings.Replace(claimURL, drop.ID, "unknown", 1)), 404, sale.CodeNotFound, ""},
		{"an activity in other letter case", at(strings.Replace(claimURL, drop.ID, strings.ToLower(drop.ID), 1)), 404, sale.CodeNotFound, ""},
		{"GET", func(r *harness.Request) { r.Method = http.MethodGet }, 405, sale.CodeMethodNotAllowed, ""},
		{"quantity 0", body(`{"quantity": 0}`), 400, sale.CodeInvalid, "quantity"},
		{"a negative quantity", body(`{"quantity": -1}`), 400, sale.CodeInvalid, "quantity"},
		{"a quantity over the most", body(`{"quantity": 3}`), 400, sale.CodeInvalid, "quantity"},
		{"a fractional quantity", body(`{"quantity": 1.5}`), 400, sale.CodeInvalid, "quantity"},
		{"a quantity as text", body(`{"quantity": "1"}`), 400, sale.CodeInvalid, "quantity"},
		{"a quantity that wraps to 1", body(`{"quantity": 4294967297}`), 400, sale.CodeInvalid, "quantity"},
		{"a quantity beyond 64 bits", body(`{"quantity": 18446744073709551617}`), 400, sale.CodeInvalid, "quantity"},
		{"a price as text", body(`{"price": "499"}`), 400, sale.CodeInvalid, "price"},
		{"a price of 0", body(`{"price": 0}`), 409, sale.CodePriceChanged, ""},
		{"cut JSON", body(`{"quantity": 1`), 400, sale.CodeInvalid, "body"},
		{"two documents", body(`{} {}`), 400, sale.CodeInvalid, "body"},
		{"a list", body(`[1]`), 400, sale.CodeInvalid, "body"},
		{"a form", body(`quantity=1`), 400, sale.CodeInvalid, "body"},
		{"a body just over 4 KiB", body(`{}` + strings.Repeat(" ", 4095)), 413, sale.CodeTooLarge, ""},
		{"a compressed body", func(r *harness.Request) {
			r.Body, r.Header = `{}`, http.Header{"Content-Encoding": {"gzip"}}
		}, 400, sale.CodeInvalid, "Content-Encoding"},
	} {
		for way, base := range map[string]string{"nginx": c.URL, "node": c.At(t, "node-1")} {
			t.Run(test.name+" to "+way, func(t *testing.T) {
				request := c.ClaimRequest(claimURL, harness.NewID(t))
				test.edit(&request)
				request.Path = base + request.Path
				reply := c.Do(t, request)
				problem := reply.RequireProblem(t, test.status, test.code)
				assert.Equal(t, test.status, problem.Status)
				assert.Contains(t, problem.Detail, test.field)
				assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
				assert.NotContains(t, string(reply.Body), code)
			})
		}
	}

	assert.Equal(t, sale.Counts{Available: 10}, c.Activity(t, drop.ID).Items[0].Counts)
	full := c.As(t, "a", http.MethodPost, claimURL, `{}`+strings.Repeat(" ", 4094)).Require(t, http.StatusAccepted)
	c.RequireOrders(t, drop.ID, full.OrderID())
}

func TestTheCookieClaimsOnlyFromTheShopsOwnPages(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	from := func(origin string) *harness.Reply {
		return c.Do(t, harness.Request{Method: http.MethodPost, Path: drop.Items[0].ClaimURL, Header: http.Header{
			"Cookie": {token.CookieName + "=" + c.Token("a")}, "Origin": {origin},
		}})
	}
	from("http://other.example").RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	c.RequireOrders(t, drop.ID, from(c.URL).Require(t, http.StatusAccepted).OrderID())
}
