package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/httpapi/openapi/conformance"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// The routes come from the OpenAPI document. Their ids name nothing, so nothing changes.
func TestEveryRouteMeetsInputThatItDoesNotTake(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	checker, err := conformance.New()
	require.NoError(t, err)
	for _, route := range checker.Routes() {
		method, template, _ := strings.Cut(route, " ")
		path := pathParameter.ReplaceAllString(template, "0")
		if strings.HasPrefix(path, "/api/v1/") {
			plain, odd := c.As(t, "a", method, path, nil), c.As(t, "a", method, path+"?colour=red&limt=1&strict=true", nil)
			assert.Equal(t, plain.Status, odd.Status, "%s is lenient: %s", route, odd)
		}
		if !strings.HasPrefix(path, "/admin/v1/") {
			continue
		}
		refused := func(query string, body any, detail string) {
			reply := c.Admin(t, method, path+query, body)
			assert.Equal(t, sale.CodeInvalid, reply.Code(), "%s%s %v", route, query, body)
			assert.Regexp(t, detail, reply.Problem().Detail, "%s%s %v", route, query, body)
		}
		assert.Equal(t, sale.CodeUnauthorized, c.As(t, "a", method, path, nil).Code(), route)
		assert.Equal(t, "colour", c.Admin(t, method, path+"?colour=red", nil).Header.Get(httpapi.HeaderIgnored), route)
		refused("?colour=red&strict=true", nil, "^colour: .*strict")
		takes := openapi.InputsOf(method, path)
		if method != http.MethodGet && !takes.OwnBody {
			assert.Equal(t, "colour", c.Admin(t, method, path, `{"colour": "red"}`).Header.Get(httpapi.HeaderIgnored), route)
			refused("?strict=true", `{"colour": "red"}`, "^colour: .*strict")
		}
		for _, name := range takes.Query {
			refused("?"+name+"=1&"+name+"=0", nil, "^"+strings.TrimSuffix(name, "_id")+".*twice")
		}
		for _, name := range takes.Fields {
			refused("", `{"`+name+`": 1, "`+name+`": 0}`, "^"+name+": .*twice")
		}
	}
}

func TestAChangeThatIsSentTwiceIsMadeOnce(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 499, 9), harness.Coupon("c", 1))
	shop := c.Open(t, definition)
	shoe, activity, twin, other := shop.Items[0], activityPath(shop.ID), harness.NewID(t), harness.Activity(t, harness.Coupon("c", 1))
	toCancel, toCancelByStaff, toPay := storedWin(t, c, shoe, "ann"), storedWin(t, c, shoe, "bob"), storedWin(t, c, shoe, "cy")
	use := map[string]string{"code": *storedWin(t, c, shop.Items[1], "di").CouponCode, "reference": "cart-1", "colour": "red"}
	surplus := []sale.Notice{harness.Payment(toPay), harness.Payment(toPay)}
	admin := func(method, path string, body any) harness.Request {
		return harness.Request{Method: method, Path: path, Token: c.AdminToken, Body: body}
	}
	post := func(path string, body any) harness.Request { return admin(http.MethodPost, path, body) }
	const replayed, odd = `"replayed":true`, `{"colour": "red"}`

	for _, change := range []struct {
		request       harness.Request
		first, second int
		// says is in the second reply only.
		says string
	}{
		{harness.Request{Method: http.MethodPost, Path: shoe.ClaimURL, Token: c.Token("ed"), Body: odd}, 202, 409, "already_claimed"},
		{harness.Request{Method: http.MethodPost, Path: orderPath(toCancel.ID) + "/cancel", Token: c.Token("ann"), Body: odd}, 200, 200, replayed},
		{post(adminOrderPath(toCancelByStaff.ID)+"/cancel", odd), 200, 200, replayed},
		{c.NoticeRequest(t, harness.Payment(toPay), time.Now()), 200, 200, replayed},
		{c.NoticeRequest(t, surplus[0], time.Now()), 200, 200, replayed},
		{c.NoticeRequest(t, surplus[1], time.Now()), 200, 200, replayed},
		{post("/admin/v1/refunds-due/"+surplus[0].PaymentID+"/settle", odd), 200, 200, replayed},
		{post("/admin/v1/refunds-due/settle", map[string]string{"payment_id": surplus[1].PaymentID}), 200, 200, replayed},
		{post(adminOrderPath(toPay.ID)+"/refund", odd), 200, 200, replayed},
		{post("/admin/v1/coupons/redeem", use), 200, 200, ""},
		{post("/admin/v1/coupons/release", use), 200, 200, ""},
		{admin(http.MethodPut, activityPath(other.ID), other), 201, 200, ""},
		{post("/admin/v1/activities/import", "activity_id,item_id,stock\n"+other.ID+",c,2\n"), 200, 200, `"unchanged"`},
		{post(activity+"/copy", map[string]string{"id": twin, "starts_at": definition.EndsAt.Format(time.RFC3339)}), 201, 409, "conflict"},
		{admin(http.MethodDelete, activityPath(twin), nil), 200, 404, "not_found"},
		{post(activity+"/pause", odd), 200, 200, ""},
		{post(activity+"/resume", odd), 200, 200, ""},
		{post(activity+"/end", odd), 200, 200, ""},
	} {
		first, second := c.Do(t, change.request), c.Do(t, change.request)
		require.Equal(t, []int{change.first, change.second}, []int{first.Status, second.Status}, "%s\n%s\n%s", change.request.Path, first, second)
		if change.says != "" {
			assert.NotContains(t, string(first.Body), change.says, change.request.Path)
			assert.Contains(t, string(second.Body), change.says, change.request.Path)
		}
	}
	requireUnits(t, c, shop.ID, sale.Counts{Available: 8, Held: 1})
}
