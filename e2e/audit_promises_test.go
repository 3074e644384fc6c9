package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestTheAuditCatchesEachBrokenPromise(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	db := c.SQL(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 3)))
	paid, unpaid := paidOrder(t, c, shop.Items[0], "alice"), storedWin(t, c, shop.Items[0], "bob")
	second := harness.Payment(paid)
	requireDueBack(t, c, second, sale.ReasonAlreadyPaid)
	bystander := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 3)))
	c.RequireCleanAudit(t, shop.ID)

	rows := strings.NewReplacer("$paid", "id = "+paid.ID.String(), "$unpaid", "id = "+unpaid.ID.String(),
		"$item", "activity_id = '"+shop.ID+"'", "$second", "payment_id = '"+second.PaymentID+"'")
	for _, test := range []struct {
		name         string
		promise      sale.Promise
		damage, mend string
	}{
		{"more sold than stock", sale.NoOversell,
			"UPDATE orders SET quantity = 4 WHERE $paid", "UPDATE orders SET quantity = 1 WHERE $paid"},
		{"more taken than stock", sale.NoOversell,
			"UPDATE orders SET quantity = 3 WHERE $unpaid", "UPDATE orders SET quantity = 1 WHERE $unpaid"},
		{"a unit held for nobody", sale.NoUndersell,
			"UPDATE items SET held = 2 WHERE $item", "UPDATE items SET held = 1 WHERE $item"},
		{"a win with no order", sale.WinKept,
			"UPDATE orders SET activity_id = 'lost' WHERE $unpaid", "UPDATE orders SET $item WHERE $unpaid"},
		{"a rejected win", sale.WinKept,
			"UPDATE orders SET status = 'rejected' WHERE $unpaid", "UPDATE orders SET status = 'unpaid' WHERE $unpaid"},
		{"two live orders", sale.OneLiveOrder,
			"UPDATE orders SET shopper_id = 'alice', slot = NULL WHERE $unpaid", "UPDATE orders SET shopper_id = 'bob', slot = 'shoe' WHERE $unpaid"},
		{"a paid order that is unpaid", sale.NoMoneyDropped,
			"UPDATE orders SET status = 'unpaid' WHERE $paid", "UPDATE orders SET status = 'confirmed' WHERE $paid"},
		{"a refund that is not listed", sale.NoMoneyDropped,
			"UPDATE payments SET outcome = 'confirmed' WHERE $second", "UPDATE payments SET outcome = 'refund_due' WHERE $second"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := db.ExecContext(t.Context(), rows.Replace(test.damage))
			require.NoError(t, err)
			t.Cleanup(func() {
				_, err := db.ExecContext(context.Background(), rows.Replace(test.mend))
				require.NoError(t, err)
				c.RequireCleanAudit(t, shop.ID)
			})

			audit := harness.Decode[sale.Audit](t, c.Admin(t, http.MethodGet, "/admin/v1/audit?activity="+shop.ID, nil))
			assert.False(t, audit.OK)
			var broken []sale.Promise
			for _, problem := range audit.Problems {
				assert.Equal(t, shop.ID, problem.ActivityID)
				broken = append(broken, problem.Promise)
			}
			assert.Contains(t, broken, test.promise, audit.Problems)
			c.RequireCleanAudit(t, bystander.ID)

			command := c.CLI(t, "audit", "--activity", shop.ID)
			assert.Equal(t, 7, command.ExitCode)
			assert.Regexp(t, string(test.promise)+" +"+shop.ID, command.Stdout)
			assert.Contains(t, command.Stderr, strconv.Itoa(len(audit.Problems)))
		})
	}
}

func TestTheAuditChecksPoolsAndAllowances(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	d := pooled(harness.Activity(t, harness.Item("adult", 60, 9), harness.Item("child", 30, 9)), 6)
	d.MaxPerShopper, d.Items[0].MaxPerShopper = 4, 2
	shop := c.Open(t, d)
	adult, child := storedWin(t, c, shop.Items[0], "ann"), storedWin(t, c, shop.Items[1], "ann")
	c.RequireCleanAudit(t, d.ID)

	setQuantity := func(order sale.Order, quantity int) {
		_, err := c.SQL(t).ExecContext(t.Context(), "UPDATE orders SET quantity = ? WHERE id = ?", quantity, int64(order.ID))
		require.NoError(t, err)
	}
	for _, damage := range []struct {
		order    sale.Order
		quantity int
		want     string
	}{
		{adult, 3, `one_live_order \S+ adult shopper "ann" has 3 units in live orders, where the limit is 2`},
		{child, 4, `one_live_order \S+  shopper "ann" has 5 units in live orders, where the limit is 4`},
		{child, 6, `no_oversell \S+  pool hall has .* holds or has sold 7 where the most is 6`},
	} {
		setQuantity(damage.order, damage.quantity)
		assert.Regexp(t, damage.want, fmt.Sprint(c.AtRest(t, d.ID).Problems))
		setQuantity(damage.order, 1)
	}
	c.RequireCleanAudit(t, d.ID)
}
