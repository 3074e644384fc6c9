package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/load"
)

// A repeated token would be answered from a cache, and flatter the product.
func TestWrkNeverRepeatsAShopper(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		seen[r.Header.Get("Authorization")]++
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusConflict)
		}
	}))
	defer server.Close()

	load, err := newWrk(t.TempDir(), 2, 1_000_000, func(id string) string { return id })
	require.NoError(t, err)
	defer load.close()
	bursts := map[string]burst{}
	for _, path := range []string{"/accept", "/refuse"} {
		require.NoError(t, load.renew())
		bursts[path], err = load.spend(t.Context(), posting, server.URL+path, time.Second)
		require.NoError(t, err)
	}
	server.Close()

	assert.Zero(t, bursts["/accept"].refusals)
	assert.Zero(t, bursts["/refuse"].accepted())
	assert.GreaterOrEqual(t, len(seen), bursts["/accept"].answers+bursts["/refuse"].answers)
	for token, count := range seen {
		require.Equal(t, 1, count, token)
		require.Len(t, token, len("Bearer ")+load.width)
	}
}

// A repeated payment would be a cheap replay, and flatter the product.
func TestPreparedRequestsGoOnce(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		seen[r.Header.Get("Webhook-Id")+string(body)]++
	}))
	defer server.Close()
	var requests []load.Request
	for n := range 2 * connections {
		requests = append(requests, load.Request{Method: http.MethodPost, Path: "/", JSON: fmt.Append(nil, 1000+n), Header: map[string]string{"webhook-id": "#"}})
	}

	w, err := newWrk(t.TempDir(), 2, 0, nil)
	require.NoError(t, err)
	defer w.close()
	b, err := w.sendOnce(t.Context(), server.URL, requests, time.Second)
	require.NoError(t, err)
	server.Close()

	assert.Zero(t, b.refusals)
	assert.GreaterOrEqual(t, len(seen), b.answers)
	for request, count := range seen {
		require.Regexp(t, `^#1\d{3}$`, request)
		require.Equal(t, 1, count, request)
	}
}
