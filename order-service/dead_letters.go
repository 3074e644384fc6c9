package orderservice

import (
	"context"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

const shownBodyBytes = 2 << 10

func deadLetter(parked ledger.Parked) sale.DeadLetter {
	m, err := message.Decode(parked.Body)
	letter := sale.DeadLetter{
		ID: parked.ID, ActivityID: m.ActivityID, OrderIDs: []sale.OrderID{}, Error: parked.Cause, Attempts: parked.Attempts, Unreadable: err != nil,
		FailedAt: parked.FailedAt, RetryAt: parked.RetryAt, Body: strings.ToValidUTF8(parked.Body[:min(len(parked.Body), shownBodyBytes)], "\uFFFD"),
	}
	for _, win := range m.Wins {
		letter.OrderIDs = append(letter.OrderIDs, win.OrderID)
	}
	return letter
}

func (s *Service) listDeadLetters(c *fiber.Ctx) error {
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	retrying, err := httpapi.QueryBool(c, "with_retrying")
	if err != nil {
		return err
	}
	filter := ledger.ParkedFilter{Dead: retrying == nil || !*retrying, Descending: paging.Descending}
	parked, err := s.Ledger.ParkedMessages(c.UserContext(), filter, after, paging.Fetch())
	if err != nil {
		return err
	}
	letters := make([]sale.DeadLetter, len(parked))
	for n := range parked {
		letters[n] = deadLetter(parked[n])
	}
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, letters, func(l sale.DeadLetter) string { return strconv.FormatInt(l.ID, 10) }))
}

func (s *Service) discardDeadLetter(c *fiber.Ctx) error {
	force, err := httpapi.QueryBool(c, "force")
	if err != nil {
		return err
	}
	return withDeadLetter(func(ctx context.Context, id int64) (ledger.Parked, error) {
		forced := force != nil && *force
		parked, err := s.Ledger.Discard(ctx, id, forced)
		if err == nil && forced {
			letter := deadLetter(parked)
			s.Log.Warn("a dead letter was discarded by force", "id", id, "activity", letter.ActivityID, "orders", letter.OrderIDs)
		}
		return parked, err
	})(c)
}

func withDeadLetter(change func(context.Context, int64) (ledger.Parked, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		id, _ := strconv.ParseInt(c.Params("letter"), 10, 64) // No letter has the id 0.
		parked, err := change(c.UserContext(), id)
		return httpapi.Answer(c, deadLetter(parked), err)
	}
}
