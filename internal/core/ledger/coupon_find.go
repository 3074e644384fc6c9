package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"

	"flashsale/internal/core/sale"
)

var errNoCoupon = sale.Errorf(sale.CodeNotFound, "no such coupon")

// issuedCode is a code as it was given out, and whose it is.
type issuedCode struct {
	code                  string
	orderID               sale.OrderID
	activityID, shopperID string
}

// findCoupon finds a code exactly, or else however it was typed, if only one fits.
// An own code that is not given out yet fits too, so that the answer stays the same when it is.
func (l *Ledger) findCoupon(ctx context.Context, typed string) (issuedCode, error) {
	typed = strings.TrimSpace(typed)
	found, err := l.couponReads.Do(ctx, "", typed)
	if !errors.Is(err, errNoCoupon) {
		return found, err
	}
	loose, latin := looseKey(typed), sale.NormalizeCouponCode(typed)
	own, err := l.looseReads.Do(ctx, "", loose)
	if err == nil && own.first == "" && latin != loose { // Words in another script may have been pasted with it.
		own, err = l.looseReads.Do(ctx, "", latin)
	}
	if err != nil {
		return found, err
	}
	if own.first == "" {
		return l.findMinted(ctx, latin)
	}
	if own.first != own.last {
		return found, errNoCoupon
	}
	if own.first != latin {
		if _, err := l.findMinted(ctx, latin); !errors.Is(err, errNoCoupon) {
			return found, cmp.Or(err, errNoCoupon)
		}
	}
	return l.couponReads.Do(ctx, "", own.first)
}

func (l *Ledger) findMinted(ctx context.Context, normalized string) (issuedCode, error) {
	if !sale.MayBeMinted(normalized) {
		return issuedCode{}, errNoCoupon
	}
	return l.couponReads.Do(ctx, "", normalized)
}

// looseMatch has the first and the last own code that fit a typed one. Both are empty if none does.
type looseMatch struct{ first, last string }

func (l *Ledger) looseMatches(ctx context.Context, keys []string) (map[string]looseMatch, error) {
	matches := map[string]looseMatch{}
	err := eachRow(ctx, l.db, func(rows *sql.Rows) error {
		var key string
		var match looseMatch
		err := rows.Scan(&key, &match.first, &match.last)
		matches[key] = match
		return err
	}, "SELECT loose, MIN(code), MAX(code) FROM own_codes WHERE loose IN "+stringList(keys)+" GROUP BY loose")
	return matches, failedTo("read own codes", err)
}

func (l *Ledger) issuedCodes(ctx context.Context, codes []string) (map[string]issuedCode, error) {
	found, err := collect(ctx, l.db, func(rows *sql.Rows) (c issuedCode, err error) {
		err = rows.Scan(&c.code, (*int64)(&c.orderID), &c.activityID, &c.shopperID)
		return c, err
	}, "SELECT code, id, activity_id, shopper_id FROM coupons JOIN orders ON order_id = id WHERE code IN "+stringList(codes))
	return keyed(found, func(c *issuedCode) string { return c.code }), failedTo("read coupons", err)
}
