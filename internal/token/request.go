package token

import (
	"net/url"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/httpapi"
	"flashsale/internal/sale"
)

// Shopper returns the id in the request's bearer token, or else in its cookie.
// The id is safe to keep. The error is unauthorized, or unavailable if the
// token needs a key set that cannot be fetched.
func (v *Verifier) Shopper(c *fiber.Ctx) (string, error) {
	token := httpapi.Bearer(c)
	if token == "" {
		if token = c.Cookies(CookieName); token == "" {
			return "", unauthorized("send a shopper's token as Authorization: Bearer TOKEN")
		}
		if !fiber.IsMethodSafe(c.Method()) && CrossSite(c) {
			return "", unauthorized("the cookie is good only on the shop's own pages; send a bearer token")
		}
	}
	return v.verify(token, time.Now())
}

// CrossSite reports whether a browser sent the request for a page of another
// origin. Clients that are no browser send neither header, and pass.
func CrossSite(c *fiber.Ctx) bool {
	if site := c.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := c.Get(fiber.HeaderOrigin)
	if origin == "" {
		return false
	}
	u, err := url.Parse(origin)
	return err != nil || u.Host == "" || !strings.EqualFold(u.Host, string(c.Request().Host()))
}

func unauthorized(detail string) error {
	return &sale.Error{Code: sale.CodeUnauthorized, Detail: detail}
}
