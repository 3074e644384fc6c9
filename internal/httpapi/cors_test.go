package httpapi

import (
	"net/http"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
)

// sendFrom sends a request to a server whose handler answers ahead of the router, as a node's may.
func sendFrom(t *testing.T, allowed, method, path string, headers map[string]string) *fasthttp.ResponseHeader {
	t.Helper()
	app := fiber.New()
	app.Server().Handler = func(request *fasthttp.RequestCtx) { request.SetStatusCode(http.StatusConflict) }
	require.NoError(t, AllowOrigins(app, []string{allowed}))
	raw := request(method, headers).Context()
	raw.Request.SetRequestURI(path)
	app.Server().Handler(raw)
	return &raw.Response.Header
}

func TestOriginsMatchAsBrowsersSendThem(t *testing.T) {
	for allowed, test := range map[string]struct{ pass, fail []string }{
		"https://shop.example":          {[]string{"https://shop.example"}, []string{"http://shop.example", "https://shop.example:8443", "https://m.shop.example", "null", ""}},
		" HTTPS://Shop.Example:443/":    {[]string{"https://shop.example"}, nil}, //nolint:gocritic // As typed after a comma.
		"http://localhost:8080":         {[]string{"http://localhost:8080"}, []string{"http://localhost", "http://localhost:80"}},
		"http://[::1]:80":               {[]string{"http://[::1]"}, nil},
		"https://Bücher.example":        {[]string{"https://xn--bcher-kva.example"}, nil},
		"https://*.bücher.example:8443": {[]string{"https://m.xn--bcher-kva.example:8443"}, []string{"https://m.xn--bcher-kva.example"}},
		"capacitor://localhost":         {[]string{"capacitor://localhost"}, []string{"ionic://localhost", "http://localhost"}},
		"https://*.shop.example": {
			[]string{"https://m.shop.example", "https://pr-7.preview.shop.example"},
			[]string{"https://shop.example", "https://.shop.example", "https://myshop.example", "http://m.shop.example",
				"https://m.shop.example.other.example", "https://m.shop.example:8443", "https://other.example/.shop.example"},
		},
	} {
		for passes, origins := range map[bool][]string{true: test.pass, false: test.fail} {
			for _, origin := range origins {
				reply := sendFrom(t, allowed, http.MethodPost, "/api/v1/orders", map[string]string{"Origin": origin})
				assert.Equal(t, http.StatusConflict, reply.StatusCode())
				assert.Equal(t, "Origin", string(reply.Peek("Vary")))
				if !passes {
					assert.Empty(t, reply.Peek("Access-Control-Allow-Origin"), "%s from %s", allowed, origin)
					continue
				}
				assert.Equal(t, origin, string(reply.Peek("Access-Control-Allow-Origin")), allowed)
			}
		}
	}
}

func TestAPreflightAllowsTheHeadersThatItAsksFor(t *testing.T) {
	headers := map[string]string{"Origin": "https://a.example", "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "baggage,traceparent"}
	reply := sendFrom(t, "*", http.MethodOptions, "/api/v1/orders", headers)
	assert.Equal(t, http.StatusNoContent, reply.StatusCode())
	assert.Equal(t, "*", string(reply.Peek("Access-Control-Allow-Origin")))
	assert.Equal(t, "Authorization,Content-Type,baggage,traceparent", string(reply.Peek("Access-Control-Allow-Headers")))
	assert.Empty(t, sendFrom(t, "*", http.MethodOptions, "/admin/v1/orders", headers).Peek("Access-Control-Allow-Origin"))
}

func TestWhatIsNoOriginIsRefusedAtTheStart(t *testing.T) {
	for _, origin := range []string{
		"shop.example", "*.shop.example", "localhost:3000", "null", "*", "https://*", "https://*.", "https://*shop.example", "https://m.*.example",
		"https://shop.example/sale", "https://ann@shop.example", "https://shop.example?a", "https://shop.example:*",
	} {
		assert.ErrorContains(t, AllowOrigins(fiber.New(), []string{"https://shop.example", origin}), "is not an origin", origin)
	}
}
