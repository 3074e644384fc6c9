package audit

import (
	"context"
	"errors"
	"slices"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// compare checks a gate at rest against the orders.
func (a Auditor) compare(ctx context.Context, f *findings, activity *ledger.Activity, view *ledger.Examination, status gate.Status) error {
	var live int64
	tallies := map[string]sale.Tally{}
	for _, item := range activity.Spec.Items {
		tally := view.Sums[ledger.ItemKey{ActivityID: activity.ID, ItemID: item.ID}].Tally()
		tally.Codes = view.Tallies[activity.ID][item.ID].Codes
		tallies[item.ID] = tally
	}
	stock := sale.NewStock(&activity.Spec.Definition, tallies)
	for _, item := range activity.Spec.Items {
		sums, counts := view.Sums[ledger.ItemKey{ActivityID: activity.ID, ItemID: item.ID}], status.Items[item.ID]
		live += sums.Live
		taken := sums.Held + sums.Sold
		if available := stock.Item(item.ID).Available(); counts.Taken != taken || counts.Sold != sums.Sold || counts.Available != available {
			f.report(sale.NoUndersell, activity.ID, item.ID, "Redis counts %d available, %d taken and %d sold, but the orders make it %d, %d and %d",
				counts.Available, counts.Taken, counts.Sold, available, taken, sums.Sold)
		}
		if counts.Wins != sums.Orders {
			f.report(sale.WinKept, activity.ID, item.ID, "wins that Redis counts: %d; orders: %d", counts.Wins, sums.Orders)
		}
	}
	// Each holder is counted for one order already.
	held := status.Holders
	err := view.Holders(ctx, activity.ID, gate.MaxHolders, func(orders []sale.LiveClaim) error {
		holders, err := a.Gates.Holders(ctx, activity.ID, orders)
		for n, holder := range holders {
			if at := slices.Index(holder, orders[n]); at == 0 {
				held += int64(len(holder) - 1)
			} else if at < 0 {
				f.report(sale.OneLiveOrder, activity.ID, orders[n].ItemID, "order %s is live, but is not its shopper's claim in Redis", orders[n].OrderID)
			}
		}
		return err
	})
	if errors.Is(err, gate.ErrNotOpen) { // The second look at the gate will find it moved.
		return nil
	}
	if err == nil && held != live {
		f.report(sale.OneLiveOrder, activity.ID, "", "orders of Redis's holders: %d; live ones: %d", held, live)
	}
	return err
}
