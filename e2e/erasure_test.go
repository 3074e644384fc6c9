package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

const erasePath = "/admin/v1/shoppers/erase"

// redisKeysHolding searches the name and the content of every key.
func redisKeysHolding(ctx context.Context, client redis.UniversalClient, text string) (found []string, err error) {
	readers := map[string][]any{
		"string": {"GET"}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "list": {"LRANGE", 0, -1}, "zset": {"ZRANGE", 0, -1}, "stream": {"XRANGE", "-", "+"},
	}
	keys, err := client.Keys(ctx, "*").Result()
	for _, key := range keys {
		if read := readers[client.Type(ctx, key).Val()]; read != nil {
			if content := client.Do(ctx, append([]any{read[0], key}, read[1:]...)...).Val(); strings.Contains(fmt.Sprint(key, content), text) {
				found = append(found, key)
			}
		}
	}
	return found, err
}

func TestErasureLeavesNoTraceAndChangesNothingElse(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	c.Replace(t, sale.RoleCouponSync, "--archive-after", "100ms")
	c.Replace(t, sale.RoleOrderService, "--accounts")
	username := harness.NewID(t)
	credentials := map[string]string{"username": username, "password": "a long password"}
	shopper := harness.Decode[sale.ErasureRequest](t, c.Bearing(t, "", http.MethodPost, "/api/v1/accounts", credentials)).ShopperID
	erase := func() *harness.Reply {
		return c.Admin(t, http.MethodPost, erasePath, sale.ErasureRequest{ShopperID: shopper})
	}
	archive := func(id string) {
		control(t, c, id, "end")
		harness.Await(t, c, activityPath(id), c.AdminToken, func(a sale.AdminActivity) bool { return a.ArchivedAt != nil })
	}
	feed := followFeed(t, c)

	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5), harness.Item("shoe", 499, 5)))
	c.Freeze(t, stack.RabbitMQ)
	queued := c.Win(t, shop.Items[0].ClaimURL, shopper)
	erase().RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Thaw(t, stack.RabbitMQ)
	won, paid := c.Stored(t, queued), paidOrder(t, c, shop.Items[1], shopper)
	other := storedWin(t, c, shop.Items[0], "bystander")
	c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", map[string]string{"code": *won.CouponCode, "reference": "cart"}).Require(t, http.StatusOK)
	c.Admin(t, http.MethodPost, adminOrderPath(won.ID)+"/refund", sale.Refund{Reason: shopper + " asked"}).Require(t, http.StatusOK)
	require.Equal(t, sale.OutcomeRefundDue, c.Pay(t, harness.Payment(paid)).Outcome)
	assert.Contains(t, erase().RequireProblem(t, http.StatusConflict, sale.CodeConflict).Detail, shop.ID)
	archive(shop.ID)

	drawn := c.Open(t, harness.Draw(t, harness.Coupon("c", 2)))
	c.Enter(t, drawn.ID, "c", shopper, 1)
	erase().RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.StartDraw(t, drawn.ID)
	c.AwaitEntry(t, drawn.ID, shopper, sale.EntryWon)
	archive(drawn.ID)

	block := sale.BlockRequest{ShopperIDs: []string{shopper}, Reason: "is " + shopper + " a bot?"}
	c.Admin(t, http.MethodPost, "/admin/v1/blocks", block).Require(t, http.StatusOK)
	body := fmt.Sprintf("1 gone 1 %d CNY item 60 0\n7 1 c 0 0 0 bystander\n8 1 c 0 0 0 %s\n", time.Now().UnixMilli(), shopper)
	require.NoError(t, ledger.New(c.SQL(t)).Park(t.Context(), ledger.Parked{Body: body, Cause: "refused for " + shopper}))
	letter := awaitDeadLetter(t, c, shopper)
	t.Cleanup(func() {
		c.Admin(t, http.MethodDelete, fmt.Sprintf("/admin/v1/dead-letters/%d?force=true", letter.ID), nil)
	})

	everything := func() (all string) {
		for _, path := range []string{
			"/admin/v1/events?limit=1000&cursor=" + feed.cursor, "/admin/v1/orders?activity=" + shop.ID, "/admin/v1/payments?activity=" + shop.ID,
			"/admin/v1/report?activity=" + shop.ID, "/admin/v1/log?activity=" + shop.ID, "/admin/v1/dead-letters", "/admin/v1/entries?activity=" + drawn.ID,
			"/api/v1/draws/" + drawn.ID, "/api/v1/draws/" + drawn.ID + "/entries", "/api/v1/draws/" + drawn.ID + "/results",
		} {
			all += string(c.Admin(t, http.MethodGet, path, nil).Require(t, http.StatusOK).Body) + "\n"
		}
		return all
	}
	before := everything()
	assert.Equal(t, sale.Erasure{Orders: 3, Entries: 1, Accounts: 1, DeadLetters: 1, LogLines: 1, Blocked: true}, harness.Decode[sale.Erasure](t, erase()))
	after := everything()
	assert.Equal(t, strings.ReplaceAll(before, shopper, regexp.MustCompile(`erased-\w+`).FindString(after)), after)
	assert.ElementsMatch(t, []string{"blocks.shopper_id", "blocks.reason"}, sqlTraces(t, c, username))
	assert.Equal(t, other, c.Stored(t, other.ID))
	c.Bearing(t, "", http.MethodPost, "/api/v1/login", credentials).Require(t, http.StatusUnauthorized)
	c.RequireCleanAudit(t, shop.ID)
	c.RequireCleanAudit(t, drawn.ID)

	c.Admin(t, http.MethodPost, "/admin/v1/blocks/remove", block).Require(t, http.StatusOK)
	assert.Regexp(t, `Lines of the log +1\n$`, c.CLI(t, "shoppers", "erase", shopper).Output(t))
	assert.Empty(t, sqlTraces(t, c, username))
	client := c.Redis(t)
	harness.WaitFor(t, "no trace in Redis", func(ctx context.Context) error {
		keys, err := redisKeysHolding(ctx, client, username)
		if len(keys) > 0 {
			err = fmt.Errorf("it is in %q", keys)
		}
		return err
	})
}
