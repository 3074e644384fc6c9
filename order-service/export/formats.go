package export

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

type writeFunc func(io.Writer, iter.Seq2[sale.Order, error]) error

var formats = map[string]struct {
	contentType string
	write       writeFunc
}{
	"jsonl": {"application/x-ndjson", writeJSONL},
	"csv":   {"text/csv; charset=utf-8", asTable(table.NewCSVWriter)},
	"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		asTable(func(out io.Writer, header []string) (table.Writer, error) {
			return table.NewXLSXWriter(out, "Orders", header)
		})},
}

func writeJSONL(out io.Writer, orders iter.Seq2[sale.Order, error]) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for order, err := range orders {
		if err != nil {
			return err
		}
		if err := encoder.Encode(&order); err != nil {
			return err
		}
	}
	return nil
}

func asTable(start func(io.Writer, []string) (table.Writer, error)) writeFunc {
	return func(out io.Writer, orders iter.Seq2[sale.Order, error]) error {
		w, err := start(out, header)
		if err != nil {
			return err
		}
		for order, err := range orders {
			if err != nil {
				return err
			}
			if err := writeRow(w, &order); err != nil {
				return err
			}
		}
		return w.Close()
	}
}

// header has the fields of an order in JSON, in the order of writeRow.
var header = []string{
	"id", "activity_id", "item_id", "shopper_id", "quantity", "amount", "currency", "status", "live",
	"claimed_at", "pay_by", "payment_id", "confirmed_at", "closed_at", "closed_by", "restocked",
	"coupon_code", "coupon_value", "coupon_expires_at", "redeemed_at", "entry_id", "sku",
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
	optionalTime(w, o.PayBy)
	optionalText(w, o.PaymentID)
	optionalTime(w, o.ConfirmedAt)
	optionalTime(w, o.ClosedAt)
	optionalText(w, o.ClosedBy)
	w.Bool(o.Restocked)
	optionalText(w, o.CouponCode)
	if o.CouponValue == nil {
		w.Text("")
	} else {
		w.Int(*o.CouponValue)
	}
	optionalTime(w, o.CouponExpiresAt)
	optionalTime(w, o.RedeemedAt)
	optionalID(w, o.EntryID)
	optionalText(w, o.SKU)
	return w.EndRow()
}

func optionalText[T ~string](w table.Writer, text *T) {
	if text == nil {
		w.Text("")
	} else {
		w.Text(string(*text))
	}
}

func optionalID[T fmt.Stringer](w table.Writer, id *T) {
	if id == nil {
		w.Text("")
	} else {
		w.Text((*id).String())
	}
}

func optionalTime(w table.Writer, t *time.Time) {
	if t == nil {
		w.Text("")
	} else {
		w.Time(*t)
	}
}
