package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const pollEvery = 250 * time.Millisecond

// rush is the shoppers of a whole sale. Arrivals and winners have connections of
// their own, so that nobody's claim waits for someone else's payment.
type rush struct {
	addr        string
	target      load.Target
	shoppers    load.Shoppers
	size, stock int
	notice      func(sale.OrderID) load.Request

	arrived, won, confirmed atomic.Int64
	// waiting holds the winners in the order of their next polls.
	waiting chan poll
	// orders are the winners'.
	orders []sale.OrderID
	// claimed is when the last claim was answered, and paid when the last winner read confirmed.
	claimed, paid time.Time
}

type poll struct {
	token string
	order sale.OrderID
	due   time.Time
}

func (r *rush) run(ctx context.Context) error {
	r.waiting, r.orders = make(chan poll, r.stock), make([]sale.OrderID, r.stock)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		err := r.onWires(ctx, r.arrive)
		if r.claimed = time.Now(); err == nil && int(r.won.Load()) != r.stock {
			err = fmt.Errorf("%d shoppers won %d of %d units", r.size, r.won.Load(), r.stock)
		}
		return err
	})
	both.Go(func() error { return r.onWires(ctx, r.follow) })
	return both.Wait()
}

func (r *rush) onWires(ctx context.Context, work func(context.Context, *wire) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	for range connections {
		workers.Go(func() error {
			w := &wire{addr: r.addr}
			defer w.close()
			return work(ctx, w)
		})
	}
	return workers.Wait()
}

// arrive has one shopper after another read the sale and claim.
func (r *rush) arrive(ctx context.Context, w *wire) error {
	read := load.Request{Method: http.MethodGet, Path: activityPath(r.target.ActivityID)}
	for n := int(r.arrived.Add(1)); n <= r.size; n = int(r.arrived.Add(1)) {
		if err := expect(ctx, w, read, `"items"`); err != nil {
			return err
		}
		token := r.shoppers.Token(n - 1)
		reply, err := w.ask(ctx, load.Request{Method: http.MethodPost, Path: r.target.ClaimURL, Token: token})
		if err != nil {
			return err
		}
		if reply.Status == http.StatusConflict && holds(reply, `"code":"sold_out"`) {
			continue
		}
		// A claim that was sent again may find that it has won, and names the order too.
		var order sale.OrderID
		_, rest, _ := bytes.Cut(reply.Body, []byte(`"order_id":"`))
		if id, _, _ := bytes.Cut(rest, []byte(`"`)); order.UnmarshalText(id) != nil {
			return unexpected("a claim", reply)
		}
		won := int(r.won.Add(1))
		if won > r.stock {
			return fmt.Errorf("more than the %d units were won", r.stock)
		}
		r.orders[won-1] = order
		r.waiting <- poll{token, order, time.Now().Add(pollEvery)}
	}
	return nil
}

// follow takes the winners as their polls fall due, until all are confirmed.
func (r *rush) follow(ctx context.Context, w *wire) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case next, more := <-r.waiting:
			if !more {
				return nil
			}
			load.WaitUntil(ctx, next.due)
			if err := r.payOnceStored(ctx, w, next); err != nil {
				return err
			}
		}
	}
}

func (r *rush) payOnceStored(ctx context.Context, w *wire, p poll) error {
	read := load.Request{Method: http.MethodGet, Path: "/api/v1/orders/" + p.order.String(), Token: p.token}
	switch reply, err := w.ask(ctx, read); {
	case err != nil:
		return err
	case holds(reply, `"status":"queued"`):
		p.due = time.Now().Add(pollEvery)
		r.waiting <- p
		return nil
	case !holds(reply, `"status":"unpaid"`):
		return unexpected("a poll", reply)
	}
	// A notice names its order, so it cannot be signed before the sale.
	if err := expect(ctx, w, r.notice(p.order), `"outcome":"confirmed"`); err != nil {
		return err
	}
	if err := expect(ctx, w, read, `"status":"confirmed"`); err != nil {
		return err
	}
	if int(r.confirmed.Add(1)) == r.stock {
		r.paid = time.Now()
		close(r.waiting)
	}
	return nil
}

// expect sends a request whose reply must be 200 and hold the text.
func expect(ctx context.Context, w *wire, request load.Request, text string) error {
	reply, err := w.ask(ctx, request)
	if err == nil && (reply.Status != http.StatusOK || !holds(reply, text)) {
		return unexpected(request.Method+" "+request.Path, reply)
	}
	return err
}

func holds(reply load.Reply, text string) bool { return bytes.Contains(reply.Body, []byte(text)) }

func unexpected(what string, reply load.Reply) error {
	return fmt.Errorf("%s was answered with %d %.300s", what, reply.Status, reply.Body)
}
