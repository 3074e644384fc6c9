package orderservice

import (
	"strconv"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// listEvents always gives a next cursor: the feed has no last page, unless it is read backwards.
func (s *Service) listEvents(c *fiber.Ctx) error {
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	if paging.Descending {
		events, err := s.Ledger.EventsBefore(c.UserContext(), after, paging.Fetch())
		page := httpapi.NewPage(paging, events, func(e sale.Event) string { return strconv.FormatInt(e.ID, 10) })
		return httpapi.Answer(c, page, err)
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
