package node

import (
	"bytes"
	"context"
	"time"

	"github.com/valyala/fasthttp"

	"flashsale/internal/core/demand"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/internal/token"
	"flashsale/node/snapshot"
)

// countDemand records the answer to a claim on a listed item.
func (n *Node) countDemand(request *fasthttp.RequestCtx, activity *snapshot.Activity, item *snapshot.Item, outcome sale.Code) {
	n.demand.Count(subject(activity, item.ID), outcome, unverifiedToken(&request.Request.Header), n.clock.redisTime(request.Time()))
}

func subject(activity *snapshot.Activity, itemID string) demand.Subject {
	return demand.Subject{ActivityID: activity.Spec.ID, Code: activity.Code, ItemID: itemID}
}

// unverifiedToken tells visitors apart. Checking it would cost more than a sold-out answer does.
func unverifiedToken(header *fasthttp.RequestHeader) []byte {
	if _, bearer, found := bytes.Cut(header.Peek(fasthttp.HeaderAuthorization), []byte(" ")); found {
		return bearer
	}
	return header.Cookie(token.CookieName)
}

// noteRunningOut records when a claim on this node took an item's last unit.
func (n *Node) noteRunningOut(mark sale.Mark) {
	if activity := n.snapshot.Activity(mark.ActivityID); activity != nil && mark.Available == 0 {
		n.demand.RanOut(subject(activity, mark.ItemID), n.clock.now())
	}
}

// keepSendingDemand leaves the tallies in Redis, with one call a second while claims come.
func (n *Node) keepSendingDemand(ctx context.Context) {
	generation := ""
	loop.Loop{Name: "report demand", Log: n.Log, Every: time.Second, Timeout: 3 * time.Second}.Run(ctx, func(ctx context.Context) error {
		if latest := n.snapshot.Generation(); latest != generation { // Redis was restarted or wiped.
			generation = latest
			n.demand.Resend()
		}
		n.demand.Forget(func(s demand.Subject) bool {
			activity := n.snapshot.Activity(s.ActivityID)
			return activity == nil || activity.Code != s.Code
		})
		return n.sendDemand(ctx)
	})
}

func (n *Node) sendDemand(ctx context.Context) error {
	return n.demand.Send(func(tallies []demand.Tally) error { return n.Gates.LeaveDemand(ctx, tallies) })
}
