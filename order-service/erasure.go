package orderservice

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

func (s *Service) erase(c *fiber.Ctx) error {
	var request sale.ErasureRequest
	err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request)
	if err := cmp.Or(err, request.Check()); err != nil {
		return err
	}
	// The gates come first: a win leaves one only once the ledger has it.
	if err := s.refuseWhileQueued(c.UserContext(), request.ShopperID); err != nil {
		return err
	}
	erased, err := s.Ledger.Erase(c.UserContext(), request.ShopperID)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, fiber.StatusOK, erased)
}

// refuseWhileQueued looks for the orders and entries that the ledger may not have yet.
func (s *Service) refuseWhileQueued(ctx context.Context, shopperID string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	busy, err := s.Gates.Busy(ctx)
	if err != nil {
		return err
	}
	activities, err := s.Ledger.Activities(ctx, busy...)
	if err != nil {
		return err
	}
	for _, activity := range slices.DeleteFunc(activities, (*ledger.Activity).Gone) {
		switch found, err := s.gateKnows(ctx, activity.Spec, shopperID); {
		case errors.Is(err, gate.ErrNotOpen):
			return sale.Errorf(sale.CodeUnavailable, "activity %s is being rebuilt, and may have an order of the shopper's; try again", activity.ID)
		case err != nil:
			return err
		case found:
			return sale.StillTakesPart(activity.ID)
		}
	}
	return nil
}

func (s *Service) gateKnows(ctx context.Context, spec *sale.Spec, shopperID string) (bool, error) {
	wanted := make([]sale.LiveClaim, len(spec.Items))
	for n, item := range spec.Items {
		wanted[n] = sale.LiveClaim{ShopperID: shopperID, ItemID: item.ID}
	}
	orders, err := s.Gates.Holders(ctx, spec.ID, wanted)
	if found := len(slices.Concat(orders...)) > 0; found || err != nil || !spec.KeepsLine() {
		return found, err
	}
	entries, _, err := s.Gates.Entries(ctx, spec.ID, []string{shopperID})
	return len(slices.Concat(entries...)) > 0, err
}
