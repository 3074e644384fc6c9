package orderservice

import (
	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

// Shop tells the pages whose they are, and what is switched on.
type Shop struct {
	Name     string `json:"name,omitempty"`
	LogoURL  string `json:"logo_url,omitempty"`
	Demo     bool   `json:"demo"`
	Accounts bool   `json:"accounts"`
	LoginURL string `json:"login_url,omitempty"`
	PayURL   string `json:"pay_url,omitempty"`
}

// describeShop also says who asks, since a page cannot read its own cookie.
func (s *Service) describeShop(c *fiber.Ctx) error {
	reply := struct {
		Shop
		ShopperID *string `json:"shopper_id"`
	}{Shop: s.Shop}
	shopperID, err := httpapi.Shopper(c, s.Tokens)
	switch {
	case err == nil:
		reply.ShopperID = &shopperID
	case sale.CodeOf(err) != sale.CodeUnauthorized: // The token cannot be checked now, which must sign nobody out.
		return httpapi.JSON(c, fiber.StatusOK, s.Shop)
	}
	return httpapi.JSON(c, fiber.StatusOK, reply)
}
