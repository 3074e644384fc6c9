package client

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"slices"
	"time"

	"flashsale/internal/core/sale"
)

// codesPerPart keeps each request of an upload to a second or so.
const codesPerPart = 20_000

// UploadCodes adds to an item's own codes in parts, and tells sent the size of each.
// After a failure the result covers the parts before it.
func (c *Client) UploadCodes(ctx context.Context, id, itemID string, codes []string, sent func(count int)) (sum sale.UploadedCodes, err error) {
	for part := range slices.Chunk(codes, codesPerPart) {
		var file bytes.Buffer
		rows := csv.NewWriter(&file)
		_ = rows.Write([]string{"code"}) // A buffer takes every write.
		for _, code := range part {
			_ = rows.Write([]string{code})
		}
		rows.Flush()
		upload := post(pathOf("activities", id, "items", itemID, "codes")).with("encoding", "utf-8")
		upload.body, upload.contentType = file.Bytes(), "text/csv"
		result, err := call[sale.UploadedCodes](ctx, c, upload)
		if err != nil {
			return sum, err
		}
		sum = sale.UploadedCodes{Added: sum.Added + result.Added, Duplicates: sum.Duplicates + result.Duplicates, Unused: result.Unused}
		sent(len(part))
	}
	return sum, nil
}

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
