package orderservice

import (
	"cmp"
	"context"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) getCoupon(c *fiber.Ctx) error {
	coupon, err := s.Ledger.Coupon(c.UserContext(), httpapi.Param(c, "code"))
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, coupon)
}

// listCoupons wants a shopper, so that the checkout token cannot fetch every code.
func (s *Service) listCoupons(c *fiber.Ctx) error {
	filter := ledger.OrderFilter{ShopperID: httpapi.Query(c, "shopper"), ActivityID: httpapi.Query(c, "activity")}
	if filter.ShopperID == "" {
		return sale.Invalid("shopper_id", "is required")
	}
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	filter.Descending = paging.Descending
	coupons, err := s.Ledger.Coupons(c.UserContext(), filter, sale.OrderID(after), paging.Fetch())
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, coupons, func(coupon sale.Coupon) string { return coupon.OrderID.String() }))
}

func useCoupon(change func(context.Context, ledger.CouponUse) (sale.Coupon, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var use ledger.CouponUse
		err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &use)
		if err := cmp.Or(err, checkReference("code", use.Code), checkReference("reference", use.Reference)); err != nil {
			return err
		}
		coupon, err := change(c.UserContext(), use)
		if err != nil {
			return err
		}
		return httpapi.JSON(c, fiber.StatusOK, coupon)
	}
}
