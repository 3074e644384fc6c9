package orderservice

import (
	"strconv"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
)

func (s *Service) listLog(c *fiber.Ctx) error {
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	filter := ledger.LogFilter{ActivityID: httpapi.Query(c, "activity"), Actor: norm.NFC.String(httpapi.Query(c, "actor")), Descending: paging.Descending}
	if filter.From, err = httpapi.QueryTime(c, "from"); err != nil {
		return err
	}
	if filter.Before, err = httpapi.QueryTime(c, "before"); err != nil {
		return err
	}
	lines, more, err := s.Ledger.Log(c.UserContext(), filter, after, paging.Limit)
	if err != nil {
		return err
	}
	page := sale.Page[staff.Line]{Data: lines}
	if more {
		page.Next = new(httpapi.Cursor(strconv.FormatInt(lines[len(lines)-1].ID, 10)))
	}
	return httpapi.JSON(c, fiber.StatusOK, page)
}
