package orderservice

import (
	"maps"
	"slices"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/health"
	"flashsale/internal/httpapi"
	"flashsale/order-service/audit"
)

// audit passes only if the two stores take writes: nothing sells otherwise,
// however well they agree. The other servers' troubles are just named.
func (s *Service) audit(c *fiber.Ctx) error {
	s.Health.Refresh(c.UserContext(), health.MySQL, health.Redis)
	troubles, refusing := s.Health.Troubles(), s.Health.Check(health.MySQL, health.Redis)
	verdict, err := audit.Auditor{Ledger: s.Ledger, Gates: s.Gates}.Audit(c.UserContext(), httpapi.Query(c, "activity"))
	if err != nil && refusing != nil && sale.CodeOf(err) == "" {
		return sale.Errorf(sale.CodeUnavailable, "nothing was checked; %v", refusing)
	} else if err != nil {
		return err
	}
	verdict.OK, verdict.Troubles = verdict.OK && refusing == nil, []sale.Trouble{}
	for _, server := range slices.Sorted(maps.Keys(troubles)) {
		verdict.Troubles = append(verdict.Troubles, sale.Trouble{About: server, Members: []string{s.Member.Name}, Detail: troubles[server]})
	}
	return httpapi.JSON(c, fiber.StatusOK, verdict)
}

func (s *Service) acknowledge(c *fiber.Ctx) error {
	id, _ := sale.ParseOrderID(c.Params("order")) // No order has the id 0.
	done, err := s.Ledger.Acknowledge(c.UserContext(), id)
	return httpapi.Answer(c, done, err)
}
