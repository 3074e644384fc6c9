package catalog

import (
	"context"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// AddCodes adds to an item's own codes, and puts the units that they cover on sale.
func (c *Catalog) AddCodes(ctx context.Context, item ledger.ItemKey, codes []string) (sale.UploadedCodes, error) {
	result, err := c.Ledger.AddCodes(ctx, item, codes)
	if err == nil && result.Added > 0 {
		c.tellGate(ctx, item)
	}
	return result, err
}

// tellGate only spares the wait for order-service's courier, which brings the same counts until the gate has them.
func (c *Catalog) tellGate(ctx context.Context, item ledger.ItemKey) {
	ctx, cancel := context.WithTimeout(ctx, gateReadTimeout)
	defer cancel()
	tallies, err := c.Ledger.ItemTallies(ctx, item.ActivityID, []string{item.ItemID})
	if err != nil {
		return
	}
	if report, err := c.Gates.ApplyChanges(ctx, item.ActivityID, tallies, nil); err == nil {
		for _, mark := range report.News(item.ActivityID) {
			c.Announcer.AnnounceMark(mark)
		}
	}
}
