package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"flashsale/internal/core/sale"
)

var errNoCoupon = sale.Errorf(sale.CodeNotFound, "no such coupon")

// issuedCode is a code as it was given out, and whose it is.
type issuedCode struct {
	code                  string
	orderID               sale.OrderID
	activityID, shopperID string
}

// findCoupon finds a code, however it was typed.
func (l *Ledger) findCoupon(ctx context.Context, typed string) (issuedCode, error) {
	return l.couponReads.Do(ctx, "", sale.NormalizeCouponCode(typed))
}

func (l *Ledger) issuedCodes(ctx context.Context, codes []string) (map[string]issuedCode, error) {
	found, err := collect(ctx, l.db, func(rows *sql.Rows) (c issuedCode, err error) {
		err = rows.Scan(&c.code, (*int64)(&c.orderID), &c.activityID, &c.shopperID)
		return c, err
	}, "SELECT code, id, activity_id, shopper_id FROM coupons JOIN orders ON order_id = id WHERE code IN "+stringList(codes))
	if err != nil {
		return nil, fmt.Errorf("read coupons: %w", err)
	}
	return keyed(found, func(c *issuedCode) string { return c.code }), nil
}
