package client

import (
	"context"
	"encoding/json"
	"time"

	"flashsale/internal/core/sale"
)

// VoidCoupons voids the unspent coupons that an item has issued so far.
func (c *Client) VoidCoupons(ctx context.Context, id, itemID string) (sale.ChangedCoupons, error) {
	return call[sale.ChangedCoupons](ctx, c, post(pathOf("activities", id, "items", itemID, "coupons", "void")))
}

// ExtendCoupons gives them a later expiry.
func (c *Client) ExtendCoupons(ctx context.Context, id, itemID string, expiresAt time.Time) (sale.ChangedCoupons, error) {
	extension := post(pathOf("activities", id, "items", itemID, "coupons", "extend"))
	extension.body, _ = json.Marshal(map[string]string{"expires_at": expiresAt.Format(time.RFC3339Nano)}) // Strings always encode.
	return call[sale.ChangedCoupons](ctx, c, extension)
}
