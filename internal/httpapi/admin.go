package httpapi

import (
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi/openapi"
)

// Bearer returns the request's bearer token, or "". It aliases the request.
func Bearer(c *fiber.Ctx) string {
	scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Credentials open the admin API.
type Credentials struct {
	// The tokens of the flags need no database. An empty one matches nothing.
	AdminToken, CheckoutToken string
	Keys                      KeyReader
}

type guard struct {
	flagged []flaggedToken
	keys    keyring
}

type flaggedToken struct {
	digest staff.Digest
	actor  staff.Actor
}

var errNoCredential = sale.Errorf(sale.CodeUnauthorized, "send the admin token or a key's token as Authorization: Bearer TOKEN")

// Guard stands before every admin route. It lets a request pass if the OpenAPI document
// names the caller's role for the route, and its input passes checkInput. The
// handlers find the caller in c.UserContext().
func Guard(credentials Credentials) fiber.Handler {
	g := &guard{keys: keyring{read: credentials.Keys}}
	g.flag(credentials.AdminToken, staff.AdminToken)
	g.flag(credentials.CheckoutToken, staff.CheckoutToken)
	return func(c *fiber.Ctx) error {
		actor, err := g.identify(Bearer(c))
		if err != nil {
			return err
		}
		route := documentedRoute(c)
		if err := admit(actor, route); err != nil {
			return err
		}
		if err := checkInput(c, route); err != nil {
			return err
		}
		c.SetUserContext(staff.Acting(c.UserContext(), actor))
		return c.Next()
	}
}

func (g *guard) flag(token string, actor staff.Actor) {
	if token != "" {
		g.flagged = append(g.flagged, flaggedToken{staff.DigestOf(token), actor})
	}
}

func (g *guard) identify(token string) (staff.Actor, error) {
	digest := staff.DigestOf(token)
	for _, flagged := range g.flagged {
		if subtle.ConstantTimeCompare(digest[:], flagged.digest[:]) == 1 {
			return flagged.actor, nil
		}
	}
	if !strings.HasPrefix(token, staff.TokenPrefix) {
		return staff.Actor{}, errNoCredential
	}
	switch key, found, err := g.keys.find(digest); {
	case err != nil:
		return staff.Actor{}, sale.Errorf(sale.CodeUnavailable, "keys cannot be checked while MySQL is away; try again, or use the admin token")
	case !found:
		return staff.Actor{}, sale.Errorf(sale.CodeUnauthorized, "the key is unknown, or has been revoked")
	case key.Expired(time.Now()):
		return staff.Actor{}, sale.Errorf(sale.CodeUnauthorized, "the key has expired")
	default:
		return key.Actor(), nil
	}
}

// documentedRoute returns nil if there is none for the request.
func documentedRoute(c *fiber.Ctx) *openapi.Inputs {
	if c.Method() == fiber.MethodHead {
		return openapi.InputsOf(fiber.MethodGet, c.Path())
	}
	return openapi.InputsOf(c.Method(), c.Path())
}

// admit lets only an owner on to where no route is documented, for the router's 404 or 405.
func admit(actor staff.Actor, route *openapi.Inputs) error {
	switch {
	case route == nil && actor.Role == staff.Owner, route != nil && slices.Contains(route.Roles, actor.Role):
		return nil
	case actor == staff.CheckoutToken: // Programs rely on its 401, which is older than roles.
		return errNoCredential
	case route == nil:
		return fiber.ErrNotFound
	default:
		return sale.Errorf(sale.CodeForbidden, "a key with the role %s may not do this", actor.Role)
	}
}

// Me tells callers who they are.
func Me(c *fiber.Ctx) error { return JSON(c, fiber.StatusOK, staff.ActorOf(c.UserContext())) }
