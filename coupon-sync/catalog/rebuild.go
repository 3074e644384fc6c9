package catalog

import (
	"context"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// Rebuild has the leader load the gate from the ledger again, and waits for it.
func (c *Catalog) Rebuild(ctx context.Context, id string) (*ledger.Activity, error) {
	before, err := c.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if before.ArchivedAt != nil {
		return nil, errArchived
	}
	if err := c.Ledger.RequestRebuild(ctx, id); err != nil {
		return nil, err
	}
	c.wakeKeeper.Send()
	for loop.Sleep(ctx, pollInterval) == nil {
		a, err := c.Get(ctx, id)
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		if err == nil && a.Epoch > before.Epoch && !a.Unsynced {
			return a, nil
		}
	}
	return nil, sale.Errorf(sale.CodeUnavailable, "the rebuild is under way; it waits for the nodes, the broker and order-service")
}

func always(*ledger.Activity) bool { return true }

func (c *Catalog) wantRebuild(ctx context.Context, ids []string, when func(*ledger.Activity) bool) error {
	defer c.wakeKeeper.Send()
	return c.Ledger.ChangeActivities(ctx, ids, func(_ string, a *ledger.Activity) *ledger.Activity {
		if a == nil || a.Gone() || !when(a) {
			return nil
		}
		a.RebuildWanted, a.Unsynced = true, true
		return a
	})
}
