package httpapi

import (
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

func request(method string, headers map[string]string) *fiber.Ctx {
	raw := &fasthttp.RequestCtx{}
	raw.Request.Header.SetMethod(method)
	raw.Request.Header.SetHost("shop.example")
	for name, value := range headers {
		raw.Request.Header.Set(name, value)
	}
	return fiber.New().AcquireCtx(raw)
}

func TestShopperTakesACookieOnlyFromTheShopsOwnPages(t *testing.T) {
	config := token.Config{Secret: strings.Repeat("x", 32)}
	tokens, err := token.NewVerifier(t.Context(), config)
	require.NoError(t, err)
	signed := config.Sign("a", time.Now().Add(time.Hour))
	cookie := token.CookieName + "=" + signed
	for _, test := range []struct {
		method  string
		headers map[string]string
		passes  bool
	}{
		{"POST", nil, false},
		{"POST", map[string]string{"Authorization": "Basic " + signed}, false},
		{"POST", map[string]string{"Authorization": "bearer " + signed, "Sec-Fetch-Site": "cross-site"}, true},
		{"POST", map[string]string{"Authorization": "Bearer wrong", "Cookie": cookie}, false},
		{"POST", map[string]string{"Cookie": cookie}, true},
		{"POST", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "same-origin"}, true},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "http://shop.example"}, true},
		{"POST", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "same-site"}, false},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "http://other.example"}, false},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "null"}, false},
		{"GET", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "cross-site"}, true},
	} {
		id, err := Shopper(request(test.method, test.headers), tokens)
		if test.passes {
			assert.Equal(t, "a", id, test)
		} else {
			assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), test)
		}
	}
}
