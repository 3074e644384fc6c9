package orderservice

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// maxReferenceBytes bounds the ids that a shop gives us.
const maxReferenceBytes = 255

var statusesWithoutMoney = []string{"failed", "pending", "expired", "cancelled"}

func checkReference(field, value string) error {
	if value == "" || len(value) > maxReferenceBytes {
		return sale.Invalid(field, "must be a string of 1 to %d bytes", maxReferenceBytes)
	}
	return nil
}

func readNotice(c *fiber.Ctx) (sale.Notice, error) {
	notice := sale.Notice{Amount: -1}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &notice); err != nil {
		return notice, err
	}
	if err := cmp.Or(checkReference("order_id", notice.OrderID), checkReference("payment_id", notice.PaymentID)); err != nil {
		return notice, err
	}
	currency, err := sale.NormalizeCurrency(notice.Currency)
	notice.Currency = currency
	switch {
	case slices.Contains(statusesWithoutMoney, notice.Status):
		notice.Amount = max(notice.Amount, 0)
		return notice, nil
	case notice.Status != sale.PaymentSucceeded:
		return notice, sale.Invalid("status", "must be succeeded, failed, pending, expired or cancelled")
	case notice.Amount < 0 || notice.Amount > sale.MaxMoney:
		return notice, sale.Invalid("amount", "must be a whole number of minor units, from 0 to %d", sale.MaxMoney)
	default:
		return notice, err
	}
}

func (s *Service) takeNotice(c *fiber.Ctx) error {
	if err := s.Payments.Verify(c, c.Request().Body()); err != nil {
		return err
	}
	notice, err := readNotice(c)
	if err != nil {
		return err
	}
	payment, err := s.decide(c.UserContext(), notice)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, payment)
}

func (s *Service) decide(ctx context.Context, notice sale.Notice) (sale.Payment, error) {
	first, seen, err := s.Ledger.Payment(ctx, notice.PaymentID)
	if err != nil || seen {
		first.Replayed, first.SettledAt = true, nil
		return first, err
	}
	if notice.Status != sale.PaymentSucceeded {
		s.metrics.payments.WithLabelValues(string(sale.OutcomeIgnored)).Inc()
		return notice.Payment(sale.OutcomeIgnored, time.Now().UTC()), nil
	}
	found, err := s.findOrder(ctx, notice.OrderID)
	order := &found
	switch {
	case errors.Is(err, ledger.ErrNoOrder):
		order = nil
	case err != nil:
		return sale.Payment{}, err
	case order.Status == sale.StatusQueued:
		return sale.Payment{}, sale.Errorf(sale.CodeUnavailable, "the order is not stored yet; send the notice again")
	}
	payment, err := s.Ledger.RecordPayment(ctx, notice, order)
	if err == nil && !payment.Replayed {
		s.metrics.payments.WithLabelValues(string(payment.Outcome)).Inc()
	}
	return payment, err
}

// payWithoutMoney takes the way of a real notice, so the demo shows the real thing.
func (s *Service) payWithoutMoney(c *fiber.Ctx, order sale.Order) (sale.Order, error) {
	if order.Status == sale.StatusUnpaid {
		_, err := s.decide(c.UserContext(), sale.Notice{
			OrderID: order.ID.String(), PaymentID: "demo-" + order.ID.String(), Status: sale.PaymentSucceeded,
			Amount: order.Amount, Currency: order.Currency,
		})
		if err != nil {
			return order, err
		}
		if order, err = s.Ledger.Order(c.UserContext(), order.ID); err != nil {
			return order, err
		}
	}
	if order.Status != sale.StatusConfirmed {
		return order, sale.Errorf(sale.CodeConflict, "the order is %s, and can no longer be paid", order.Status)
	}
	return order, nil
}

func (s *Service) listPayments(c *fiber.Ctx) error { return s.sendPayments(c, ledger.PaymentFilter{}) }

func (s *Service) listRefundsDue(c *fiber.Ctx) error {
	settled, err := httpapi.QueryBool(c, "settled")
	if err != nil {
		return err
	}
	return s.sendPayments(c, ledger.PaymentFilter{Outcome: sale.OutcomeRefundDue, Settled: settled})
}

func (s *Service) sendPayments(c *fiber.Ctx, filter ledger.PaymentFilter) error {
	paging, err := httpapi.ReadPaging(c)
	if err != nil {
		return err
	}
	filter.ActivityID = httpapi.Query(c, "activity")
	payments, err := s.Ledger.Payments(c.UserContext(), filter, paging.After, paging.Fetch())
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, payments, func(p sale.Payment) string { return p.PaymentID }))
}

func (s *Service) settleRefund(c *fiber.Ctx) error {
	payment, err := s.Ledger.SettleRefund(c.UserContext(), httpapi.Param(c, "payment"))
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, payment)
}
