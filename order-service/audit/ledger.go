package audit

import (
	"maps"
	"slices"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// checkLedger checks what must hold at every moment.
func (f *findings) checkLedger(view *ledger.Examination) {
	checked := map[ledger.ItemKey]bool{}
	for _, activity := range view.Activities {
		var stock sale.Stock
		bounds := sale.BoundsInForce(activity.Spec, activity.Pending)
		for _, itemID := range slices.Sorted(maps.Keys(bounds)) {
			key := ledger.ItemKey{ActivityID: activity.ID, ItemID: itemID}
			checked[key] = true
			stock.Add(itemID, bounds[itemID], view.Sums[key].Tally())
			f.checkItem(activity, itemID, view.Sums[key], view.Tallies[activity.ID][itemID])
		}
		for _, item := range activity.Spec.Items {
			if per := item.Coupon.OwnCodesPer(); per != "" && activity.Pending == nil {
				key := ledger.ItemKey{ActivityID: activity.ID, ItemID: item.ID}
				f.checkOwnCodes(key, per, view.Sums[key], view.Tallies[activity.ID][item.ID].Codes)
			}
		}
		for _, excess := range stock.Excesses() {
			f.report(sale.NoOversell, activity.ID, excess.ItemID(), "%s has sold %d of a stock of %d, and holds or has sold %d where the most is %d",
				excess.Name, excess.Sold, excess.Stock, excess.Taken(), excess.Capacity)
		}
		if dead := view.Dead[activity.ID]; dead > 0 {
			f.report(sale.WinKept, activity.ID, "", "wins that are in dead letters, and not orders yet: %d", dead)
		}
	}
	for key, sums := range view.Sums {
		if !checked[key] {
			f.report(sale.NoOversell, key.ActivityID, key.ItemID, "orders for an item that the activity does not have: %d", sums.Orders)
		}
	}
	for _, o := range view.Overdrawn {
		f.report(sale.OneLiveOrder, o.ActivityID, o.ItemID, "shopper %q has %d units in live orders, where the limit is %d", o.ShopperID, o.Units, o.Allowance)
	}
	for _, payment := range view.StrayPayments {
		f.report(sale.NoMoneyDropped, payment.ActivityID, "", "payment %q neither confirmed order %s nor is due back", payment.PaymentID, payment.OrderID)
	}
}

func (f *findings) checkItem(activity *ledger.Activity, itemID string, sums ledger.OrderSums, tally sale.Tally) {
	check := func(holds bool, promise sale.Promise, format string, args ...any) {
		if !holds {
			f.report(promise, activity.ID, itemID, format, args...)
		}
	}
	check(tally.Held == sums.Held && tally.Sold == sums.Sold, sale.NoUndersell,
		"the ledger counts %d held and %d sold, but the orders add up to %d and %d", tally.Held, tally.Sold, sums.Held, sums.Sold)
	check(sums.Deadlines == sums.Unpaid, sale.NoUndersell, "unpaid orders that have no deadline, and would never expire: %d", sums.Unpaid-sums.Deadlines)
	check(tally.Orders == sums.Orders, sale.WinKept, "orders that were stored: %d; that are there: %d", tally.Orders, sums.Orders)
	check(sums.Payments == sums.Paid, sale.NoMoneyDropped, "paid orders: %d; payments that confirmed one: %d", sums.Paid, sums.Payments)

	// The unique key allows one order in a slot, so it is enough that live
	// orders, and no others, are in theirs.
	guarded := sums.ItemSlots
	if activity.Pending != nil {
		guarded += sums.ActivitySlots
	} else if activity.Spec.LimitScope == sale.ScopeActivity {
		guarded = sums.ActivitySlots
	}
	check(guarded == sums.Live && sums.Slots == sums.Live, sale.OneLiveOrder,
		"live orders: %d; those in their shoppers' slots: %d; slots taken: %d", sums.Live, guarded, sums.Slots)
}

func (f *findings) checkOwnCodes(item ledger.ItemKey, per sale.CouponsPer, sums ledger.OrderSums, codes sale.CodeTally) {
	issued, awaited := sums.Coded, sums.Unpaid
	if per == sale.PerUnit {
		issued, awaited = sums.CodedUnits, sums.Held
	}
	if codes.Issued != issued || codes.Reserved != awaited || codes.Spare() < 0 {
		f.report(sale.WinKept, item.ActivityID, item.ItemID, "own codes count %d uploaded, %d issued and %d reserved, but the orders have %d and wait for %d",
			codes.Uploaded, codes.Issued, codes.Reserved, issued, awaited)
	}
}
