package orderservice

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
)

const (
	// firstLookTimeout leaves time to ask Redis when the database hangs.
	firstLookTimeout = 2 * time.Second
	titlesTimeout    = 500 * time.Millisecond
)

var (
	errQueued  = sale.Errorf(sale.CodeOrderQueued, "the order is not stored yet; try again in a moment")
	errInDoubt = sale.Errorf(sale.CodeUnavailable, "the order may be queued, which cannot be told right now; try again")
)

// findOrder follows a win on its way, and so cannot miss it: an order leaves the
// outbox, and later the parked claims, only once the next place has it. stored reads the ledger.
func (s *Service) findOrder(ctx context.Context, text string, stored func(context.Context, sale.OrderID) (sale.Order, error)) (sale.Order, error) {
	id, valid := sale.ParseOrderID(text)
	if !valid {
		return sale.Order{}, ledger.ErrNoOrder
	}
	firstLook, cancel := context.WithTimeout(ctx, firstLookTimeout)
	defer cancel()
	order, err := stored(firstLook, id)
	if err == nil {
		return order, nil
	}
	order, queued, doubt := s.Gates.FindQueued(ctx, id)
	if queued {
		return order, nil
	}
	if order, err = s.Ledger.ParkedOrder(ctx, id); errors.Is(err, ledger.ErrNoOrder) {
		order, err = stored(ctx, id)
	}
	if errors.Is(err, ledger.ErrNoOrder) && doubt != nil {
		err = errInDoubt
	}
	return order, err
}

func (s *Service) anyOrder(c *fiber.Ctx) (sale.Order, error) {
	order, err := s.findOrder(c.UserContext(), c.Params("order"), s.Ledger.Order)
	if err == nil && order.Status == sale.StatusQueued {
		s.addTitles(c.UserContext(), &order)
	}
	return order, err
}

func (s *Service) orderForStaff(c *fiber.Ctx) (sale.Order, error) {
	order, err := s.anyOrder(c)
	if !seesCodes(c) {
		order = order.WithoutCodes()
	}
	return order, err
}

func seesCodes(c *fiber.Ctx) bool { return staff.ActorOf(c.UserContext()).Role.SeesCodes() }

// addTitles is for a queued order, which must be readable without the database, and then has none.
func (s *Service) addTitles(ctx context.Context, order *sale.Order) {
	ctx, cancel := context.WithTimeout(ctx, titlesTimeout)
	defer cancel()
	order.Annotations, _ = s.Ledger.Titles(ctx, ledger.ItemKey{ActivityID: order.ActivityID, ItemID: order.ItemID})
}

func (s *Service) ownOrder(c *fiber.Ctx) (sale.Order, error) {
	shopperID, err := httpapi.Shopper(c, s.Tokens)
	if err != nil {
		return sale.Order{}, err
	}
	order, err := s.anyOrder(c)
	if err == nil && order.ShopperID != shopperID {
		err = ledger.ErrNoOrder
	}
	return order.ForShopper(), err
}

type orderReply struct {
	ledger.Amended
	ServerTime time.Time `json:"server_time"`
}

// withOrder answers with the request's order, after a change if one is given.
func withOrder(find func(*fiber.Ctx) (sale.Order, error), change func(*fiber.Ctx, sale.Order) (ledger.Amended, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		order, err := find(c)
		reply := ledger.Amended{Order: order}
		if err == nil && change != nil {
			if order.Status == sale.StatusQueued {
				return errQueued
			}
			reply, err = change(c, order)
			reply.Annotations = order.Annotations
		}
		return httpapi.Answer(c, orderReply{reply, time.Now().UTC()}, err)
	}
}

func (s *Service) cancelOwn(c *fiber.Ctx, order sale.Order) (ledger.Amended, error) {
	return s.Ledger.Cancel(c.UserContext(), order, sale.ClosedByShopper)
}

func (s *Service) cancelAsAdmin(c *fiber.Ctx, order sale.Order) (ledger.Amended, error) {
	return s.Ledger.Cancel(c.UserContext(), order, sale.ClosedByAdmin)
}

func (s *Service) refund(c *fiber.Ctx, order sale.Order) (ledger.Amended, error) {
	request := struct {
		Restock  bool            `json:"restock"`
		Reason   string          `json:"reason"`
		Amount   json.RawMessage `json:"amount"`
		Quantity json.RawMessage `json:"quantity"`
	}{Restock: true}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request); err != nil {
		return ledger.Amended{}, err
	}
	refund := sale.Refund{Restock: request.Restock, Reason: strings.TrimSpace(request.Reason)}
	if err := cmp.Or(refund.Check(), checkWhole("amount", request.Amount, order.Amount), checkWhole("quantity", request.Quantity, order.Quantity)); err != nil {
		return ledger.Amended{}, err
	}
	return s.Ledger.Refund(c.UserContext(), order, refund)
}

// checkWhole refuses a refund that asks for a part. The order's own figure passes, also in quotes.
func checkWhole(field string, given json.RawMessage, whole int64) error {
	if given == nil || string(given) == "null" {
		return nil
	}
	if number, err := strconv.ParseFloat(strings.Trim(string(given), `"`), 64); err != nil || number != float64(whole) {
		return sale.Invalid(field, "a refund is always whole, so it must be the order's, %d, or be left out", whole)
	}
	return nil
}

func (s *Service) me(c *fiber.Ctx) error {
	shopperID, err := httpapi.Shopper(c, s.Tokens)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, map[string]string{"shopper_id": shopperID})
}
