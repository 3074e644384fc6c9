package client

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// Me says whose token the client has.
func (c *Client) Me(ctx context.Context) (staff.Actor, error) {
	return call[staff.Actor](ctx, c, get("/me"))
}

// Keys lists the keys that are not revoked.
func (c *Client) Keys(ctx context.Context) ([]staff.Key, error) {
	return list[staff.Key](ctx, c, get("/keys"))
}

// CreateKey creates a key, which never expires if expiresAt is zero.
func (c *Client) CreateKey(ctx context.Context, name string, role staff.Role, expiresAt time.Time) (staff.IssuedKey, error) {
	body, err := json.Marshal(struct {
		Name      string     `json:"name"`
		Role      staff.Role `json:"role"`
		ExpiresAt time.Time  `json:"expires_at,omitzero"`
	}{name, role, expiresAt})
	if err != nil {
		return staff.IssuedKey{}, err
	}
	return call[staff.IssuedKey](ctx, c, request{method: http.MethodPost, path: "/keys", body: body})
}

// RevokeKey revokes a key and returns it.
func (c *Client) RevokeKey(ctx context.Context, id int64) (staff.Key, error) {
	return call[staff.Key](ctx, c, request{method: http.MethodDelete, path: pathOf("keys", strconv.FormatInt(id, 10))})
}

// Log returns the log's last lines, newest first. An empty filter filters nothing.
func (c *Client) Log(ctx context.Context, activityID, actor string, most int) ([]staff.Line, error) {
	return listUpTo[staff.Line](ctx, c, get("/log").with("activity", activityID).with("actor", actor).with("order", "desc"), most)
}

// Erase replaces a shopper's id with a random one.
func (c *Client) Erase(ctx context.Context, shopperID string) (sale.Erasure, error) {
	shopper := sale.ErasureRequest{ShopperID: shopperID}
	// JSON would replace the bytes of an id that is not UTF-8, and so name someone else.
	if err := shopper.Check(); err != nil {
		return sale.Erasure{}, err
	}
	body, _ := json.Marshal(shopper) // Strings always encode.
	return call[sale.Erasure](ctx, c, request{method: http.MethodPost, path: "/shoppers/erase", body: body})
}
