package export

import (
	"fmt"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/table"
)

// header names the cells of writeRow. Shops' formulas go by position, so a new column comes last.
var header = []string{
	"id", "activity_id", "item_id", "shopper_id", "quantity", "amount", "currency", "status", "live",
	"claimed_at", "pay_by", "payment_id", "confirmed_at", "closed_at", "closed_by", "restocked",
	"coupon_code", "coupon_value", "coupon_expires_at", "redeemed_at", "entry_id", "sku",
	"activity_title", "item_title", "amount_major", "coupon_value_major", "reference", "coupon_codes", "refund_reason",
	"units_sold", "revenue_major", "refunded_amount_major", "coupons_issued", "coupons_redeemed", "discount_given_major", "redeemed_order_total_major",
	"rehearsal",
}

func writeRow(w table.Writer, o *sale.Order) error {
	w.Text(o.ID.String())
	w.Text(o.ActivityID)
	w.Text(o.ItemID)
	w.Text(o.ShopperID)
	w.Int(o.Quantity)
	w.Int(o.Amount)
	w.Text(o.Currency)
	w.Text(string(o.Status))
	w.Bool(o.Live)
	w.Time(o.ClaimedAt)
	optional(w, o.PayBy, w.Time)
	optionalText(w, o.PaymentID)
	optional(w, o.ConfirmedAt, w.Time)
	optional(w, o.ClosedAt, w.Time)
	optionalText(w, o.ClosedBy)
	w.Bool(o.Restocked)
	optionalText(w, o.CouponCode)
	optional(w, o.CouponValue, w.Int)
	optional(w, o.CouponExpiresAt, w.Time)
	optional(w, o.RedeemedAt, w.Time)
	optionalID(w, o.EntryID)
	optionalText(w, o.SKU)
	writeForPeople(w, o)
	writeSums(w, o.Sums(), o.Currency)
	w.Bool(o.Rehearsal)
	return w.EndRow()
}

func writeForPeople(w table.Writer, o *sale.Order) {
	w.Text(o.ActivityTitle)
	w.Text(o.ItemTitle)
	w.Decimal(money.Format(o.Amount, o.Currency))
	optional(w, o.CouponValue, func(value int64) { w.Decimal(money.Format(value, o.Currency)) })
	var references, codes []string
	for _, coupon := range o.Coupons {
		if coupon.Code != "" {
			codes = append(codes, coupon.Code)
		}
		if coupon.Redemption.Reference != nil {
			references = append(references, *coupon.Redemption.Reference)
		}
	}
	w.Text(strings.Join(references, ", "))
	w.Text(strings.Join(codes, ", "))
	optionalText(w, o.RefundReason)
}

// writeSums writes the columns that add up to the report's figures.
func writeSums(w table.Writer, sums sale.Sums, currency string) {
	w.Int(sums.UnitsSold)
	w.Decimal(money.Format(sums.Revenue, currency))
	w.Decimal(money.Format(sums.RefundedAmount, currency))
	w.Int(sums.CouponsIssued)
	w.Int(sums.CouponsRedeemed)
	w.Decimal(money.Format(sums.DiscountGiven, currency))
	w.Decimal(money.Format(sums.RedeemedOrderTotal, currency))
}

// optional leaves the cell empty if there is no value to write.
func optional[T any](w table.Writer, value *T, write func(T)) {
	if value == nil {
		w.Text("")
	} else {
		write(*value)
	}
}

func optionalText[T ~string](w table.Writer, text *T) {
	optional(w, text, func(text T) { w.Text(string(text)) })
}

func optionalID[T fmt.Stringer](w table.Writer, id *T) {
	optional(w, id, func(id T) { w.Text(id.String()) })
}
