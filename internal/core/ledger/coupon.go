package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
)

// CouponUse is a checkout's request to redeem or release a coupon.
type CouponUse struct {
	Code string `json:"code"`
	// Reference is the shop's own order.
	Reference string `json:"reference"`
	// ShopperID, if given, must be the coupon's owner.
	ShopperID string `json:"shopper_id"`
}

// Coupon looks up a code, however it was typed.
func (l *Ledger) Coupon(ctx context.Context, code string) (sale.Coupon, error) {
	order, err := l.orderOfCoupon(ctx, code)
	if err != nil {
		return sale.Coupon{}, err
	}
	return readCoupon(ctx, l.db, order)
}

func (l *Ledger) orderOfCoupon(ctx context.Context, code string) (sale.Order, error) {
	var id sale.OrderID
	err := l.db.QueryRowContext(ctx, "SELECT order_id FROM coupons WHERE code = ?", sale.NormalizeCouponCode(code)).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return sale.Order{}, sale.Errorf(sale.CodeNotFound, "no such coupon")
	} else if err != nil {
		return sale.Order{}, fmt.Errorf("read coupon: %w", err)
	}
	return l.Order(ctx, id)
}

func readCoupon(ctx context.Context, q querier, order sale.Order) (sale.Coupon, error) {
	var reference *string
	err := q.QueryRowContext(ctx, "SELECT coupon_reference, redeemed_at FROM orders WHERE id = ?", int64(order.ID)).Scan(&reference, &order.RedeemedAt)
	if err != nil {
		return sale.Coupon{}, fmt.Errorf("read coupon: %w", err)
	}
	return sale.CouponOf(order, reference, now()), nil
}

// Redeem spends a coupon, once. Repeating it with the same reference changes nothing.
func (l *Ledger) Redeem(ctx context.Context, use CouponUse) (sale.Coupon, error) {
	return l.useCoupon(ctx, use, func(p *posting, order *sale.Order, coupon sale.Coupon) (sale.Coupon, error) {
		switch coupon.Status {
		case sale.CouponActive:
			return p.setRedemption(ctx, sale.EventCouponRedeemed, order, &use.Reference, &p.now)
		case sale.CouponExpired:
			return coupon, sale.Errorf(sale.CodeCouponExpired, "the coupon has expired")
		case sale.CouponVoid:
			return coupon, sale.Errorf(sale.CodeCouponVoid, "the coupon's order was refunded")
		default:
			if *coupon.Reference != use.Reference {
				return coupon, sale.Errorf(sale.CodeAlreadyRedeemed, "the coupon was spent on another order")
			}
			return coupon, nil
		}
	})
}

// ReleaseCoupon undoes a redemption, if it is still the one with that reference.
func (l *Ledger) ReleaseCoupon(ctx context.Context, use CouponUse) (sale.Coupon, error) {
	return l.useCoupon(ctx, use, func(p *posting, order *sale.Order, coupon sale.Coupon) (sale.Coupon, error) {
		if coupon.Reference == nil || *coupon.Reference != use.Reference {
			return coupon, nil
		}
		return p.setRedemption(ctx, sale.EventCouponReleased, order, nil, nil)
	})
}

func (l *Ledger) useCoupon(ctx context.Context, use CouponUse, work func(*posting, *sale.Order, sale.Coupon) (sale.Coupon, error)) (coupon sale.Coupon, err error) {
	order, err := l.orderOfCoupon(ctx, use.Code)
	if err != nil {
		return coupon, err
	}
	if use.ShopperID != "" && use.ShopperID != order.ShopperID {
		return coupon, sale.Errorf(sale.CodeWrongShopper, "the coupon belongs to another shopper")
	}
	_, err = l.postOnOrder(ctx, order, func(p *posting, order *sale.Order) error {
		if coupon, err = readCoupon(ctx, p.tx, *order); err == nil {
			coupon, err = work(p, order, coupon)
		}
		return err
	})
	return coupon, err
}

func (p *posting) setRedemption(ctx context.Context, event sale.EventType, order *sale.Order, reference *string, at *time.Time) (sale.Coupon, error) {
	order.RedeemedAt = at
	coupon := sale.CouponOf(*order, reference, p.now)
	if _, err := p.tx.ExecContext(ctx, "UPDATE orders SET redeemed_at = ?, coupon_reference = ? WHERE id = ?", at, reference, int64(order.ID)); err != nil {
		return coupon, err
	}
	return coupon, p.wholeEvent(sale.Event{Type: event, Order: order, Coupon: &coupon})
}
