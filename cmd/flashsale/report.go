package main

import (
	"context"
	"fmt"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type reportCommand struct {
	clientFlags
	activityArgument
}

func (c *reportCommand) Run(ctx context.Context) error {
	return report(&c.clientFlags, describeReport, func(admin *client.Client) (sale.Report, error) { return admin.Report(ctx, c.ID) })
}

// describeReport has a table of orders, one of money, and one of coupons if any were issued.
func describeReport(r sale.Report) string {
	major := func(minor int64) string { return money.Format(minor, r.Currency) }
	var orders, takings, coupons terminal.Table
	orders.Row("ITEM", "UNPAID", "CONFIRMED", "CANCELLED", "EXPIRED", "REFUNDED", "REJECTED")
	takings.Row("ITEM", "UNITS SOLD", "REVENUE", "REFUNDED", "TITLE")
	coupons.Row("ITEM", "COUPONS ISSUED", "REDEEMED", "DISCOUNT GIVEN", "ON ORDERS OF")
	for _, item := range append(r.Items, sale.ItemReport{ID: "(all)", Figures: r.Total}) {
		counts := []string{item.ID}
		for _, status := range sale.StoredStatuses {
			counts = append(counts, formatCount(item.Orders[status]))
		}
		orders.Row(counts...)
		takings.Row(item.ID, formatCount(item.UnitsSold), major(item.Revenue), major(item.RefundedAmount), item.Title)
		coupons.Row(item.ID, formatCount(item.CouponsIssued), formatCount(item.CouponsRedeemed), major(item.DiscountGiven), major(item.RedeemedOrderTotal))
	}
	text := fmt.Sprintf("%s (%s), in %s\n\n%s\n%s", markRehearsal(terminal.Clean(r.Title), r.Rehearsal), r.ActivityID, r.Currency, takings.String(), orders.String())
	if r.Total.CouponsIssued > 0 {
		text += "\n" + coupons.String()
	}
	return text
}
