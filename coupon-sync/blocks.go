package couponsync

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) listBlocks(c *fiber.Ctx) error {
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	blocks, total, err := s.Ledger.Blocks(c.UserContext(), httpapi.Query(c, "shopper"), paging.After, paging.Descending, paging.Fetch())
	page := httpapi.NewPage(paging, blocks, func(b sale.Block) string { return b.ShopperID })
	return httpapi.Answer(c, sale.BlockPage{Page: page, Total: total}, err)
}

func (s *Service) block(c *fiber.Ctx) error   { return s.changeBlocks(c, s.Ledger.Block) }
func (s *Service) unblock(c *fiber.Ctx) error { return s.changeBlocks(c, s.Ledger.Unblock) }

func (s *Service) changeBlocks(c *fiber.Ctx, change func(context.Context, sale.BlockRequest) (sale.BlockResult, error)) error {
	var request sale.BlockRequest
	if err := httpapi.ReadJSON(c, httpapi.ImportBodyLimit, &request); err != nil {
		return err
	}
	if err := request.Check(); err != nil {
		return err
	}
	result, err := change(c.UserContext(), request)
	if err != nil {
		return err
	}
	if err := s.catalog.SyncBlocks(c.UserContext()); err != nil {
		s.Log.Warn("blocks are recorded, but not in Redis yet", "error", err)
		return sale.Errorf(sale.CodeUnavailable, "the change is recorded, and takes effect as soon as it can be passed to Redis")
	}
	return httpapi.JSON(c, fiber.StatusOK, result)
}
