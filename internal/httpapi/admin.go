package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
)

// Bearer returns the request's bearer token, or "". It aliases the request.
func Bearer(c *fiber.Ctx) string {
	scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Guard stands before every admin route. It lets a request pass if it bears one of
// the tokens, and its input passes checkInput. An empty token matches nothing.
func Guard(tokens ...string) fiber.Handler {
	var digests [][sha256.Size]byte
	for _, token := range tokens {
		if token != "" {
			digests = append(digests, sha256.Sum256([]byte(token)))
		}
	}
	return func(c *fiber.Ctx) error {
		given := sha256.Sum256([]byte(Bearer(c)))
		for _, digest := range digests {
			if subtle.ConstantTimeCompare(given[:], digest[:]) == 1 {
				if err := checkInput(c); err != nil {
					return err
				}
				return c.Next()
			}
		}
		return sale.Errorf(sale.CodeUnauthorized, "send the admin token as Authorization: Bearer TOKEN")
	}
}
