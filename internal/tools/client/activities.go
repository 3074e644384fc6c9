package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"flashsale/internal/core/sale"
)

// PutActivity creates or replaces an activity.
func (c *Client) PutActivity(ctx context.Context, definition sale.Definition) (sale.AdminActivity, error) {
	body, err := json.Marshal(definition)
	if err != nil {
		return sale.AdminActivity{}, fmt.Errorf("encode activity %s: %w", definition.ID, err)
	}
	return call[sale.AdminActivity](ctx, c, request{method: http.MethodPut, path: pathOf("activities", definition.ID), body: body})
}

// Activity reads one activity with its counts.
func (c *Client) Activity(ctx context.Context, id string) (sale.AdminActivity, error) {
	return call[sale.AdminActivity](ctx, c, get(pathOf("activities", id)))
}

// Activities reads the whole catalog.
func (c *Client) Activities(ctx context.Context) ([]sale.AdminActivity, error) {
	return list[sale.AdminActivity](ctx, c, get("/activities"))
}

// Pause stops the sale of one item, or of all if itemID is empty.
func (c *Client) Pause(ctx context.Context, id, itemID string) (sale.AdminActivity, error) {
	return call[sale.AdminActivity](ctx, c, post(pathOf("activities", id, "pause")).with("item", itemID))
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, id, itemID string) (sale.AdminActivity, error) {
	return call[sale.AdminActivity](ctx, c, post(pathOf("activities", id, "resume")).with("item", itemID))
}

// End stops the sale for good.
func (c *Client) End(ctx context.Context, id string) (sale.AdminActivity, error) {
	return call[sale.AdminActivity](ctx, c, post(pathOf("activities", id, "end")))
}

// Rebuild loads the activity's gate anew from the ledger.
func (c *Client) Rebuild(ctx context.Context, id string) (sale.AdminActivity, error) {
	return call[sale.AdminActivity](ctx, c, post(pathOf("activities", id, "rebuild")))
}

// DeleteActivity removes an activity that has no orders.
func (c *Client) DeleteActivity(ctx context.Context, id string) error {
	_, err := c.exchange(ctx, request{method: http.MethodDelete, path: pathOf("activities", id)})
	return err
}

// ApplyOptions say how a file is applied. Timezone and Encoding are for sheets.
type ApplyOptions struct {
	Timezone, Encoding string
	DryRun, Strict     bool
}

func (o ApplyOptions) addTo(r request) request {
	if o.DryRun {
		r = r.with("dry_run", "true")
	}
	if o.Strict {
		r = r.with("strict", "true")
	}
	return r
}

// Import applies a CSV or XLSX file.
func (c *Client) Import(ctx context.Context, sheet []byte, o ApplyOptions) (sale.ImportResult, error) {
	upload := request{method: http.MethodPost, path: "/activities/import", body: sheet, contentType: "application/octet-stream"}
	return call[sale.ImportResult](ctx, c, o.addTo(upload).with("timezone", o.Timezone).with("encoding", o.Encoding))
}

// PutDocument is PutActivity for a JSON object as its author wrote it.
func (c *Client) PutDocument(ctx context.Context, id string, document []byte, o ApplyOptions) (sale.PutResult, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(document, &fields); err != nil || fields == nil {
		return sale.PutResult{}, sale.Invalid("activity "+id, "must be a JSON object")
	}
	// A server too old to know dry_run and strict would ignore them, and apply the edit. It refuses this field.
	if o.DryRun || o.Strict {
		fields["warnings"] = []byte("[]")
	}
	body, _ := json.Marshal(fields) // They were just decoded.
	return call[sale.PutResult](ctx, c, o.addTo(request{method: http.MethodPut, path: pathOf("activities", id), body: body}))
}

// CopyActivity creates a copy of an activity that starts at another time.
func (c *Client) CopyActivity(ctx context.Context, id, newID string, startsAt time.Time, rehearsal *bool) (sale.PutResult, error) {
	body, _ := json.Marshal(struct { // Strings and switches always encode.
		ID        string `json:"id"`
		StartsAt  string `json:"starts_at"`
		Rehearsal *bool  `json:"rehearsal,omitempty"`
	}{newID, startsAt.Format(time.RFC3339Nano), rehearsal})
	return call[sale.PutResult](ctx, c, request{method: http.MethodPost, path: pathOf("activities", id, "copy"), body: body})
}

// Demand reads how many came to an activity, and what they were told.
func (c *Client) Demand(ctx context.Context, id string) (sale.Demand, error) {
	return call[sale.Demand](ctx, c, get(pathOf("activities", id, "demand")))
}
