package client

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

// Draw reads what a cluster publishes of one draw. It sends no token.
type Draw struct{ client *Client }

var drawAddress = regexp.MustCompile(`^([^#?]+)(/api/v1/draws/[^/#?]+)(/entries|/results)?/?$`)

// NewDraw returns a client of the draw at a public address. It does not dial.
func NewDraw(address string) (*Draw, error) {
	if parts := drawAddress.FindStringSubmatch(strings.TrimSpace(address)); parts != nil {
		if c, err := New(parts[1], ""); err == nil {
			c.http.SetBaseURL(parts[1] + parts[2])
			return &Draw{c}, nil
		}
	}
	return nil, sale.Invalid("URL", "must look like https://shop.example/api/v1/draws/ACTIVITY")
}

// Record returns the draw's record.
func (d *Draw) Record(ctx context.Context) (draw.Record, error) {
	return call[draw.Record](ctx, d.client, get(""))
}

// Read passes the text of a list, "entries" or "results", to read.
func (d *Draw) Read(ctx context.Context, list string, read func(io.Reader) error) error {
	body, err := d.client.open(ctx, get(pathOf(list)))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	err = read(body)
	if _, disagrees := errors.AsType[*draw.Disagreement](err); err != nil && !disagrees {
		return d.client.noAnswer(err)
	}
	return err
}
