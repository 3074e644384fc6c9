package chaos

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/internal/core/sale"
)

// soundSale is a bought-out stock of two: ann cancels and wins again, and bob
// wins without hearing of it.
func soundSale() (history, ledger, sale.Definition) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	told := history{
		claims: []claim{
			{shopper: "ann", item: "x", quantity: 1, answer: won, order: 1, answered: at(1)},
			{shopper: "ann", item: "x", quantity: 1, answer: won, order: 2, answered: at(3)},
			{shopper: "bob", item: "x", quantity: 1, answer: unknown},
		},
		cancelled: []sale.OrderID{1},
		payments: []sale.Payment{
			{PaymentID: "late", OrderID: "1", Outcome: sale.OutcomeRefundDue},
			{PaymentID: "paid", OrderID: "2", Outcome: sale.OutcomeConfirmed},
		},
	}
	stored := ledger{
		orders: map[sale.OrderID]order{
			1: {id: 1, shopper: "ann", item: "x", quantity: 1, claimedAt: at(1), status: sale.StatusCancelled, closedAt: sql.NullTime{Time: at(2), Valid: true}},
			2: {id: 2, shopper: "ann", item: "x", quantity: 1, claimedAt: at(3), status: sale.StatusConfirmed, paymentID: sql.NullString{String: "paid", Valid: true}},
			3: {id: 3, shopper: "bob", item: "x", quantity: 1, claimedAt: at(4), status: sale.StatusConfirmed},
		},
		payments: map[string]sale.Outcome{"late": sale.OutcomeRefundDue, "paid": sale.OutcomeConfirmed},
	}
	return told, stored, sale.Definition{Header: sale.DefaultHeader(), Items: []sale.Item{{ID: "x", Stock: 2}}}
}

func TestCheckNamesEachBreachOfARule(t *testing.T) {
	for name, c := range map[string]struct {
		// shopper and key replace bob's, whose win is announced here.
		shopper, key string
		rule         func(*sale.Definition, *sale.Item)
		want         []breach
	}{
		"a second key":          {"ann", "k", func(d *sale.Definition, _ *sale.Item) { d.MaxPerShopper = 2 }, nil},
		"one key twice":         {"ann", "", func(d *sale.Definition, _ *sale.Item) { d.MaxPerShopper = 2 }, []breach{doubled}},
		"the sale's allowance":  {"ann", "k", func(d *sale.Definition, _ *sale.Item) { d.MaxPerShopper = 1 }, []breach{doubled}},
		"the item's allowance":  {"ann", "k", func(_ *sale.Definition, i *sale.Item) { i.MaxPerShopper = 1 }, []breach{doubled}},
		"a blocked shopper":     {blockedShopper, "", func(*sale.Definition, *sale.Item) {}, []breach{ineligible}},
		"a guest among members": {guestPrefix, "", func(_ *sale.Definition, i *sale.Item) { i.Audience = &members }, []breach{ineligible}},
		"an early guest":        {guestPrefix, "", func(d *sale.Definition, _ *sale.Item) { d.StartsAt = time.Unix(5, 0) }, []breach{ineligible}},
		"a small pool": {"bob", "", func(d *sale.Definition, i *sale.Item) {
			d.Pools, i.Pool = []sale.Pool{{ID: "p", Stock: 1}}, "p"
		}, []breach{oversold}},
		"a unit left in a pool": {"bob", "", func(d *sale.Definition, i *sale.Item) {
			d.Pools, i.Pool, i.Stock = []sale.Pool{{ID: "p", Stock: 3}}, "p", sale.NoOwnStock
		}, []breach{stranded}},
		"a win at its release":     {"bob", "", func(_ *sale.Definition, i *sale.Item) { i.Releases = []sale.Release{{At: time.Unix(4, 0), Units: 1}} }, nil},
		"a win before its release": {"bob", "", func(_ *sale.Definition, i *sale.Item) { i.Releases = []sale.Release{{At: time.Unix(5, 0), Units: 1}} }, []breach{oversold}},
	} {
		told, stored, terms := soundSale()
		last := stored.orders[3]
		last.shopper = c.shopper
		stored.orders[3] = last
		told.claims[2] = claim{shopper: c.shopper, key: c.key, item: "x", quantity: 1, answer: won, order: 3, answered: last.claimedAt}
		c.rule(&terms, &terms.Items[0])
		var got []breach
		for _, f := range check(told, stored, terms) {
			got = append(got, f.breach)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestCheckNamesEachBreach(t *testing.T) {
	assert.Empty(t, check(soundSale()))

	edit := func(l ledger, id sale.OrderID, change func(*order)) {
		o := l.orders[id]
		change(&o)
		l.orders[id] = o
	}
	for name, c := range map[string]struct {
		spoil func(*history, ledger, *sale.Item)
		want  breach
	}{
		"a win without an order": {func(_ *history, l ledger, _ *sale.Item) { delete(l.orders, 1) }, lost},
		"a rejected win": {func(h *history, l ledger, _ *sale.Item) {
			h.cancelled = nil
			edit(l, 1, func(o *order) { o.status = sale.StatusRejected })
		}, lost},
		"a rejected win that nobody heard of": {func(h *history, l ledger, _ *sale.Item) {
			h.claims = append(h.claims, claim{shopper: "cy", item: "x", quantity: 1, answer: unknown})
			l.orders[4] = order{id: 4, shopper: "cy", item: "x", quantity: 1, status: sale.StatusRejected}
		}, lost},
		"another quantity":       {func(h *history, _ ledger, _ *sale.Item) { h.claims[0].quantity = 2 }, lost},
		"an own order not found": {func(h *history, _ ledger, _ *sale.Item) { h.denied = []sale.OrderID{2} }, lost},
		"an undone cancellation": {func(h *history, _ ledger, _ *sale.Item) { h.cancelled = []sale.OrderID{3} }, lost},
		"a refusal took stock":   {func(h *history, _ ledger, _ *sale.Item) { h.claims[2].answer = refused }, doubled},
		"one id for two wins":    {func(h *history, _ ledger, _ *sale.Item) { h.claims = append(h.claims, h.claims[1]) }, doubled},
		"a win before the last order ended": {func(h *history, _ ledger, _ *sale.Item) {
			h.claims[1].answered = h.claims[0].answered
		}, doubled},
		"too many sold":     {func(_ *history, _ ledger, i *sale.Item) { i.Stock = 1 }, oversold},
		"a unit left over":  {func(_ *history, _ ledger, i *sale.Item) { i.Stock = 3 }, stranded},
		"a refund unlisted": {func(_ *history, l ledger, _ *sale.Item) { delete(l.payments, "late") }, dropped},
		"money that bought nothing": {func(_ *history, l ledger, _ *sale.Item) {
			edit(l, 2, func(o *order) { o.paymentID.String = "other" })
		}, dropped},
	} {
		t.Run(name, func(t *testing.T) {
			told, stored, terms := soundSale()
			c.spoil(&told, stored, &terms.Items[0])
			found := check(told, stored, terms)
			if assert.Len(t, found, 1) {
				assert.Equal(t, c.want, found[0].breach, found[0].detail)
			}
		})
	}
}
