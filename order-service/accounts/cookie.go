package accounts

import (
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
)

// refuseStrangers keeps another site from logging a browser in or out. A
// storefront named in --cors-origins passes, and gets a token but no cookie.
func refuseStrangers(c *fiber.Ctx) error {
	if httpapi.CrossOrigin(c) && c.GetRespHeader(fiber.HeaderAccessControlAllowOrigin) == "" {
		return sale.Errorf(sale.CodeForbidden, "this request came from a page of another site")
	}
	return c.Next()
}

func setCookie(c *fiber.Ctx, value string, expires time.Time) {
	if httpapi.CrossOrigin(c) {
		return
	}
	c.Cookie(&fiber.Cookie{
		Name:     token.CookieName,
		Value:    value,
		Path:     "/",
		Expires:  expires,
		HTTPOnly: true,
		SameSite: fiber.CookieSameSiteStrictMode,
		Secure:   c.Get(fiber.HeaderXForwardedProto) == "https",
	})
}
