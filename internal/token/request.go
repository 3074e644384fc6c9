package token

import (
	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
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
		if !fiber.IsMethodSafe(c.Method()) && httpapi.CrossOrigin(c) {
			return "", unauthorized("the cookie is good only on the shop's own pages; send a bearer token")
		}
	}
	return v.verify(token, c.Context().Time())
}

func unauthorized(detail string) error {
	return &sale.Error{Code: sale.CodeUnauthorized, Detail: detail}
}
