package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"flashsale/internal/core/sale"
)

// OrderFilter selects stored orders. An empty field filters nothing.
type OrderFilter struct {
	ActivityID, ShopperID, PaymentID string
	// Search is whatever a shopper can quote.
	Search string
	Status sale.Status
}

// Orders lists stored orders by ascending id. For a whole large sale, use ExportOrders.
func (c *Client) Orders(ctx context.Context, filter OrderFilter) ([]sale.Order, error) {
	return list[sale.Order](ctx, c, get("/orders").with("activity", filter.ActivityID).with("shopper", filter.ShopperID).
		with("payment_id", filter.PaymentID).with("status", string(filter.Status)).with("q", filter.Search))
}

// Report reads what an activity has sold and given away.
func (c *Client) Report(ctx context.Context, activityID string) (sale.Report, error) {
	return call[sale.Report](ctx, c, get("/report").with("activity", activityID))
}

var errStalled = errors.New("the transfer stalled")

// ExportOrders streams orders as jsonl, csv or xlsx. After an error, what was
// written is incomplete. An export takes as long as it needs while bytes arrive.
func (c *Client) ExportOrders(ctx context.Context, activityID, format string, to io.Writer) (written int64, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(callTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	body, err := c.open(ctx, get("/orders/export").with("activity", activityID).with("format", format))
	if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	return io.Copy(to, readerFunc(func(p []byte) (int, error) {
		// Only the wait for the server counts, not that for a slow writer.
		watchdog.Reset(callTimeout)
		n, err := body.Read(p)
		watchdog.Stop()
		if err != nil && !errors.Is(err, io.EOF) {
			err = c.noAnswer(fmt.Errorf("the export broke off: %w", err))
		}
		return n, err
	}))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
