package orderservice

import (
	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) report(c *fiber.Ctx) error {
	activityID := httpapi.Query(c, "activity")
	if activityID == "" {
		return sale.Invalid("activity", "is required")
	}
	report, err := s.Ledger.Report(c.UserContext(), activityID)
	return httpapi.Answer(c, report, err)
}
