package orderservice

import (
	"strconv"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// listEvents always gives a next cursor: the feed has no last page.
func (s *Service) listEvents(c *fiber.Ctx) error {
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	events, err := s.Ledger.Events(c.UserContext(), after, paging.Limit)
	if err != nil {
		return err
	}
	if len(events) > 0 {
		after = events[len(events)-1].ID
	}
	return httpapi.JSON(c, fiber.StatusOK, sale.Page[sale.Event]{Data: events, Next: new(httpapi.Cursor(strconv.FormatInt(after, 10)))})
}
