package couponsync

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/httpapi"
)

func (s *Service) getDemand(c *fiber.Ctx) error {
	activity, err := s.catalog.Get(c.UserContext(), activityID(c))
	if err != nil {
		return err
	}
	demand, err := s.Ledger.Demand(c.UserContext(), activity)
	return httpapi.Answer(c, demand, err)
}

// collectDemand is not left to the leader, since an election takes longer than the demand may lag.
func (s *Service) collectDemand(ctx context.Context) error {
	return s.Gates.CollectDemand(ctx, s.Ledger.AddDemand)
}
