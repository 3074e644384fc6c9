package load

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

const (
	pollInterval = 20 * time.Millisecond
	awaitLimit   = 2 * time.Minute
)

// NewSale returns the definition of a sale under a new id, open for the next hours.
func NewSale(items ...sale.Item) sale.Definition {
	definition := sale.Definition{ID: "bench-" + strings.ToLower(rand.Text()[:8]), Header: sale.DefaultHeader(), Items: items}
	definition.Title, definition.Currency = "Benchmark", "USD"
	definition.StartsAt = time.Now().Add(-time.Minute).Truncate(time.Second)
	definition.EndsAt = definition.StartsAt.Add(6 * time.Hour)
	definition.PayWithinSeconds = 3600
	return definition
}

// NewItem returns an item that is sold one unit at a time.
func NewItem(id string, price int64, stock int) sale.Item {
	return sale.Item{ID: id, Title: id, Price: price, Stock: sale.OwnStock(stock), MaxQuantity: 1}
}

// AwaitOpen returns an activity's items once the server has shown them several
// times in a row, since behind a balancer each answer may be another node's.
func (c *Client) AwaitOpen(ctx context.Context, activityID string) (targets []Target, err error) {
	const readsInARow = 8
	err = Await(ctx, "the sale to open", func() error {
		for range readsInARow {
			activity, err := c.Activity(activityID)
			if err != nil {
				return err
			}
			if targets = Targets(activity); len(targets) == 0 {
				return fmt.Errorf("it is %s", activity.State)
			}
		}
		return nil
	})
	return targets, err
}

// AuditAtRest audits an activity once nothing of it is in flight, which is when
// the audit can compare gate and ledger.
func AuditAtRest(ctx context.Context, admin *client.Client, activityID string) (audit sale.Audit, err error) {
	err = Await(ctx, "an audit with nothing in flight", func() error {
		if audit, err = admin.Audit(ctx, activityID); err != nil {
			return err
		}
		if audit.InFlight > 0 {
			return fmt.Errorf("%d claims or changes are in flight", audit.InFlight)
		}
		return nil
	})
	return audit, err
}

// Await polls until check returns nil, for two minutes at most.
func Await(ctx context.Context, what string, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, awaitLimit)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		if !WaitUntil(ctx, time.Now().Add(pollInterval)) {
			return fmt.Errorf("gave up waiting for %s: %w", what, err)
		}
	}
}
