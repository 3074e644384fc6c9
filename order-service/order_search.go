package orderservice

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/order-service/accounts"
)

const maxSearchBytes = 1000

// orderPages reads a page of the orders that pass a filter.
type orderPages func(ctx context.Context, filter ledger.OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error)

// changing returns the reader whose orders have passed through change.
func (read orderPages) changing(change func(sale.Order) sale.Order) orderPages {
	return func(ctx context.Context, filter ledger.OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
		orders, err := read(ctx, filter, after, limit)
		for n, order := range orders {
			orders[n] = change(order)
		}
		return orders, err
	}
}

// ordersForStaff is searchedOrders, as far as the caller's role may see them.
func (s *Service) ordersForStaff(c *fiber.Ctx, withQueued bool) (orderPages, error) {
	read, err := s.searchedOrders(c, withQueued)
	if !seesCodes(c) {
		read = read.changing(sale.Order.WithoutCodes)
	}
	return read, err
}

// searchedOrders returns the reader of the orders that ?q= finds, or without it of all stored ones.
func (s *Service) searchedOrders(c *fiber.Ctx, withQueued bool) (orderPages, error) {
	search := ledger.Search{Text: httpapi.Query(c, "q"), WithParked: withQueued, WithoutCodes: !seesCodes(c)}
	if search.Text == "" {
		return s.Ledger.Orders, nil
	}
	if len(search.Text) > maxSearchBytes || !utf8.ValidString(search.Text) {
		return nil, sale.Invalid("q", "must be at most %d bytes of UTF-8", maxSearchBytes)
	}
	shopperID, err := accounts.ShopperOf(c.UserContext(), s.DB, strings.TrimSpace(search.Text))
	if shopperID != "" {
		search.ShopperIDs = []string{shopperID}
	}
	return func(ctx context.Context, filter ledger.OrderFilter, after sale.OrderID, limit int) ([]sale.Order, error) {
		orders, err := s.Ledger.SearchOrders(ctx, search, filter, after, limit)
		if err != nil || len(orders) > 0 || !withQueued {
			return orders, err
		}
		for _, text := range sale.Readings(search.Text) {
			id, valid := sale.ParseOrderID(text)
			if !valid {
				continue
			}
			if order, queued, _ := s.Gates.FindQueued(ctx, id); queued && filter.AdmitsQueued(order, after) {
				s.addTitles(ctx, &order)
				return []sale.Order{order}, nil
			}
		}
		// It may have been stored between the two looks.
		return s.Ledger.SearchOrders(ctx, search, filter, after, limit)
	}, err
}
