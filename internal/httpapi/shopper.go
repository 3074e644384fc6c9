package httpapi

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

// Shopper returns the id in the request's bearer token, or else in its cookie.
// The id is safe to keep.
func Shopper(c *fiber.Ctx, tokens *token.Verifier) (string, error) {
	signed, err := ShopperToken(c)
	if err != nil {
		return "", err
	}
	return tokens.Verify(signed, c.Context().Time())
}

// ShopperToken returns the token that Shopper verifies. It is valid until the handler returns.
func ShopperToken(c *fiber.Ctx) (string, error) {
	signed := Bearer(c)
	if signed == "" {
		if signed = c.Cookies(token.CookieName); signed == "" {
			return "", sale.Errorf(sale.CodeUnauthorized, "send a shopper's token as Authorization: Bearer TOKEN")
		}
		if !fiber.IsMethodSafe(c.Method()) && CrossOrigin(c) {
			return "", sale.Errorf(sale.CodeUnauthorized, "the cookie is good only on the shop's own pages; send a bearer token")
		}
	}
	return signed, nil
}

// CrossOrigin reports whether a browser sent the request for a page of another
// origin. Browsers leave out Sec-Fetch-Site over plain HTTP, and there Origin is
// compared with Host. Clients that are no browser send neither.
func CrossOrigin(c *fiber.Ctx) bool {
	if site := c.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := c.Get(fiber.HeaderOrigin)
	if origin == "" {
		return false
	}
	u, err := url.Parse(origin)
	return err != nil || u.Host != string(c.Request().Host())
}
