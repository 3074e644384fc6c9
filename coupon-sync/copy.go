package couponsync

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
)

func (s *Service) copyActivity(c *fiber.Ctx) error {
	var request struct {
		ID        string          `json:"id"`
		StartsAt  json.RawMessage `json:"starts_at"`
		Rehearsal *bool           `json:"rehearsal"`
	}
	mode, modeErr := readApplyMode(c)
	if err := cmp.Or(modeErr, httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request)); err != nil {
		return err
	}
	startsAt, err := sale.ReadTime(request.StartsAt)
	if err != nil {
		return sale.Invalid("starts_at", "%v", err)
	}
	original, err := s.catalog.Get(c.UserContext(), activityID(c))
	if err != nil {
		return err
	}
	definition, err := original.Spec.Copy(request.ID, startsAt)
	if err != nil {
		return err
	}
	if request.Rehearsal != nil {
		definition.Rehearsal = *request.Rehearsal
	}
	warnings := append([]sale.Warning{}, s.catalog.Reviewer(c.UserContext())(nil, definition, nil, time.Now())...)
	if err := mode.check(warnings); err != nil {
		return err
	}
	ctx := ledger.LoggedAs(c.UserContext(), staff.CopyActivity)
	view, err := s.view(c, s.catalog.Apply(ctx, catalog.Create(definition, sale.SourcePush, sale.Controls{}))[0])
	if err != nil {
		return err
	}
	c.Location("/admin/v1/activities/" + view.ID)
	return httpapi.JSON(c, fiber.StatusCreated, sale.PutResult{AdminActivity: view, Warnings: warnings})
}
