package orderservice

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/order-service/export"
)

func readOrderFilter(c *fiber.Ctx) (ledger.OrderFilter, error) {
	filter := ledger.OrderFilter{
		ActivityID: httpapi.Query(c, "activity"), ShopperID: httpapi.Query(c, "shopper"),
		Status: sale.ParseStatus(httpapi.Query(c, "status")), PaymentID: httpapi.Query(c, "payment_id"),
	}
	if filter.Status != "" && !filter.Status.Known() {
		return filter, sale.Invalid("status", "must be unpaid, confirmed, cancelled, expired, refunded or rejected")
	}
	var err error
	if filter.ClaimedFrom, err = httpapi.QueryTime(c, "claimed_from"); err != nil {
		return filter, err
	}
	filter.ClaimedBefore, err = httpapi.QueryTime(c, "claimed_before")
	return filter, err
}

func (s *Service) listOrders(c *fiber.Ctx) error {
	read, err := s.ordersForStaff(c, true)
	if err != nil {
		return err
	}
	return sendOrders(c, func(ctx context.Context, filter ledger.OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
		orders, err := read(ctx, filter, after, limit)
		if err != nil {
			return nil, err
		}
		return orders, s.Ledger.AddExtraAmounts(ctx, orders)
	})
}

func (s *Service) listOwnOrders(c *fiber.Ctx) error {
	shopperID, err := httpapi.Shopper(c, s.Tokens)
	if err != nil {
		return err
	}
	return sendOrders(c, func(ctx context.Context, filter ledger.OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
		filter.ShopperID = shopperID
		return orderPages(s.Ledger.Orders).changing(sale.Order.ForShopper)(ctx, filter, after, limit)
	})
}

// sendOrders lists the orders that the query asks for.
func sendOrders(c *fiber.Ctx, read orderPages) error {
	filter, err := readOrderFilter(c)
	if err != nil {
		return err
	}
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	filter.Descending = paging.Descending
	orders, err := read(c.UserContext(), filter, sale.OrderID(after), paging.Fetch())
	page := httpapi.NewPage(paging, orders, func(o sale.Order) string { return o.ID.String() })
	return httpapi.Answer(c, page, err)
}

func (s *Service) exportOrders(c *fiber.Ctx) error {
	filter, err := readOrderFilter(c)
	if err != nil {
		return err
	}
	read, err := s.ordersForStaff(c, false)
	if err != nil {
		return err
	}
	file, err := export.Start(httpapi.Query(c, "format"), s.Log, export.Paged(func(ctx context.Context, after sale.Order, limit int) ([]sale.Order, error) {
		return read(ctx, filter, after.ID, limit)
	}))
	if err != nil {
		return err
	}
	return httpapi.Download(c, file.Name, file.ContentType, file.Body)
}
