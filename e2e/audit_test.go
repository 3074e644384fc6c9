package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestTheAuditFindsACorruptRowOrCount(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	db, redis := c.SQL(t), c.Redis(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("sound", 3), harness.Coupon("c", 3)))
	first, second := c.Win(t, drop.Items[1].ClaimURL, "a"), c.Win(t, drop.Items[1].ClaimURL, "b")
	c.RequireOrders(t, drop.ID, first, second)

	// Each corruption is undone, since other tests audit all activities.
	type corruption func(*testing.T) (undo func())
	inSQL := func(corrupt, repair string, arg any) corruption {
		return func(t *testing.T) func() {
			t.Helper()
			run := func(statement string) {
				_, err := db.ExecContext(t.Context(), statement, arg)
				require.NoError(t, err)
			}
			run(corrupt)
			return func() { run(repair) }
		}
	}
	inRedis := func(key, field string, change func(string) string) corruption {
		return func(t *testing.T) func() {
			t.Helper()
			key := "fs:{" + drop.ID + "}:" + key
			value, err := redis.HGet(t.Context(), key, field).Result()
			require.NoError(t, err)
			require.NoError(t, redis.HSet(t.Context(), key, field, change(value)).Err())
			return func() { require.NoError(t, redis.HSet(t.Context(), key, field, value).Err()) }
		}
	}
	for _, test := range []struct {
		name    string
		corrupt corruption
		broken  sale.Promise
	}{
		{"an order's quantity", inSQL("UPDATE orders SET quantity = 3 WHERE id = ?", "UPDATE orders SET quantity = 1 WHERE id = ?", int64(first)), sale.NoOversell},
		{"a lost order", inSQL("UPDATE orders SET activity_id = CONCAT('-', activity_id) WHERE id = ?",
			"UPDATE orders SET activity_id = SUBSTRING(activity_id, 2) WHERE id = ?", int64(first)), sale.WinKept},
		{"a shopper's second order", inSQL("UPDATE orders SET shopper_id = 'a', slot = NULL WHERE id = ?",
			"UPDATE orders SET shopper_id = 'b', slot = 'c' WHERE id = ?", int64(second)), sale.OneLiveOrder},
		{"a count in the ledger", inSQL("UPDATE items SET sold = 3 WHERE activity_id = ? AND id = 'c'",
			"UPDATE items SET sold = 2 WHERE activity_id = ? AND id = 'c'", drop.ID), sale.NoUndersell},
		{"a count in Redis", inRedis("gate", "c:c", func(counts string) string { return "3" + counts[1:] }), sale.NoUndersell},
		{"a holder in Redis", inRedis("holders", "c:a", func(holder string) string { return strings.Replace(holder, first.String(), "1", 1) }), sale.OneLiveOrder},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer test.corrupt(t)()
			audit := c.AtRest(t, drop.ID)
			assert.False(t, audit.OK)
			assert.True(t, slices.ContainsFunc(audit.Problems, func(p sale.Problem) bool { return p.Promise == test.broken && p.ActivityID == drop.ID }), "%+v", audit)
			assert.False(t, slices.ContainsFunc(audit.Problems, func(p sale.Problem) bool { return p.ItemID == "sound" }), "%+v", audit)
			assert.NotZero(t, c.CLI(t, "audit", "--activity", drop.ID).ExitCode)
		})
		c.RequireCleanAudit(t, drop.ID)
	}
	c.CLI(t, "audit", "--activity", drop.ID).Output(t)
}
