package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
)

// storedTerms turns coupon terms into an order's columns and back. It remembers
// the last ones, which the orders of a query or a message mostly share.
type storedTerms struct {
	spelled string
	terms   *sale.CouponTerms
}

func (s *storedTerms) of(o *sale.Order, spelled []byte) (_ *sale.CouponTerms, err error) {
	switch {
	case o.CouponValue == nil:
		return nil, nil
	case spelled == nil:
		return &sale.CouponTerms{Value: *o.CouponValue, ExpiresAt: o.CouponExpiresAt}, nil
	case string(spelled) != s.spelled:
		s.spelled, s.terms = string(spelled), nil
		err = json.Unmarshal(spelled, &s.terms)
	}
	return s.terms, err
}

// spell returns the column coupon_terms, which is empty for plain ones.
func (s *storedTerms) spell(terms *sale.CouponTerms) string {
	if terms.Plain() {
		return ""
	}
	if terms != s.terms {
		encoded, _ := json.Marshal(terms) // Checked terms always encode.
		s.spelled, s.terms = string(encoded), terms
	}
	return s.spelled
}

// readCoupons completes the coupons of orders that have only their first code. withHistory
// may be false only if none of them has been spent or changed.
func readCoupons(ctx context.Context, q querier, orders []sale.Order, withHistory bool) error {
	byID := map[sale.OrderID]*sale.Order{}
	var several []sale.OrderID
	var activityIDs []string
	for n := range orders {
		o := &orders[n]
		if len(o.Coupons) == 0 {
			continue
		}
		byID[o.ID], activityIDs = o, append(activityIDs, o.ActivityID)
		if o.CouponTerms.Count(o.Quantity) > 1 {
			several = append(several, o.ID)
		}
	}
	if len(byID) == 0 {
		return nil
	}
	if err := readFurtherCodes(ctx, q, several, byID); err != nil {
		return err
	}
	if !withHistory {
		for _, o := range byID {
			o.JudgeCoupons(now())
		}
		return nil
	}
	// Whole keys spare the optimizer a look into the index for each order.
	if err := readRedemptions(ctx, q, "number = 0", slices.Collect(maps.Keys(byID)), byID); err != nil {
		return err
	}
	if err := readRedemptions(ctx, q, "number > 0", several, byID); err != nil {
		return err
	}
	slices.Sort(activityIDs)
	changes, err := readCouponChanges(ctx, q, slices.Compact(activityIDs))
	at := now()
	for _, o := range byID {
		o.CouponChanges = changes[itemOf(o)]
		for len(o.CouponChanges) > 0 && o.CouponChanges[0].Series < o.CouponSeries {
			o.CouponChanges = o.CouponChanges[1:]
		}
		o.JudgeCoupons(at)
	}
	return err
}

// eachRowOf runs a query whose %s stands for a list of orders.
func eachRowOf(ctx context.Context, q querier, ids []sale.OrderID, scan func(*sql.Rows) error, query string) error {
	for chunk := range slices.Chunk(ids, maxRows) {
		if err := eachRow(ctx, q, scan, fmt.Sprintf(query, numberList(chunk))); err != nil {
			return err
		}
	}
	return nil
}

func readFurtherCodes(ctx context.Context, q querier, ids []sale.OrderID, into map[sale.OrderID]*sale.Order) error {
	return eachRowOf(ctx, q, ids, func(rows *sql.Rows) error {
		var id sale.OrderID
		var codes string
		if err := rows.Scan((*int64)(&id), &codes); err != nil {
			return err
		}
		into[id].AddCoupons(strings.Split(codes, "\n")...)
		return nil
	}, "SELECT order_id, codes FROM further_codes WHERE order_id IN %s")
}

func readRedemptions(ctx context.Context, q querier, which string, ids []sale.OrderID, into map[sale.OrderID]*sale.Order) error {
	return eachRowOf(ctx, q, ids, func(rows *sql.Rows) error {
		var key CouponKey
		var r sale.Redemption
		err := rows.Scan((*int64)(&key.OrderID), &key.Number, &r.Reference, &r.RedeemedAt, &r.OrderTotal, &r.Discount)
		if err == nil && key.Number < len(into[key.OrderID].Coupons) { // The audit reports one that is not.
			into[key.OrderID].Coupons[key.Number].Redemption = r
		}
		return err
	}, "SELECT order_id, number, reference, redeemed_at, order_total, discount FROM redemptions WHERE order_id IN %s AND "+which)
}
