package orderservice

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) getCoupon(c *fiber.Ctx) error {
	var total *int64
	if text := httpapi.Query(c, "order_total"); text != "" {
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return sale.Invalid("order_total", "must be a whole number of minor units")
		}
		total = &number
	}
	if err := sale.CheckOrderTotal(total); err != nil {
		return err
	}
	coupon, err := s.Ledger.Coupon(c.UserContext(), httpapi.Param(c, "code"), total)
	return httpapi.Answer(c, coupon, err)
}

// couponCursor spells an order and the place of a coupon in it.
const couponCursor = "%d %d"

// listCoupons wants a shopper, so that the checkout token cannot fetch every code.
func (s *Service) listCoupons(c *fiber.Ctx) error {
	filter := ledger.OrderFilter{ShopperID: httpapi.Query(c, "shopper"), ActivityID: httpapi.Query(c, "activity")}
	if filter.ShopperID == "" {
		return sale.Invalid("shopper_id", "is required")
	}
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	var after ledger.CouponKey
	if _, err := fmt.Sscanf(paging.After, couponCursor, (*int64)(&after.OrderID), &after.Number); err != nil && paging.After != "" {
		return httpapi.ErrCursor
	}
	filter.Descending = paging.Descending
	coupons, err := s.Ledger.Coupons(c.UserContext(), filter, after, paging.Fetch())
	page := httpapi.NewPage(paging, coupons, func(coupon sale.Coupon) string { return fmt.Sprintf(couponCursor, coupon.OrderID, coupon.Number) })
	return httpapi.Answer(c, page, err)
}

func useCoupon(change func(context.Context, ledger.CouponUse) (sale.Coupon, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var use ledger.CouponUse
		err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &use)
		if err := cmp.Or(err, checkReference("code", use.Code), checkReference("reference", use.Reference), sale.CheckOrderTotal(use.OrderTotal)); err != nil {
			return err
		}
		coupon, err := change(c.UserContext(), use)
		return httpapi.Answer(c, coupon, err)
	}
}
