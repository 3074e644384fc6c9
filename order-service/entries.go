package orderservice

import (
	"context"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/order-service/export"
)

func readEntryFilter(c *fiber.Ctx) (ledger.EntryFilter, error) {
	filter := ledger.EntryFilter{
		ActivityID: httpapi.Query(c, "activity"), ItemID: httpapi.Query(c, "item"), ShopperID: httpapi.Query(c, "shopper"),
		Status: sale.EntryStatus(httpapi.Query(c, "status")),
	}
	if filter.Status != "" && !slices.Contains(sale.EntryStatuses, filter.Status) {
		return filter, sale.Invalid("status", "must be waiting, won, withdrawn, skipped or lost")
	}
	return filter, nil
}

func (s *Service) listEntries(c *fiber.Ctx) error {
	filter, err := readEntryFilter(c)
	if err != nil {
		return err
	}
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	activityID, id, _ := strings.Cut(paging.After, "/")
	after, wellFormed := sale.ParseEntryID(id)
	if paging.After != "" && !wellFormed {
		return httpapi.ErrCursor
	}
	filter.Descending = paging.Descending
	entries, err := s.Ledger.Entries(c.UserContext(), filter, ledger.EntryCursor{ActivityID: activityID, ID: after}, paging.Fetch())
	page := httpapi.NewPage(paging, entries, func(e sale.AdminEntry) string { return e.ActivityID + "/" + e.ID.String() })
	return httpapi.Answer(c, page, err)
}

func (s *Service) exportEntries(c *fiber.Ctx) error {
	filter, err := readEntryFilter(c)
	if err != nil {
		return err
	}
	pages := export.Paged(func(ctx context.Context, after sale.AdminEntry, limit int) ([]sale.AdminEntry, error) {
		return s.Ledger.Entries(ctx, filter, ledger.EntryCursor{ActivityID: after.ActivityID, ID: after.ID}, limit)
	})
	file, err := export.StartEntries(httpapi.Query(c, "format"), s.Log, pages)
	if err != nil {
		return err
	}
	return httpapi.Download(c, file.Name, file.ContentType, file.Body)
}
