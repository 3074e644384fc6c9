package httpapi

import (
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/cors"

	"flashsale/internal/core/sale"
)

// AllowOrigins lets storefronts on those origins call the shopper routes with
// bearer tokens. Cookies are never allowed across origins.
func AllowOrigins(app *fiber.App, origins []string) error {
	if len(origins) == 0 {
		return nil
	}
	for _, origin := range origins {
		if origin == "*" && len(origins) == 1 {
			continue
		}
		u, ok := sale.ParseWebURL(origin)
		if !ok || strings.Contains(u.Host, "*") || strings.TrimSuffix(origin, "/") != u.Scheme+"://"+u.Host {
			return fmt.Errorf("--cors-origins: %q is not an origin such as https://shop.example", origin)
		}
	}
	app.Use("/api/v1", cors.New(cors.Config{
		AllowOrigins:  strings.Join(origins, ","),
		AllowMethods:  "GET,HEAD,POST",
		AllowHeaders:  "Authorization,Content-Type",
		ExposeHeaders: "Retry-After",
		MaxAge:        3600,
	}))
	return nil
}
