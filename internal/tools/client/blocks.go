package client

import (
	"context"
	"encoding/json"
	"net/http"

	"flashsale/internal/core/sale"
)

// Blocks lists the blocked shoppers, or only that one if shopperID is not empty.
func (c *Client) Blocks(ctx context.Context, shopperID string) ([]sale.Block, error) {
	return list[sale.Block](ctx, c, get("/blocks").with("shopper", shopperID))
}

// Block keeps shoppers out of every sale.
func (c *Client) Block(ctx context.Context, shoppers sale.BlockRequest) (sale.BlockResult, error) {
	return c.changeBlocks(ctx, "/blocks", shoppers)
}

// Unblock lets shoppers in again.
func (c *Client) Unblock(ctx context.Context, shoppers sale.BlockRequest) (sale.BlockResult, error) {
	return c.changeBlocks(ctx, "/blocks/remove", shoppers)
}

func (c *Client) changeBlocks(ctx context.Context, path string, shoppers sale.BlockRequest) (sale.BlockResult, error) {
	// JSON would replace the bytes of an id that is not UTF-8, and so name someone else.
	if err := shoppers.Check(); err != nil {
		return sale.BlockResult{}, err
	}
	body, _ := json.Marshal(shoppers) // Strings always encode.
	return call[sale.BlockResult](ctx, c, request{method: http.MethodPost, path: path, body: body})
}
