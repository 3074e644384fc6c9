package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/valyala/fasthttp"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// inbox is a webhook's receiver that answers at once. It follows the events by
// their header, and leaves the bodies to be read when the clock has stopped.
type inbox struct {
	url    string
	server fasthttp.Server
	grown  loop.Signal

	mu sync.Mutex
	// through is the id up to which every event has come.
	through int
	bodies  [][]byte
}

func openInbox(ctx context.Context) (*inbox, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	in := &inbox{url: "http://" + listener.Addr().String(), grown: loop.NewSignal()}
	in.server.Handler = in.receive
	go func() { _ = in.server.Serve(listener) }()
	return in, nil
}

func (in *inbox) close() { _ = in.server.Shutdown() }

func (in *inbox) receive(request *fasthttp.RequestCtx) {
	from, to, _ := strings.Cut(string(request.Request.Header.Peek(standardwebhooks.HeaderWebhookID)), "-")
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(cmp.Or(to, from))
	in.mu.Lock()
	defer in.mu.Unlock()
	if first <= in.through+1 && last > in.through {
		in.through, in.bodies = last, append(in.bodies, bytes.Clone(request.PostBody()))
		in.grown.Send()
	}
}

func (in *inbox) received() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.through
}

// await returns once the first count events have come.
func (in *inbox) await(ctx context.Context, count int) error {
	for in.received() < count {
		select {
		case <-in.grown:
		case <-ctx.Done():
			return fmt.Errorf("%d of %d events came in order: %w", in.received(), count, ctx.Err())
		}
	}
	return nil
}

// check fails unless each order was announced as unpaid, and then as confirmed.
func (in *inbox) check(orders []sale.OrderID) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	types, seen := map[sale.OrderID][]sale.EventType{}, int64(0)
	for _, body := range in.bodies {
		var push struct {
			sale.Event
			Data []sale.Event `json:"data"`
		}
		if err := json.Unmarshal(body, &push); err != nil {
			return fmt.Errorf("read a pushed event: %w", err)
		}
		for _, event := range append(push.Data, push.Event) {
			if event.ID > seen && event.Order != nil { // A batch that is sent again may be cut differently.
				seen, types[event.Order.ID] = event.ID, append(types[event.Order.ID], event.Type)
			}
		}
	}
	for _, order := range orders {
		if !slices.Equal(types[order], []sale.EventType{"order.unpaid", "order.confirmed"}) {
			return fmt.Errorf("order %s had the events %v", order, types[order])
		}
	}
	return nil
}
