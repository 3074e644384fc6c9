package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

// rushAt returns a rush for 10 units at a shop that sells that many, and the
// steps that the shop saw. Each order is still queued at its first poll.
func rushAt(t *testing.T, sells int) (*rush, map[string]int) {
	var mu sync.Mutex
	steps, statuses := map[string]int{}, map[string]string{}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Connection", "close") // As nginx says after some requests.
		order, isPoll := strings.CutPrefix(r.URL.Path, "/api/v1/orders/")
		switch {
		case isPoll:
			steps[statuses[order]]++
			fmt.Fprintf(w, `{"status":%q}`, statuses[order])
			statuses[order] = strings.Replace(statuses[order], "queued", "unpaid", 1)
		case r.URL.Path == "/pay":
			steps["notice"]++
			statuses[r.URL.RawQuery] = "confirmed"
			fmt.Fprint(w, `{"outcome":"confirmed"}`)
		case r.Method == http.MethodGet:
			steps["read"]++
			fmt.Fprint(w, `{"items":[]}`)
		case len(statuses) < sells:
			order = fmt.Sprint(len(statuses) + 1)
			statuses[order] = "queued"
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprintf(w, `{"order_id":%q}`, order)
		default:
			steps["sold out"]++
			w.WriteHeader(http.StatusConflict)
			fmt.Fprint(w, `{"code":"sold_out"}`)
		}
	}))
	t.Cleanup(shop.Close)
	return &rush{
		addr: shop.Listener.Addr().String(), target: load.Target{ActivityID: "a", ClaimURL: "/claim"},
		shoppers: load.NewShoppers(40, func(id string) string { return id }), size: 40, stock: 10,
		notice: func(order sale.OrderID) load.Request {
			return load.Request{Method: http.MethodPost, Path: "/pay?" + order.String()}
		},
	}, steps
}

func TestARushTakesEveryStepOnce(t *testing.T) {
	r, steps := rushAt(t, 10)
	require.NoError(t, r.run(t.Context()))
	assert.Equal(t, map[string]int{"read": 40, "sold out": 30, "queued": 10, "unpaid": 10, "notice": 10, "confirmed": 10}, steps)
	assert.ElementsMatch(t, []sale.OrderID{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, r.orders)
}

func TestARushFailsUnlessTheStockIsSold(t *testing.T) {
	for sells, complaint := range map[int]string{9: "won 9 of 10 units", 11: "more than the 10 units"} {
		r, _ := rushAt(t, sells)
		assert.ErrorContains(t, r.run(t.Context()), complaint)
	}
}
