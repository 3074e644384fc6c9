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
