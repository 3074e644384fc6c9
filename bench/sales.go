package main

import (
	"context"
	"fmt"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

func activityPath(id string) string { return "/api/v1/activities/" + id }

// openSale creates an activity, and returns its items once every node offers them.
func (c *cluster) openSale(ctx context.Context, items ...sale.Item) ([]load.Target, error) {
	return c.open(ctx, load.NewSale(items...))
}

func (c *cluster) open(ctx context.Context, definition sale.Definition) ([]load.Target, error) {
	if _, err := c.admin.PutActivity(ctx, definition); err != nil {
		return nil, fmt.Errorf("create a sale: %w", err)
	}
	return c.awaitOpen(ctx, definition.ID)
}

func (c *cluster) awaitOpen(ctx context.Context, activityID string) (targets []load.Target, err error) {
	for _, node := range c.nodes {
		if targets, err = node.AwaitOpen(ctx, activityID); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// awaitGate waits until the activity's gate is open and as wanted.
func (c *cluster) awaitGate(ctx context.Context, activityID, what string, wanted func(gate.Status) bool) error {
	return load.Await(ctx, what, func() error {
		now := c.gates.Inspect(ctx, activityID)[0]
		if now.Err == nil && (now.State != gate.StateOpen || !wanted(now)) {
			return fmt.Errorf("the gate is %s at epoch %d, with %d holders and %d unstored claims", now.State, now.Epoch, now.Holders, now.Backlog)
		}
		return now.Err
	})
}

// awaitStored waits for an empty outbox. Its messages are cleared
// after their SQL commit, and it is far cheaper to poll than a count of rows.
func (c *cluster) awaitStored(ctx context.Context, activityID string) error {
	return c.awaitGate(ctx, activityID, "all wins to be stored", func(now gate.Status) bool { return now.Backlog == 0 })
}

// countOrders counts what was committed when it was called.
func (c *cluster) countOrders(ctx context.Context, activityID string, status sale.Status) (count int, err error) {
	err = c.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM orders WHERE activity_id = ? AND status = ?`, activityID, status).Scan(&count)
	if err != nil {
		return 0, fmt.Errorf("count orders: %w", err)
	}
	return count, nil
}

// checkKept fails unless that many wins became confirmed orders.
func (c *cluster) checkKept(ctx context.Context, activityID string, wins int) error {
	return c.checkOrders(ctx, activityID, sale.StatusConfirmed, wins)
}

// checkOrders fails unless the audit is clean and there are at least that many
// orders. There may be more, as wrk hangs up on the claims under way at its end.
func (c *cluster) checkOrders(ctx context.Context, activityID string, status sale.Status, least int) error {
	if err := c.awaitOrders(ctx, activityID, status, least); err != nil {
		return err
	}
	audit, err := load.AuditAtRest(ctx, c.admin, activityID)
	if err != nil {
		return err
	}
	if !audit.OK {
		return fmt.Errorf("the audit failed: %+v", audit.Problems)
	}
	return nil
}

// awaitOrders waits for that many orders. Unlike awaitStored, it works with any build.
func (c *cluster) awaitOrders(ctx context.Context, activityID string, status sale.Status, least int) error {
	return load.Await(ctx, "the orders", func() error {
		count, err := c.countOrders(ctx, activityID, status)
		if err == nil && count < least {
			err = fmt.Errorf("%d should be %s, and %d are", least, status, count)
		}
		return err
	})
}
