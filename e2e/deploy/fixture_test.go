package deploy

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var update = flag.Bool("update", false, "keep the fixture of today's formats, to release them")

const (
	versionTable    = "schema_versions"
	fixtureActivity = "fixture"
	fixtureGate     = "fs:{" + fixtureActivity + "}:"
	catalogMeta     = "fs:{.catalog}:meta"
)

var fixtureLogin = map[string]string{"username": "fixture", "password": "the fixture's password"}

// versions are those of the stored formats.
type versions struct{ sql, redis, message int }

func todaysVersions(t *testing.T) versions {
	t.Helper()
	migrations, err := os.ReadDir("../../internal/core/ledger/migrations")
	require.NoError(t, err)
	layout, err := strconv.Atoi(matches(`local LAYOUT = (\d+)`, readFile(t, "../../lua/prelude.lua"))[0])
	require.NoError(t, err)
	return versions{len(migrations), layout, message.Version}
}

// told is what the API said of a fixture's data.
type told struct {
	Definition sale.Definition `json:"definition"`
	ClaimURL   string          `json:"claim_url"`
	Orders     []sale.Order    `json:"orders"`
	Payments   []sale.Payment  `json:"payments"`
	Events     []sale.Event    `json:"events"`
	// Queued is the win that is in Redis and in the message, and not yet in SQL.
	Queued sale.Order `json:"queued"`
}

func (s *site) tell(t *testing.T) told {
	t.Helper()
	return told{
		Definition: s.Activity(t, fixtureActivity).Definition(),
		ClaimURL:   s.onSale(t, fixtureActivity).Items[0].ClaimURL,
		Orders:     s.Orders(t, fixtureActivity),
		Payments:   harness.List[sale.Payment](t, &s.Cluster, "/admin/v1/payments", s.AdminToken),
		Events:     harness.List[sale.Event](t, &s.Cluster, "/admin/v1/events", s.AdminToken),
	}
}

// redisKey is the value of a key of one of three types.
type redisKey struct {
	Text   string             `json:"text,omitempty"`
	Hash   map[string]string  `json:"hash,omitempty"`
	Scores map[string]float64 `json:"scores,omitempty"`
}

// dumpRedis leaves out the keys that expire, as no upgrade can rely on them.
func dumpRedis(t *testing.T, client redis.Cmdable) map[string]redisKey {
	t.Helper()
	ctx, dump := t.Context(), map[string]redisKey{}
	names, err := client.Keys(ctx, "*").Result()
	require.NoError(t, err)
	for _, name := range names {
		if client.TTL(ctx, name).Val() != -1 {
			continue
		}
		var key redisKey
		switch client.Type(ctx, name).Val() {
		case "hash":
			key.Hash, err = client.HGetAll(ctx, name).Result()
		case "zset":
			var members []redis.Z
			members, err = client.ZRangeWithScores(ctx, name, 0, -1).Result()
			key.Scores = map[string]float64{}
			for _, member := range members {
				key.Scores[fmt.Sprint(member.Member)] = member.Score
			}
		default:
			key.Text, err = client.Get(ctx, name).Result()
		}
		require.NoError(t, err, name)
		dump[name] = key
	}
	return dump
}

// loadRedis makes it look as if the running Redis had written the keys, as in
// an upgrade. Those of another run would just be rebuilt.
func loadRedis(t *testing.T, client redis.Cmdable, dump map[string]redisKey) {
	t.Helper()
	ctx := t.Context()
	runID := matches(`run_id:(\w+)`, client.Info(ctx, "server").Val())[0]
	for name, key := range dump {
		if key.Hash["run_id"] != "" {
			key.Hash["run_id"] = runID
		}
		if key.Hash != nil {
			require.NoError(t, client.HSet(ctx, name, key.Hash).Err())
		}
		for member, score := range key.Scores {
			if name == fixtureGate+"sent" {
				score = 1 // Overdue, whatever this machine's clock says.
			}
			require.NoError(t, client.ZAdd(ctx, name, redis.Z{Member: member, Score: score}).Err())
		}
		if key.Text != "" {
			require.NoError(t, client.Set(ctx, name, key.Text, 0).Err())
		}
	}
}

// Formats change until they are released, so until then each run records its own fixture.
func TestTodaysFormatsHaveAFixture(t *testing.T) {
	today := todaysVersions(t)
	dir := fmt.Sprintf("testdata/sql%d-redis%d-message%d", today.sql, today.redis, today.message)
	if _, err := os.Stat(dir); err != nil {
		if !*update {
			dir = filepath.Join(t.TempDir(), filepath.Base(dir))
		}
		require.True(t, t.Run("record", func(t *testing.T) { record(t, dir) }))
		requireOpensWhole(t, dir)
	}
	page := readFile(t, "../../docs/upgrades.md")
	for format, version := range map[string]int{"SQL schema": today.sql, "Redis layout": today.redis, "Queue message": today.message} {
		require.Contains(t, page, fmt.Sprintf("| %s | %d |", format, version))
	}
}

// record runs a small sale in which nothing depends on today's date, and keeps its data.
func record(t *testing.T, dir string) {
	t.Helper()
	s := newSite(t)
	all := s.start(t)
	shoe := harness.Item("shoe", 49900, 4)
	shoe.MaxQuantity, shoe.Coupon = 2, &sale.CouponTerms{Value: 500, ExpiresAt: new(time.Date(2099, 6, 1, 0, 0, 0, 0, time.UTC))}
	definition := harness.Activity(t, shoe, harness.Coupon("c10", 5))
	definition.ID, definition.Title = fixtureActivity, "冬季 drop"
	definition.StartsAt, definition.EndsAt = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
	items := s.open(t, definition).Items

	s.Pay(t, harness.Payment(s.buy(t, items[0].ClaimURL, "paid twice")))
	refunded, cancelled := s.buy(t, items[0].ClaimURL, "refunded"), s.Stored(t, s.Win(t, items[0].ClaimURL, "cancelled"))
	s.Admin(t, http.MethodPost, "/admin/v1/orders/"+refunded.ID.String()+"/refund", nil).Require(t, http.StatusOK)
	s.Admin(t, http.MethodPost, "/admin/v1/orders/"+cancelled.ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	coupon := s.Stored(t, s.Win(t, items[1].ClaimURL, "redeemed"))
	s.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", map[string]string{"code": *coupon.CouponCode, "reference": "cart-1"}).Require(t, http.StatusOK)
	s.Do(t, harness.Request{Method: http.MethodPost, Path: "/api/v1/accounts", Body: fixtureLogin}).Require(t, http.StatusOK)
	s.RequireCleanAudit(t, fixtureActivity)
	said := s.tell(t)

	all[sale.RoleOrderService].Stop()
	const shopper = "queued 100%\n买家"
	id := s.As(t, shopper, http.MethodPost, items[0].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID()
	said.Queued = sale.Order{ID: id, ItemID: shoe.ID, ShopperID: shopper, Quantity: 2, Amount: 2 * shoe.Price,
		Currency: definition.Currency, CouponValue: &shoe.Coupon.Value, CouponExpiresAt: shoe.Coupon.ExpiresAt}
	all.stop()

	s.backUp(t)
	keys := dumpRedis(t, s.Redis(t))
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, content := range map[string]string{
		"ledger.sql": readFile(t, s.work, "ledger.sql"), "redis.json": indented(t, keys), "api.json": indented(t, said),
		"message.txt": keys[fixtureGate+"outbox"].Hash[message.CorrelationID(id)],
	} {
		require.NotEmpty(t, content, name)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func indented[T any](t *testing.T, value T) string {
	t.Helper()
	content, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	return string(content) + "\n"
}

func readJSON[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(readFile(t, path...)), &value))
	return value
}
