package httpapi

import (
	"net/url"

	"github.com/gofiber/fiber/v2"
)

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
