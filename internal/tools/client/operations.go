package client

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"flashsale/internal/core/sale"
)

// Audit checks the promises for one activity, or for all if activityID is empty.
func (c *Client) Audit(ctx context.Context, activityID string) (sale.Audit, error) {
	return call[sale.Audit](ctx, c, get("/audit").with("activity", activityID))
}

// Cluster reads the members, the leader and the state of the servers.
func (c *Client) Cluster(ctx context.Context) (sale.Cluster, error) {
	return call[sale.Cluster](ctx, c, get("/cluster"))
}

// DeadLetters lists the messages that could not be stored.
func (c *Client) DeadLetters(ctx context.Context) ([]sale.DeadLetter, error) {
	return list[sale.DeadLetter](ctx, c, get("/dead-letters"))
}

// ReplayDeadLetter has the message tried again.
func (c *Client) ReplayDeadLetter(ctx context.Context, id int64) error {
	_, err := c.exchange(ctx, post(pathOf("dead-letters", strconv.FormatInt(id, 10), "replay")))
	return err
}

// DiscardDeadLetter removes a message and returns it. One that may hold an unstored win needs force.
func (c *Client) DiscardDeadLetter(ctx context.Context, id int64, force bool) (sale.DeadLetter, error) {
	discard := request{method: http.MethodDelete, path: pathOf("dead-letters", strconv.FormatInt(id, 10))}
	return call[sale.DeadLetter](ctx, c, discard.with("force", strconv.FormatBool(force)))
}

// Acknowledge records that staff have seen to a rejected order.
func (c *Client) Acknowledge(ctx context.Context, orderID string) (sale.Acknowledgement, error) {
	return call[sale.Acknowledgement](ctx, c, post(pathOf("orders", orderID, "acknowledge")))
}

// Webhook reads where the webhook stands in the feed.
func (c *Client) Webhook(ctx context.Context) (sale.Webhook, error) {
	return call[sale.Webhook](ctx, c, get("/webhook"))
}

// MoveWebhook has the webhook go on after that event.
func (c *Client) MoveWebhook(ctx context.Context, delivered int64) (sale.Webhook, error) {
	body := fmt.Appendf(nil, `{"delivered": "%d"}`, delivered)
	return call[sale.Webhook](ctx, c, request{method: http.MethodPut, path: "/webhook", body: body})
}
