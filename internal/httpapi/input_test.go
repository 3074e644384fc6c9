package httpapi

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type guardedReply struct {
	status  int
	ignored string
	Detail  string
	// Seen is what the handler read, and is nil if it never ran.
	Seen map[string]string
}

// sendGuarded sends "METHOD PATH BODY" to an admin route whose handler echoes its filters.
func sendGuarded(t *testing.T, line, bearer string) (reply guardedReply) {
	t.Helper()
	app := NewApp(Options{Log: slog.Default(), BodyLimit: AdminBodyLimit})
	app.Use(Guard(Credentials{AdminToken: "token"}), func(c *fiber.Ctx) error {
		return c.JSON(guardedReply{Seen: map[string]string{"activity": Query(c, "activity"), "shopper": Query(c, "shopper")}})
	})
	parts := strings.SplitN(line+" ", " ", 3)
	request := httptest.NewRequest(parts[0], "/admin/v1"+parts[1], strings.NewReader(parts[2]))
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := app.Test(request, -1)
	require.NoError(t, err)
	defer response.Body.Close()
	require.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
	reply.status, reply.ignored = response.StatusCode, response.Header.Get(HeaderIgnored)
	return reply
}

func TestMistakesAreRefusedBeforeTheHandlerRuns(t *testing.T) {
	for line, detail := range map[string]string{
		`POST /orders/1/refund {"restok":false}`:                 "^restok: .* field restock",
		`POST /orders/1/refund/ {"rstok":false}`:                 "^rstok: .* restock",
		`POST /orders/1/refund {"re_stock":false}`:               "^re_stock: .* restock",
		`POST /orders/1/refund?restock=false`:                    "^restock: .* body field restock",
		`POST /orders/1/refund {"restock":false,"Restock":true}`: "^restock: .* twice",
		`POST /coupons/redeem {"code":"A","shopper":"a"}`:        "^shopper: .* shopper_id",
		`POST /coupons/redeem {"code":"A","shopperId":"a"}`:      "^shopperId: .* shopper_id",
		`POST /demo/crowd {"activity":"a"}`:                      "^activity: .* activity_id",
		`POST /activities/a/pause?item_id=x`:                     "^item_id: .* item",
		`POST /activities/a/pause?itme=x`:                        "^itme: .* item",
		`POST /activities/a/resume {"item":"x"}`:                 "^item: .* query parameter item",
		`POST /activities/import?dry-run=true a,b`:               "^dry-run: .* dry_run",
		`POST /activities/import?dryRun a,b`:                     "^dryRun: .* dry_run",
		`GET /orders/export?shoper_id=x`:                         "^shoper_id: .* shopper",
		`GET /orders/export?payment=x`:                           "^payment: .* payment_id",
		`GET /orders?Status=unpaid`:                              "^Status: .* status",
		`GET /orders?state=unpaid`:                               "^state: .* status",
		`GET /orders?actvty_id=a`:                                "^actvty_id: .* activity",
		`GET /orders?status=unpaid&status=expired`:               "^status: .* twice",
		`GET /orders?activity=a&activity_id=b`:                   "^activity: .* twice",
		`GET /orders?colour=red&strict=true`:                     "^colour: .* strict",
		`GET /orders/export?shopper=&strict`:                     "^shopper: .* strict",
		`GET /orders?strict=perhaps`:                             "^strict: must be true or false",
		`POST /activities/a/end?strict=true {"ticket":"OPS-1"}`:  "^ticket: .* strict",
		`POST /activities/import?strict=true&dry_run= a,b`:       "^dry_run: .* strict",
		`POST /activities/import?dry_run=false&dry_run=true a,b`: "^dry_run: .* twice",
	} {
		reply := sendGuarded(t, line, "token")
		assert.Equal(t, http.StatusBadRequest, reply.status, line)
		assert.Regexp(t, detail, reply.Detail, line)
		assert.Nil(t, reply.Seen, line)
	}
	assert.Equal(t, http.StatusUnauthorized, sendGuarded(t, "GET /orders?limt=1", "wrong").status, "the token comes first")
}

func TestWhatHasNoEffectIsNamed(t *testing.T) {
	for line, ignored := range map[string]string{
		`GET /orders?activity=a&limit=5&cursor=&strict=true`:        "",
		`GET /orders?status=unpaid&status=unpaid&&`:                 "",
		`POST /orders/1/refund {"Restock":false}`:                   "",
		`POST /activities/import?dry_run&strict a,b`:                "",
		`PUT /activities/a {"titel":"left to the parser"}`:          "",
		`POST /activities/a/end {}`:                                 "",
		`GET /orders?_=1700000000&sort=id&sort=time`:                "_, sort",
		`GET /orders?shopper=&status`:                               "shopper, status",
		`GET /orders/export?limit=5`:                                "limit",
		`GET /payments?shopper_id=a&strict=false`:                   "shopper_id",
		`GET /cluster?strick=1`:                                     "strick",
		`GET /cluster?a%0D%0Ab,c=1`:                                 "a%0D%0Ab%2Cc",
		`POST /activities/a/pause?team=ops&time=1`:                  "team, time",
		`POST /activities/a/pause item=x`:                           "body",
		`POST /orders/1/refund {"account":"a","note":{"restok":1}}`: "account, note",
		`POST /coupons/redeem {"code":"A","mode":"web","id":"7"}`:   "id, mode",
	} {
		reply := sendGuarded(t, line, "token")
		assert.Equal(t, http.StatusOK, reply.status, "%s: %s", line, reply.Detail)
		assert.Equal(t, ignored, reply.ignored, line)
	}
}

func TestTheHeaderIsBounded(t *testing.T) {
	var fields []string
	for n := range 5000 {
		fields = append(fields, fmt.Sprintf(`"名%d":1`, n))
	}
	reply := sendGuarded(t, "POST /activities/a/end {"+strings.Join(fields, ",")+"}", "token")
	assert.Len(t, reply.ignored, maxIgnoredBytes+len("..."))
}

func TestHandlersSeeFiltersUnderEitherNameAndNothingUndocumented(t *testing.T) {
	assert.Equal(t, map[string]string{"activity": "a", "shopper": "b"}, sendGuarded(t, "GET /orders?activity_id=a&shopper=&shopper_id=b", "token").Seen)
	assert.Equal(t, map[string]string{"activity": "", "shopper": ""}, sendGuarded(t, "GET /cluster?activity=a", "token").Seen)
}
