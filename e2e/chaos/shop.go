package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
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
	claimURLs  map[string]string
	strangers  atomic.Int64
}

func newShop(t *testing.T, cluster *harness.Cluster, listed sale.ShopActivity) *shop {
	s := &shop{t: t, cluster: cluster, activityID: listed.ID, claimURLs: map[string]string{}}
	for _, item := range listed.Items {
		s.claimURLs[item.ID] = item.ClaimURL
	}
	return s
}

const strangerPrefix = "stranger-"

// stranger names a shopper who has not claimed yet.
func (s *shop) stranger() string { return fmt.Sprint(strangerPrefix, s.strangers.Add(1)) }

func isStranger(shopper string) bool { return strings.HasPrefix(shopper, strangerPrefix) }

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

func (s *shop) claim(ctx context.Context, entrance, shopper, item string, quantity int64) claim {
	request := s.cluster.ClaimRequest(entrance+s.claimURLs[item], shopper)
	request.Body = map[string]int64{"quantity": quantity}
	status, reply := send[problem](ctx, s, request)
	return s.record(claim{shopper: shopper, item: item, quantity: quantity}, status, reply)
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
