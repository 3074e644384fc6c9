package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// openLedger has the activities "a" and "b", each with the item "i".
func openLedger(t *testing.T, stock int64) *Ledger {
	db, err := connect.MySQL(stacktest.Database(t).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	l := New(db)
	require.NoError(t, l.Migrate(t.Context()))
	require.NoError(t, l.ChangeActivities(t.Context(), []string{"a", "b"}, func(id string, _ *Activity) *Activity {
		definition := sale.Definition{ID: id, Header: sale.Header{EndsAt: time.Now()}, Items: []sale.Item{{ID: "i", Stock: sale.OwnStock(stock)}}}
		return NewActivity(sale.SourcePush, &sale.Spec{Definition: definition})
	}))
	return l
}

func TestOrdersAreStoredAlikeAloneAndInRuns(t *testing.T) {
	l, id := openLedger(t, 100_000), sale.OrderID(1<<62)
	expiry := time.Date(2030, 1, 2, 3, 4, 5, 6e6, time.UTC)
	shoppers := []string{"plain ", `"]`, `','`, `\u0041`, "?", "\x00\n", "张😀", strings.Repeat("é", 50)}
	for _, count := range []int{len(shoppers), len(shoppers) * shortestRun} {
		var messages []message.Message
		for _, terms := range []message.Win{
			{}, {Price: 250}, {Coupon: &sale.CouponTerms{Value: 5}}, {Coupon: &sale.CouponTerms{Value: 5, ExpiresAt: &expiry}},
			{Price: 250, Coupon: &sale.CouponTerms{Value: 7}}, {Price: 250, Coupon: &sale.CouponTerms{FreeShipping: true}},
			{Coupon: &sale.CouponTerms{Percent: 15, ExpiresAt: &expiry, Per: sale.PerUnit}},
		} {
			for n := range count {
				id++
				terms.LiveClaim = sale.LiveClaim{OrderID: id, ShopperID: id.String() + shoppers[n%len(shoppers)], ItemID: "i", Quantity: 2}
				messages = append(messages, message.Message{
					ActivityID: "a", Currency: "CNY", LimitScope: sale.ScopeItem, PayWithin: time.Minute,
					ClaimedAt: expiry.Add(time.Duration(n%3-1) * (49*time.Hour + time.Millisecond)), Wins: []message.Win{terms},
				})
			}
		}
		_, err := l.Store(t.Context(), messages)
		require.NoError(t, err)

		for _, m := range messages {
			want := m.Order(m.Wins[0])
			got, err := l.Order(t.Context(), want.ID)
			require.NoError(t, err)
			if want.Amount > 0 {
				require.NotNil(t, got.PayBy)
				want.Status, want.PayBy = sale.StatusUnpaid, got.PayBy
			} else {
				require.NotNil(t, got.ConfirmedAt)
				want.Status, want.ConfirmedAt = sale.StatusConfirmed, got.ConfirmedAt
			}
			if want.Amount == 0 && want.CouponValue != nil {
				require.Len(t, got.Coupons, int(want.CouponTerms.Count(2)))
				for _, coupon := range got.Coupons {
					found, err := l.findCoupon(t.Context(), coupon.Code)
					require.NoError(t, err)
					require.Equal(t, want.ID, found.orderID)
				}
				want.CouponCode, want.Coupons = &got.Coupons[0].Code, got.Coupons
			}
			require.Equal(t, want, got)
		}
	}
}

func TestABacklogWithDuplicatesIsStoredInFewQueries(t *testing.T) {
	const wins = 2000
	l, ctx, now := openLedger(t, wins), t.Context(), time.Now()
	won := func(id sale.OrderID, activityID, shopper string) message.Message {
		return message.Message{ActivityID: activityID, ClaimedAt: now, Currency: "CNY", LimitScope: sale.ScopeItem,
			Wins: []message.Win{{LiveClaim: sale.LiveClaim{OrderID: id, ShopperID: shopper, ItemID: "i", Quantity: 1}}}}
	}
	selects := func() (count int) {
		require.NoError(t, l.db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Com_select'").Scan(new(string), &count))
		return count
	}
	backlog := []message.Message{won(1, "a", "first")}
	_, err := l.Store(ctx, backlog)
	require.NoError(t, err)

	for n := range wins {
		backlog = append(backlog, won(sale.OrderID(2+n), []string{"a", "b"}[n%2], fmt.Sprint("shopper-", n)))
	}
	// The first shopper's slot is taken in one activity and free in the other.
	backlog = append(backlog, won(wins+2, "a", "first"), won(wins+3, "b", "first"))
	before := selects()
	stored, err := l.Store(ctx, backlog)

	require.NoError(t, err)
	assert.Equal(t, 1, stored.Duplicates)
	assert.Equal(t, map[sale.Status]int{sale.StatusConfirmed: wins + 1, sale.StatusRejected: 1}, stored.Orders)
	assert.Less(t, selects()-before, 50)
}

func TestWinsBeyondAPoolOrAnAllowanceAreRejected(t *testing.T) {
	l, ctx := openLedger(t, 0), t.Context()
	definition := sale.Definition{ID: "c", Header: sale.Header{EndsAt: time.Now(), Pools: []sale.Pool{{ID: "hall", Stock: 9}}},
		Items: []sale.Item{{ID: "i", Pool: "hall", Stock: sale.NoOwnStock}, {ID: "j", Pool: "hall", Stock: 9}}}
	require.NoError(t, l.ChangeActivities(ctx, []string{"c"}, func(string, *Activity) *Activity {
		return NewActivity(sale.SourcePush, &sale.Spec{Definition: definition})
	}))
	four := sale.Allowance{Activity: 4, Item: 3}
	for n, c := range []struct {
		why, shopper, place string
		quantity            int64
		allowance           sale.Allowance
		want                sale.Status
	}{
		{"the first", "ann", "i", 2, four, sale.StatusConfirmed},
		{"the same key", "ann", "i", 1, four, sale.StatusRejected},
		{"beyond the item's allowance", "ann", "i/k", 2, four, sale.StatusRejected},
		{"beyond the activity's", "ann", "j/k", 3, four, sale.StatusRejected},
		{"won before the allowance was raised, and stored late", "ann", "j/k", 1, sale.Allowance{Activity: 1, Item: 1}, sale.StatusConfirmed},
		{"after it was raised again", "ann", "j/l", 3, sale.Allowance{Activity: 6, Item: 4}, sale.StatusConfirmed},
		{"the rest of the pool", "bo", "i", 3, four, sale.StatusConfirmed},
		{"beyond the pool", "cy", "j", 1, four, sale.StatusRejected},
	} {
		var win message.Win
		win.OrderID, win.ShopperID, win.Quantity, win.Allowance = sale.OrderID(n+1), c.shopper, c.quantity, c.allowance
		win.ItemID, win.Key = sale.CutKey(c.place)
		stored, err := l.Store(ctx, []message.Message{{ActivityID: "c", ClaimedAt: time.Now(), Currency: "CNY", LimitScope: sale.ScopeItem, Wins: []message.Win{win}}})
		require.NoError(t, err)
		assert.Equal(t, map[sale.Status]int{c.want: 1}, stored.Orders, c.why)
	}
}
