package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// shop makes the requests of shoppers and of their payment provider for one
// activity, and records each answer.
type shop struct {
	recorder
	t          *testing.T
	cluster    *harness.Cluster
	activityID string
	// claimURLs has each item's as it was last read.
	claimURLs sync.Map
	strangers atomic.Int64
}

func newShop(t *testing.T, cluster *harness.Cluster, listed sale.ShopActivity) *shop {
	s := &shop{t: t, cluster: cluster, activityID: listed.ID}
	s.learn(listed)
	return s
}

func (s *shop) learn(listed sale.ShopActivity) {
	for _, item := range listed.Items {
		s.claimURLs.Store(item.ID, item.ClaimURL)
	}
}

func (s *shop) claimURL(item string) string {
	url, _ := s.claimURLs.Load(item)
	return fmt.Sprint(url)
}

// reread looks for the claim URLs of a new round.
func (s *shop) reread(ctx context.Context, entrance string) {
	_, listed := send[sale.ShopActivity](ctx, s, harness.Request{Method: http.MethodGet, Path: entrance + "/api/v1/activities/" + s.activityID})
	s.learn(listed)
}

// A shopper's name says who they are. All but guests are members.
const (
	strangerPrefix = "stranger-"
	guestPrefix    = "guest-"
	blockedShopper = "blocked"
)

// stranger names a shopper who has not claimed yet.
func (s *shop) stranger() string { return fmt.Sprint(strangerPrefix, s.strangers.Add(1)) }

func isStranger(shopper string) bool { return strings.HasPrefix(shopper, strangerPrefix) }
func isGuest(shopper string) bool    { return strings.HasPrefix(shopper, guestPrefix) }

func (s *shop) token(shopper string) string {
	if isGuest(shopper) {
		return s.cluster.Token(shopper)
	}
	return s.cluster.TokenWith(shopper, members.Claim, members.AnyOf...)
}

// send returns the status, or 0 if no whole reply came. One that departs from
// the OpenAPI document has told the shopper something all the same.
func send[Body any](ctx context.Context, s *shop, request harness.Request) (status int, body Body) {
	reply, _ := s.cluster.Try(ctx, request)
	if reply == nil || json.Unmarshal(reply.Body, &body) != nil {
		return 0, body
	}
	return reply.Status, body
}

// problem is the part of a reply that tells refusals apart.
type problem struct {
	Code    sale.Code    `json:"code"`
	OrderID sale.OrderID `json:"order_id"`
}

// claim sends a wish, and once more if the item's code has changed.
func (s *shop) claim(ctx context.Context, entrance string, wish claim) claim {
	c := s.claimOnce(ctx, entrance, wish)
	if c.code != sale.CodeWrongCode {
		return c
	}
	s.reread(ctx, entrance)
	return s.claimOnce(ctx, entrance, wish)
}

func (s *shop) claimAsStranger(ctx context.Context, entrance, item string, quantity int64) claim {
	return s.claim(ctx, entrance, claim{shopper: s.stranger(), item: item, quantity: quantity})
}

func (s *shop) claimOnce(ctx context.Context, entrance string, wish claim) claim {
	request := harness.Request{Method: http.MethodPost, Path: entrance + s.claimURL(wish.item), Token: s.token(wish.shopper),
		Body: map[string]int64{"quantity": wish.quantity}}
	if wish.key != "" {
		request.Header = http.Header{"Idempotency-Key": {wish.key}}
	}
	status, reply := send[problem](ctx, s, request)
	return s.record(wish, status, reply)
}

// record completes a claim with its reply.
func (s *shop) record(c claim, status int, reply problem) claim {
	c.code, c.order, c.answered = reply.Code, reply.OrderID, time.Now()
	switch {
	case status == http.StatusAccepted:
		c.answer = won
	case status/100 == 4:
		c.answer = refused
	}
	s.add(func(h *history) { h.claims = append(h.claims, c) })
	return c
}

// cancel reports whether the answer was final.
func (s *shop) cancel(ctx context.Context, shopper string, id sale.OrderID) bool {
	status, reply := send[problem](ctx, s, harness.Request{Method: http.MethodPost,
		Path: "/api/v1/orders/" + id.String() + "/cancel", Token: s.cluster.Token(shopper)})
	switch status {
	case http.StatusOK:
		s.add(func(h *history) { h.cancelled = append(h.cancelled, id) })
	case http.StatusNotFound:
		s.add(func(h *history) { h.denied = append(h.denied, id) })
	}
	return status != 0 && status < 500 && reply.Code != sale.CodeOrderQueued
}

// pay sends a signed notice, and reports whether it was answered 200.
func (s *shop) pay(ctx context.Context, notice sale.Notice) bool {
	status, payment := send[sale.Payment](ctx, s, s.cluster.NoticeRequest(s.t, notice, time.Now()))
	if status != http.StatusOK {
		return false
	}
	payment.PaymentID, payment.OrderID = notice.PaymentID, notice.OrderID
	s.add(func(h *history) {
		h.payments = append(h.payments, payment)
		if id, ok := sale.ParseOrderID(notice.OrderID); ok && payment.Reason == sale.ReasonUnknownOrder {
			h.denied = append(h.denied, id)
		}
	})
	return true
}

// liveClaims asks which orders bar the shopper from claiming again.
func (s *shop) liveClaims(ctx context.Context, entrance, shopper string) (holders []sale.LiveClaim, ok bool) {
	status, page := send[sale.Page[sale.LiveClaim]](ctx, s, harness.Request{Method: http.MethodGet,
		Path: entrance + "/api/v1/activities/" + s.activityID + "/claims", Token: s.cluster.Token(shopper)})
	return page.Data, status == http.StatusOK
}

// readClaims records each live claim as already_claimed would have named it.
func (s *shop) readClaims(ctx context.Context, entrance, shopper string) {
	holders, _ := s.liveClaims(ctx, entrance, shopper)
	for _, holder := range holders {
		s.record(claim{shopper: shopper, item: holder.ItemID}, http.StatusConflict, problem{Code: sale.CodeAlreadyClaimed, OrderID: holder.OrderID})
	}
}
