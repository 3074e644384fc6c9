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
	notice.Currency, notice.Status = currency, string(sale.ParseStatus(notice.Status))
	switch {
	case slices.Contains(statusesWithoutMoney, notice.Status):
		notice.Amount, notice.ExtraAmount = max(notice.Amount, 0), max(notice.ExtraAmount, 0)
		return notice, nil
	case notice.Status != sale.PaymentSucceeded:
		return notice, sale.Invalid("status", "must be succeeded, failed, pending, expired or cancelled")
	case notice.Amount < 0 || notice.Amount > sale.MaxMoney:
		return notice, sale.Invalid("amount", "must be a whole number of minor units, from 0 to %d", sale.MaxMoney)
	case notice.ExtraAmount < 0 || notice.ExtraAmount > sale.MaxMoney:
		return notice, sale.Invalid("extra_amount", "must be a whole number of minor units, from 0 to %d", sale.MaxMoney)
	default:
		return notice, err
	}
}

func (s *Service) takeNotice(c *fiber.Ctx) error {
	if err := s.Payments.Verify(c.GetReqHeaders(), c.Request().Body()); err != nil {
		return err
	}
	notice, err := readNotice(c)
	if err != nil {
		return err
	}
	payment, err := s.applyNotice(c.UserContext(), notice)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, payment)
}

// applyNotice finds the notice's order, and has the ledger decide.
func (s *Service) applyNotice(ctx context.Context, notice sale.Notice) (sale.Payment, error) {
	if notice.Status != sale.PaymentSucceeded {
		return s.ignoreNotice(ctx, notice)
	}
	order, findErr := s.findOrder(ctx, notice.OrderID, s.Ledger.BareOrder)
	if order.Status != sale.StatusUnpaid {
		// It is probably a repeat, whose answer needs neither the order nor a lock.
		if first, err := s.Ledger.Payment(ctx, notice.PaymentID); err == nil {
			return first.Replay(notice)
		} else if !errors.Is(err, ledger.ErrNoPayment) {
			return sale.Payment{}, err
		}
	}
	if findErr != nil && !errors.Is(findErr, ledger.ErrNoOrder) {
		return sale.Payment{}, findErr
	} else if order.Status == sale.StatusQueued {
		return sale.Payment{}, sale.Errorf(sale.CodeUnavailable, "the order is not stored yet; send the notice again")
	}
	payment, err := s.Ledger.RecordPayment(ctx, notice, order)
	if err == nil && !payment.Replayed {
		s.metrics.payments.WithLabelValues(string(payment.Outcome)).Inc()
	}
	return payment, err
}

// ignoreNotice answers a notice without money. One that its own success has
// overtaken gets that answer again.
func (s *Service) ignoreNotice(ctx context.Context, notice sale.Notice) (sale.Payment, error) {
	first, err := s.Ledger.Payment(ctx, notice.PaymentID)
	if err != nil && !errors.Is(err, ledger.ErrNoPayment) {
		return sale.Payment{}, err
	}
	if first.OrderID == notice.OrderID {
		return first.Replay(notice)
	}
	s.metrics.payments.WithLabelValues(string(sale.OutcomeIgnored)).Inc()
	return notice.Payment(sale.OutcomeIgnored, time.Now().UTC()), nil
}

// payWithoutMoney takes the way of a real notice, so the demo shows the real thing.
func (s *Service) payWithoutMoney(c *fiber.Ctx, order sale.Order) (paid ledger.Amended, err error) {
	if order.Status == sale.StatusUnpaid {
		_, err := s.applyNotice(c.UserContext(), sale.Notice{
			OrderID: order.ID.String(), PaymentID: "demo-" + order.ID.String(), Status: sale.PaymentSucceeded,
			Amount: order.Amount, Currency: order.Currency,
		})
		if err != nil {
			return paid, err
		}
		if order, err = s.Ledger.Order(c.UserContext(), order.ID); err != nil {
			return paid, err
		}
	}
	if order.Status != sale.StatusConfirmed {
		return paid, sale.Errorf(sale.CodeConflict, "the order is %s, and can no longer be paid", order.Status)
	}
	return ledger.Amended{Order: order}, nil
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
	filter.ActivityID, filter.Descending = httpapi.Query(c, "activity"), paging.Descending
	payments, err := s.Ledger.Payments(c.UserContext(), filter, paging.After, paging.Fetch())
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, payments, func(p sale.Payment) string { return p.PaymentID }))
}

func (s *Service) settleByPath(c *fiber.Ctx) error { return s.settle(c, httpapi.Param(c, "payment")) }

// settleByBody also takes the ids that browsers and proxies resolve in a path, such as "..".
func (s *Service) settleByBody(c *fiber.Ctx) error {
	var request struct {
		PaymentID string `json:"payment_id"`
	}
	err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request)
	if err := cmp.Or(err, checkReference("payment_id", request.PaymentID)); err != nil {
		return err
	}
	return s.settle(c, request.PaymentID)
}

func (s *Service) settle(c *fiber.Ctx, paymentID string) error {
	payment, err := s.Ledger.SettleRefund(c.UserContext(), paymentID)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, payment)
}
