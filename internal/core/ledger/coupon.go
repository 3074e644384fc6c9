package ledger

import (
	"context"
	"fmt"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// CouponUse is a checkout's request to redeem or release a coupon.
type CouponUse struct {
	Code string `json:"code"`
	// Reference is the shop's own order.
	Reference string `json:"reference"`
	// ShopperID, if given, must be the coupon's owner.
	ShopperID  string `json:"shopper_id"`
	OrderTotal *int64 `json:"order_total"`
}

// Coupon looks up a code, however it was typed. With a total, an active coupon
// has the discount that spending it would give.
func (l *Ledger) Coupon(ctx context.Context, typed string, orderTotal *int64) (sale.Coupon, error) {
	found, err := l.findCoupon(ctx, typed)
	if err != nil {
		return sale.Coupon{}, err
	}
	order, err := l.Order(ctx, found.orderID)
	if err != nil {
		return sale.Coupon{}, err
	}
	coupon, err := couponOf(&order, found.code)
	if err != nil || orderTotal == nil || coupon.Status != sale.CouponActive {
		return coupon, err
	}
	if coupon.Rehearsal {
		return coupon, errRehearsalCoupon
	}
	discount, err := order.CouponTerms.Discount(orderTotal)
	coupon.OrderTotal, coupon.Discount = orderTotal, &discount
	return coupon, err
}

func couponOf(order *sale.Order, code string) (sale.Coupon, error) {
	number := order.CouponNumber(code)
	if number < 0 {
		return sale.Coupon{}, errNoCoupon
	}
	return order.Coupon(number), nil
}

// CouponKey places a coupon in a list.
type CouponKey struct {
	OrderID sale.OrderID
	Number  int
}

// Coupons returns a page of the coupons of some orders, by order id.
func (l *Ledger) Coupons(ctx context.Context, filter OrderFilter, after CouponKey, limit int) (coupons []sale.Coupon, err error) {
	// The page before may have ended inside an order, which is therefore read again.
	filter.withCoupon = true
	from := max(after.OrderID-1, 0)
	if filter.Descending && from > 0 {
		from = after.OrderID + 1
	}
	orders, err := l.Orders(ctx, filter, from, limit+1)
	for _, order := range orders {
		for number := range order.Coupons {
			if order.ID != after.OrderID || number > after.Number {
				coupons = append(coupons, order.Coupon(number))
			}
		}
	}
	return coupons[:min(len(coupons), limit)], err
}

// Redeem spends a coupon, once. Repeating it with the same reference changes nothing.
func (l *Ledger) Redeem(ctx context.Context, use CouponUse) (sale.Coupon, error) {
	return l.useCoupon(ctx, use, staff.RedeemCoupon, func(p *posting, order *sale.Order, coupon sale.Coupon) (sale.Coupon, error) {
		switch {
		case p.rehearses(order.ActivityID):
			return coupon, errRehearsalCoupon
		case coupon.Status == sale.CouponActive:
			discount, err := order.CouponTerms.Discount(use.OrderTotal)
			if err != nil {
				return coupon, err
			}
			return p.setRedemption(sale.EventCouponRedeemed, order, coupon.Number,
				sale.Redemption{Reference: &use.Reference, RedeemedAt: &p.now, OrderTotal: use.OrderTotal, Discount: &discount})
		case coupon.Status == sale.CouponExpired:
			return coupon, sale.Errorf(sale.CodeCouponExpired, "the coupon has expired")
		case coupon.Status == sale.CouponVoid && order.Live:
			return coupon, sale.Errorf(sale.CodeCouponVoid, "the shop has voided the coupon")
		case coupon.Status == sale.CouponVoid:
			return coupon, sale.Errorf(sale.CodeCouponVoid, "the coupon's order was refunded")
		case *coupon.Reference != use.Reference:
			return coupon, sale.Errorf(sale.CodeAlreadyRedeemed, "the coupon was spent on another order")
		default:
			return coupon, nil
		}
	})
}

// ReleaseCoupon undoes a redemption, if it is still the one with that reference.
func (l *Ledger) ReleaseCoupon(ctx context.Context, use CouponUse) (sale.Coupon, error) {
	return l.useCoupon(ctx, use, staff.ReleaseCoupon, func(p *posting, order *sale.Order, coupon sale.Coupon) (sale.Coupon, error) {
		if coupon.Reference == nil || *coupon.Reference != use.Reference {
			return coupon, nil
		}
		return p.setRedemption(sale.EventCouponReleased, order, coupon.Number, sale.Redemption{})
	})
}

// useCoupon logs only the change of an owner's key. Shops' checkouts also use the admin token, and the events record their work.
func (l *Ledger) useCoupon(ctx context.Context, use CouponUse, action staff.Action,
	decide func(*posting, *sale.Order, sale.Coupon) (sale.Coupon, error),
) (sale.Coupon, error) {
	found, err := l.findCoupon(ctx, use.Code)
	if err != nil {
		return sale.Coupon{}, err
	}
	if use.ShopperID != "" && use.ShopperID != found.shopperID {
		return sale.Coupon{}, sale.Errorf(sale.CodeWrongShopper, "the coupon belongs to another shopper")
	}
	seen, actor := sale.Order{ID: found.orderID, ActivityID: found.activityID}, staff.ActorOf(ctx)
	return amend(ctx, l, seen, "", func(_ context.Context, p *posting, order *sale.Order) (sale.Coupon, error) {
		coupon, err := couponOf(order, found.code)
		if err != nil {
			return coupon, err
		}
		after, err := decide(p, order, coupon)
		if err == nil && after.Status != coupon.Status && actor.Role == staff.Owner && actor.KeyID != 0 {
			p.log.add(actor, orderLine(action, order, sale.Changed(fmt.Sprintf("coupons[%d].status", coupon.Number), coupon.Status, after.Status)))
		}
		return after, err
	})
}

func (p *posting) setRedemption(event sale.EventType, order *sale.Order, number int, redemption sale.Redemption) (sale.Coupon, error) {
	order.SetRedemption(number, redemption, p.now)
	coupon := order.Coupon(number)
	p.usedCoupons[CouponKey{order.ID, number}] = coupon
	return coupon, p.storeEvent(storedEvent{Event: sale.Event{Type: event, Order: order}, CouponNumber: &number})
}
