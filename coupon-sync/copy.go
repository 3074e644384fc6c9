package couponsync

import (
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) copyActivity(c *fiber.Ctx) error {
	var request struct {
		ID       string `json:"id"`
		StartsAt string `json:"starts_at"`
	}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request); err != nil {
		return err
	}
	startsAt, err := time.Parse(time.RFC3339, request.StartsAt)
	if err != nil {
		return sale.Invalid("starts_at", "must be an RFC 3339 time with an offset, such as 2027-01-10T10:00:00+08:00")
	}
	original, err := s.catalog.Get(c.UserContext(), activityID(c))
	if err != nil {
		return err
	}
	definition, err := original.Spec.Copy(request.ID, startsAt)
	if err != nil {
		return err
	}
	view, err := s.view(c, s.catalog.Apply(c.UserContext(), catalog.Create(definition, sale.SourcePush, sale.Controls{}))[0])
	if err != nil {
		return err
	}
	c.Location("/admin/v1/activities/" + view.ID)
	return httpapi.JSON(c, fiber.StatusCreated, view)
}
