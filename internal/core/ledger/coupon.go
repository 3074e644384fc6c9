package ledger

import (
	"context"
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

var errNoCoupon = sale.Errorf(sale.CodeNotFound, "no such coupon")

// Coupon looks up a code, however it was typed.
func (l *Ledger) Coupon(ctx context.Context, code string) (sale.Coupon, error) {
	order, err := l.orderOfCoupon(ctx, code)
	if err != nil {
		return sale.Coupon{}, err
	}
	return sale.CouponOf(order, now()), nil
}

// Coupons returns a page of the coupons of some orders, by order id.
func (l *Ledger) Coupons(ctx context.Context, filter OrderFilter, after sale.OrderID, limit int) ([]sale.Coupon, error) {
	filter.withCoupon = true
	orders, err := l.Orders(ctx, filter, after, limit)
	coupons := make([]sale.Coupon, len(orders))
	for n, order := range orders {
		coupons[n] = sale.CouponOf(order, now())
	}
	return coupons, err
}

func (l *Ledger) orderOfCoupon(ctx context.Context, code string) (sale.Order, error) {
	return l.couponReads.Do(ctx, "", sale.NormalizeCouponCode(code))
}

func (l *Ledger) ordersByCoupon(ctx context.Context, codes []string) (map[string]sale.Order, error) {
	orders, err := collect(ctx, l.db, scanOrder, selectOrders+"JOIN coupons ON order_id = id WHERE code IN "+stringList(codes))
	if err != nil {
		return nil, fmt.Errorf("read coupons: %w", err)
	}
	return keyed(orders, func(o *sale.Order) string { return *o.CouponCode }), nil
}

// Redeem spends a coupon, once. Repeating it with the same reference changes nothing.
func (l *Ledger) Redeem(ctx context.Context, use CouponUse) (sale.Coupon, error) {
	return l.useCoupon(ctx, use, func(p *posting, order *sale.Order, coupon sale.Coupon) (sale.Coupon, error) {
		switch coupon.Status {
		case sale.CouponActive:
			return p.setRedemption(sale.EventCouponRedeemed, order, &use.Reference, &p.now)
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
		return p.setRedemption(sale.EventCouponReleased, order, nil, nil)
	})
}

func (l *Ledger) useCoupon(ctx context.Context, use CouponUse, decide func(*posting, *sale.Order, sale.Coupon) (sale.Coupon, error)) (sale.Coupon, error) {
	order, err := l.orderOfCoupon(ctx, use.Code)
	if err != nil {
		return sale.Coupon{}, err
	}
	if use.ShopperID != "" && use.ShopperID != order.ShopperID {
		return sale.Coupon{}, sale.Errorf(sale.CodeWrongShopper, "the coupon belongs to another shopper")
	}
	return amend(ctx, l, order, "", func(_ context.Context, p *posting, order *sale.Order) (sale.Coupon, error) {
		return decide(p, order, sale.CouponOf(*order, p.now))
	})
}

func (p *posting) setRedemption(event sale.EventType, order *sale.Order, reference *string, at *time.Time) (sale.Coupon, error) {
	order.CouponReference, order.RedeemedAt = reference, at
	p.save(order)
	coupon := sale.CouponOf(*order, p.now)
	return coupon, p.wholeEvent(sale.Event{Type: event, Order: order, Coupon: &coupon})
}
