package orderservice

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/order-service/accounts"
)

const maxHostBytes = 253

func (s *Service) routeAccounts() error {
	builtIn, err := accounts.New(accounts.Config{DB: s.DB, Tokens: s.Signer, Log: s.Log})
	if err != nil {
		return err
	}
	s.app.Post("/api/v1/accounts", refuseStrangers, withCredentials(builtIn.SignUp))
	s.app.Post("/api/v1/login", refuseStrangers, withCredentials(builtIn.LogIn))
	return nil
}

func withCredentials(admit func(accounts.Credentials) (accounts.Login, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var given accounts.Credentials
		if err := httpapi.ReadJSON(c, httpapi.ShopperBodyLimit, &given); err != nil {
			return err
		}
		login, err := admit(given)
		if throttled, ok := errors.AsType[*accounts.ThrottledError](err); ok {
			c.Set(fiber.HeaderRetryAfter, strconv.Itoa(throttled.Seconds))
			return sale.Errorf(sale.CodeRateLimited, "%v", throttled)
		}
		if err != nil {
			return err
		}
		setCookie(c, login.Token, login.ExpiresAt)
		return httpapi.JSON(c, fiber.StatusOK, login)
	}
}

// logOut also clears a cookie that the shop's own login has set, for this host or a domain above it.
func logOut(c *fiber.Ctx) error {
	setCookie(c, "", time.Unix(0, 0))
	host := (&url.URL{Host: string(c.Request().Host())}).Hostname()
	if !httpapi.CrossOrigin(c) && net.ParseIP(host) == nil && len(host) <= maxHostBytes {
		for domain := host; strings.Contains(domain, "."); _, domain, _ = strings.Cut(domain, ".") {
			cleared := http.Cookie{Name: token.CookieName, Domain: domain, Path: "/", MaxAge: -1, HttpOnly: true}
			c.Response().Header.Add(fiber.HeaderSetCookie, cleared.String())
		}
	}
	return httpapi.JSON(c, fiber.StatusOK, struct{}{})
}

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
