package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type event struct {
	ID   int64  `json:"id,string"`
	Type string `json:"type"`
	// Order is nil for a payment to an unknown order.
	Order *order `json:"order"`
}

// receiveEvents serves POST /events, and hands each genuine event to handle once.
func receiveEvents(ctx context.Context, address, secret string, handle func(event)) (stop func(), err error) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("FLASHSALE_WEBHOOK_SECRET: %w", err)
	}
	var (
		mu sync.Mutex
		// Events come in order and at least once, so the last id tells repeats.
		// A real shop stores it in the transaction that acts on the event.
		lastID int64
	)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /events", func(w http.ResponseWriter, r *http.Request) {
		var e event
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil || verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &e) != nil {
			log.Print("refused a webhook that was not a signed event")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if e.ID > lastID {
			handle(e)
			lastID = e.ID
		}
		w.WriteHeader(http.StatusNoContent)
	})

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Shutdown(ctx) }, nil
}
