package conformance_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/require"

	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/httpapi/openapi/conformance"
)

func TestCheck(t *testing.T) {
	checker, err := conformance.New()
	require.NoError(t, err)
	const (
		claim       = "/api/v1/activities/a/items/i/claims/c"
		plain       = "application/json; charset=utf-8"
		problem     = "application/problem+json"
		notFound    = `{"type":"about:blank","title":"Not Found","status":404,"code":"not_found","detail":"x"}`
		unavailable = `{"type":"about:blank","title":"Unavailable","status":503,"code":"unavailable","detail":"x"}`
	)
	for _, c := range []struct {
		name, method, path     string
		status                 int
		contentType, body, err string
	}{
		{"a win", "POST", claim, 202, plain, `{"order_id":"7","status":"queued"}`, ""},
		{"a number for an id", "POST", claim, 202, plain, `{"order_id":7,"status":"queued"}`, "order_id"},
		{"a missing field", "POST", claim, 202, plain, `{"order_id":"7"}`, "status"},
		{"an unnamed field", "POST", claim, 202, plain, `{"order_id":"7","status":"queued","extra":1}`, "extra"},
		{"another success status", "POST", claim, 200, plain, `{"order_id":"7","status":"queued"}`, "Content-Type"},
		{"503 without Retry-After", "POST", claim, 503, problem, unavailable, "Retry-After"},
		{"an error page", "POST", claim, 502, "text/html", "<html>", "Content-Type"},
		{"a download", "GET", "/admin/v1/orders/export", 200, "text/csv; charset=utf-8", "id\n", ""},
		{"a download of another type", "GET", "/admin/v1/orders/export", 200, "image/png", "", "Content-Type"},
		{"an activity named import", "GET", "/admin/v1/activities/import", 404, problem, notFound, ""},
		{"an unknown route refused", "GET", "/api/v1/nothing", 404, problem, notFound, ""},
		{"an unknown route answered", "GET", "/api/v1/nothing", 200, plain, "{}", "Content-Type"},
		{"a page", "GET", "/console/", 200, "text/html", "<html>", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := httptest.NewRequestWithContext(t.Context(), c.method, c.path, nil)
			err := checker.Check(request, c.status, http.Header{"Content-Type": {c.contentType}}, []byte(c.body))
			if c.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.err)
			}
		})
	}
}

func TestTheDocumentIsServed(t *testing.T) {
	app := fiber.New()
	openapi.Mount(app)
	reply, err := app.Test(httptest.NewRequestWithContext(t.Context(), "GET", "/openapi.json", nil), -1)
	require.NoError(t, err)
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())

	document, err := openapi.JSON()
	require.NoError(t, err)
	require.Equal(t, "application/json", reply.Header.Get("Content-Type"))
	require.JSONEq(t, string(document), string(body))
}
