package crowd

import (
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
)

var tokens = token.Config{Secret: strings.Repeat("k", 32)}

// fakeShop lets everyone win, holds each order as queued for one try, and
// counts what it is asked.
type fakeShop struct {
	mu     sync.Mutex
	owners []string
	stored map[string]bool
	seen   map[string]int
}

func (s *fakeShop) counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.seen)
}

func startShop(t *testing.T) (*fakeShop, string) {
	t.Helper()
	shop := &fakeShop{stored: map[string]bool{}, seen: map[string]int{}}
	shopper := func(r *http.Request) string {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims,
			func(*jwt.Token) (any, error) { return []byte(tokens.Secret), nil })
		assert.NoError(t, err)
		return claims.Subject
	}
	activities := map[string]string{
		"open":    `{"id":"open","items":[{"id":"shoe","price":5,"claim_url":"/claim/shoe"},{"id":"gift","claim_url":"/claim/gift"}]}`,
		"soon":    `{"id":"soon","state":"upcoming","items":[{"id":"shoe"}]}`,
		"over":    `{"id":"over","state":"ended","items":[{"id":"shoe","claim_url":"/claim/shoe"}]}`,
		"guarded": `{"id":"guarded","challenge":"captcha","items":[{"id":"shoe","claim_url":"/claim/shoe"}]}`,
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/activities/{id}", func(w http.ResponseWriter, r *http.Request) {
		body, ok := activities[r.PathValue("id")]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
			body = `{"code":"not_found","detail":"no such activity"}`
		}
		_, _ = io.WriteString(w, body)
	})
	mux.HandleFunc("POST /claim/{item}", func(w http.ResponseWriter, r *http.Request) {
		shop.mu.Lock()
		defer shop.mu.Unlock()
		assert.Regexp(t, "^simulated:", shopper(r))
		assert.NotContains(t, shop.owners, shopper(r))
		shop.owners = append(shop.owners, shopper(r))
		shop.seen[r.PathValue("item")]++
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, `{"order_id":"`+strconv.Itoa(len(shop.owners))+`"}`)
	})
	mux.HandleFunc("POST /api/v1/orders/{id}/{action}", func(w http.ResponseWriter, r *http.Request) {
		shop.mu.Lock()
		defer shop.mu.Unlock()
		n, _ := strconv.Atoi(r.PathValue("id"))
		assert.Equal(t, shop.owners[n-1], shopper(r))
		if !shop.stored[r.PathValue("id")] {
			shop.stored[r.PathValue("id")] = true
			w.WriteHeader(http.StatusConflict)
			_, _ = io.WriteString(w, `{"code":"order_queued"}`)
			return
		}
		shop.seen[r.PathValue("action")]++
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return shop, server.URL
}

func newApp(url string) *fiber.App {
	log := slog.New(slog.DiscardHandler)
	app := httpapi.NewApp(httpapi.Options{Log: log, BodyLimit: httpapi.AdminBodyLimit})
	Mount(app.Group("/admin/v1"), Config{Tokens: tokens, URL: url, Log: log})
	return app
}

func post(t *testing.T, app *fiber.App, body string) (int, sale.Code) {
	t.Helper()
	response, err := app.Test(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/admin/v1/demo/crowd", strings.NewReader(body)), -1)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	var problem httpapi.Problem
	require.NoError(t, json.NewDecoder(response.Body).Decode(&problem))
	return response.StatusCode, problem.Code
}

func TestCrowdClaimsPaysAndCancels(t *testing.T) {
	shop, url := startShop(t)
	app := newApp(url)

	// The shop's lock holds the first crowd up until the second has been refused.
	shop.mu.Lock()
	first, _ := post(t, app, `{"activity_id":"open","shoppers":40,"seconds":1}`)
	_, second := post(t, app, `{"activity_id":"open"}`)
	shop.mu.Unlock()
	require.Equal(t, http.StatusAccepted, first)
	assert.Equal(t, sale.CodeConflict, second)

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{"shoe": 20, "gift": 20, "pay": 14, "cancel": 4}, shop.counts())
	}, time.Minute, 20*time.Millisecond)

	require.Eventually(t, func() bool {
		status, _ := post(t, app, `{"activity_id":"open","shoppers":1,"seconds":1}`)
		return status == http.StatusAccepted
	}, time.Minute, 20*time.Millisecond, "the next crowd is let in")
	require.Eventually(t, func() bool { return shop.counts()["pay"] == 15 }, time.Minute, 20*time.Millisecond)
}

func TestCrowdRefusals(t *testing.T) {
	shop, url := startShop(t)
	app := newApp(url)
	for body, want := range map[string]sale.Code{
		`{}`:                                  sale.CodeInvalid,
		`{"activity_id":"open","shoppers":0}`: sale.CodeInvalid,
		`{"activity_id":"open","shoppers":20001}`: sale.CodeInvalid,
		`{"activity_id":"open","shoppers":"9"}`:   sale.CodeInvalid,
		`{"activity_id":"open","seconds":61}`:     sale.CodeInvalid,
		`{"activity_id":"missing"}`:               sale.CodeNotFound,
		`{"activity_id":"soon"}`:                  sale.CodeNotStarted,
		`{"activity_id":"over"}`:                  sale.CodeEnded,
		`{"activity_id":"guarded"}`:               sale.CodeConflict,
	} {
		_, code := post(t, app, body)
		assert.Equal(t, want, code, body)
	}
	_, code := post(t, newApp(""), `{"activity_id":"open"}`)
	assert.Equal(t, sale.CodeConflict, code)
	assert.Empty(t, shop.counts())
}
