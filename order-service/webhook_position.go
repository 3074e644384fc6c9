package orderservice

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// getWebhook works without --webhook-url too, so that history can be skipped before it is sent.
func (s *Service) getWebhook(c *fiber.Ctx) error {
	position, err := s.Ledger.Webhook(c.UserContext())
	position.Configured = s.Webhook != nil
	return httpapi.Answer(c, position, err)
}

func (s *Service) moveWebhook(c *fiber.Ctx) error {
	var request struct {
		Delivered json.RawMessage `json:"delivered"`
	}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &request); err != nil {
		return err
	}
	delivered, err := strconv.ParseInt(strings.Trim(string(request.Delivered), `"`), 10, 64)
	if err != nil {
		return sale.Invalid("delivered", `must be an event's id, such as "140", or "0" to send every event again`)
	}
	if err := s.Ledger.MoveWebhook(c.UserContext(), delivered); err != nil {
		return err
	}
	return s.getWebhook(c)
}
