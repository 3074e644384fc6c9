package harness

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/core/sale"
)

// Won is the outcome of a claim that was answered 202.
const Won sale.Code = "won"

const crowdWidth = 128

// AtOnce sends the requests together, and returns their replies in the same order.
func (c *Cluster) AtOnce(t testing.TB, requests ...Request) []*Reply {
	t.Helper()
	replies, err := Crowd(requests, c.Try)
	require.NoError(t, err)
	return replies
}

// Begin sends a request, and returns the function that waits for its reply.
func (c *Cluster) Begin(t testing.TB, request Request) (reply func() *Reply) {
	var sending errgroup.Group
	var got *Reply
	sending.Go(func() (err error) {
		got, err = c.Try(t.Context(), request)
		return err
	})
	return func() *Reply {
		t.Helper()
		require.NoError(t, sending.Wait())
		return got
	}
}

// Crowd is AtOnce for any goroutine. Send is Try or TryInsist.
func Crowd(requests []Request, send func(context.Context, Request) (*Reply, error)) ([]*Reply, error) {
	replies := make([]*Reply, len(requests))
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(crowdWidth)
	for n, request := range requests {
		group.Go(func() (err error) {
			replies[n], err = send(ctx, request)
			return err
		})
	}
	return replies, group.Wait()
}

// Insist repeats a request, as a shopper would, until it gets a reply other than 5xx or 429.
func (c *Cluster) Insist(t testing.TB, request Request) *Reply {
	t.Helper()
	reply, err := c.TryInsist(context.Background(), request)
	require.NoError(t, err)
	return reply
}

// TryInsist is Insist for any goroutine.
func (c *Cluster) TryInsist(ctx context.Context, request Request) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for {
		reply, err := c.Try(ctx, request)
		if reply != nil && (err != nil || reply.Status < http.StatusInternalServerError && reply.Status != http.StatusTooManyRequests) {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%s %s never got a final answer; the last reply was %v: %w", request.Method, request.Path, reply, cmp.Or(err, ctx.Err()))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Outcomes counts the replies to claims, by Won or the problem's code.
func Outcomes(replies []*Reply) map[sale.Code]int {
	outcomes := map[sale.Code]int{}
	for _, reply := range replies {
		if reply.Status == http.StatusAccepted {
			outcomes[Won]++
		} else {
			outcomes[reply.Code()]++
		}
	}
	return outcomes
}

// Wins returns the order ids of the replies that are 202.
func Wins(replies []*Reply) (ids []sale.OrderID) {
	for _, reply := range replies {
		if reply.Status == http.StatusAccepted {
			ids = append(ids, reply.OrderID())
		}
	}
	return ids
}

// RequireOrders requires a clean audit, and that exactly these orders are stored.
func (c *Cluster) RequireOrders(t testing.TB, activityID string, want ...sale.OrderID) {
	t.Helper()
	c.RequireCleanAudit(t, activityID)
	var stored []sale.OrderID
	for _, order := range c.Orders(t, activityID) {
		stored = append(stored, order.ID)
	}
	require.ElementsMatch(t, want, stored)
}

// Claims returns a shopper's live claims in an activity.
func (c *Cluster) Claims(t testing.TB, activityID, shopper string) []sale.LiveClaim {
	t.Helper()
	request := Request{Method: http.MethodGet, Path: "/api/v1/activities/" + activityID + "/claims", Token: c.Token(shopper)}
	return Decode[sale.Page[sale.LiveClaim]](t, c.Insist(t, request)).Data
}
