package ledger

import (
	"context"
	"fmt"
	"strings"

	"flashsale/internal/core/sale"
)

// couponRows are what a posting writes for the coupons that it issues, spends and releases.
type couponRows struct {
	newCoupons, furtherCodes bulk
	// usedCoupons are as their last redemption or release left them.
	usedCoupons map[CouponKey]sale.Coupon
	// mayConfirm is how many orders the posting can confirm, and so how many own codes are worth reading at once.
	mayConfirm int
}

func newCouponRows() couponRows {
	return couponRows{
		newCoupons:   bulk{head: "INSERT INTO coupons (code, order_id)"},
		furtherCodes: bulk{head: "INSERT INTO further_codes (order_id, codes)"},
		usedCoupons:  map[CouponKey]sale.Coupon{},
	}
}

// issue records the codes of an order that is being confirmed, and returns them.
func (p *posting) issue(ctx context.Context, order *sale.Order) ([]string, error) {
	codes, err := p.newCodes(ctx, order)
	if err != nil {
		return nil, err
	}
	for _, code := range codes {
		p.newCoupons.row().str(code).number(int64(order.ID))
	}
	if len(codes) > 0 {
		order.CouponSeries = p.books[order.ActivityID].couponSeries
	}
	if len(codes) > 1 {
		p.furtherCodes.row().number(int64(order.ID)).str(strings.Join(codes[1:], "\n"))
	}
	return codes, nil
}

func (p *posting) newCodes(ctx context.Context, order *sale.Order) ([]string, error) {
	if count := order.CouponTerms.OwnCodesFor(order.Quantity); count > 0 {
		return p.takeOwnCodes(ctx, itemOf(order), int(count))
	}
	codes := make([]string, order.CouponTerms.Count(order.Quantity))
	for n := range codes {
		codes[n] = sale.NewCouponCode()
	}
	return codes, nil
}

func (r *couponRows) writeCoupons(ctx context.Context, q querier) error {
	spent := bulk{head: "REPLACE INTO redemptions (order_id, number, activity_id, item_id, reference, redeemed_at, discount, order_total)"}
	var released []string
	for key, c := range r.usedCoupons {
		if c.Reference == nil {
			released = append(released, fmt.Sprintf("order_id = %d AND number = %d", key.OrderID, key.Number))
			continue
		}
		spent.row().number(int64(key.OrderID)).number(int64(key.Number)).str(c.ActivityID).str(c.ItemID).
			str(*c.Reference).time(c.RedeemedAt).number(*c.Discount).optionalNumber(c.OrderTotal)
	}
	if err := execAll(ctx, q, &r.newCoupons, &r.furtherCodes, &spent); err != nil || len(released) == 0 {
		return err
	}
	_, err := q.ExecContext(ctx, "DELETE FROM redemptions WHERE "+strings.Join(released, " OR "))
	return err
}
