package couponsync

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"flashsale/coupon-sync/catalog"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func activityID(c *fiber.Ctx) string { return httpapi.Param(c, "activity") }

func (s *Service) listActivities(c *fiber.Ctx) error {
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	rows, err := s.Ledger.ActivitiesAfter(c.UserContext(), paging.After, paging.Fetch(), paging.Descending)
	if err != nil {
		return err
	}
	page := httpapi.NewPage(paging, rows, func(a *ledger.Activity) string { return a.ID })
	views, err := s.catalog.Views(c.UserContext(), slices.DeleteFunc(page.Data, func(a *ledger.Activity) bool { return a.Spec.Deleted })...)
	return httpapi.Answer(c, sale.Page[sale.AdminActivity]{Data: views, Next: page.Next}, err)
}

func (s *Service) getActivity(c *fiber.Ctx) error {
	activity, err := s.catalog.Get(c.UserContext(), activityID(c))
	return s.send(c, catalog.Result{Activity: activity, Err: err})
}

func (s *Service) setPaused(paused bool) fiber.Handler {
	return func(c *fiber.Ctx) error {
		return s.apply(c, catalog.SetPaused(activityID(c), httpapi.Query(c, "item"), paused))
	}
}

func (s *Service) endActivity(c *fiber.Ctx) error { return s.apply(c, catalog.End(activityID(c))) }

func (s *Service) rebuild(c *fiber.Ctx) error {
	activity, err := s.catalog.Rebuild(c.UserContext(), activityID(c))
	return s.send(c, catalog.Result{Activity: activity, Err: err})
}

func (s *Service) deleteActivity(c *fiber.Ctx) error {
	edit, err := s.catalog.Deletion(c.UserContext(), activityID(c))
	if err != nil {
		return err
	}
	if err := s.catalog.Apply(c.UserContext(), ifMatch(c, edit))[0].Err; err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, struct {
		ID      string `json:"id"`
		Deleted bool   `json:"deleted"`
	}{edit.ID, true})
}

func (s *Service) apply(c *fiber.Ctx, edit catalog.Edit) error {
	return s.send(c, s.catalog.Apply(c.UserContext(), ifMatch(c, edit))[0])
}

func (s *Service) send(c *fiber.Ctx, result catalog.Result) error {
	view, err := s.view(c, result)
	return httpapi.Answer(c, view, err)
}

// view returns the activity as an admin reads it, and gives the reply its ETag.
func (s *Service) view(c *fiber.Ctx, result catalog.Result) (sale.AdminActivity, error) {
	if result.Err != nil {
		return sale.AdminActivity{}, result.Err
	}
	views, err := s.catalog.Views(c.UserContext(), result.Activity)
	if err != nil {
		return sale.AdminActivity{}, err
	}
	c.Set(fiber.HeaderETag, result.Activity.Spec.ETag())
	return views[0], nil
}
