package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	// changesPerSecond sizes a run. A faster service runs out of orders, and is timed until then.
	changesPerSecond = 8000

	// These count what a lap has left in the ledger, in the schema of any release.
	countOrders      = "SELECT COUNT(*) FROM orders WHERE activity_id = ?"
	countPaid        = countOrders + " AND status = 'confirmed'"
	countCancelled   = countOrders + " AND status = 'cancelled'"
	countRedemptions = "SELECT COUNT(*) FROM events WHERE type = 'coupon.redeemed' AND INSTR(whole, ?)"
)

// orderRound is one sale of coupons, whose winners read, pay or cancel, and redeem.
type orderRound struct {
	*rates
	activityID string
	duration   time.Duration
	profiled   bool
}

// orders measures what follows a win, straight at order-service.
func (r *rates) orders(ctx context.Context) (err error) {
	r.unrecorded(func() { err = (&orderRound{rates: r, duration: warmUp}).run(ctx) })
	for n := 0; n < r.Rounds && err == nil; n++ {
		err = (&orderRound{rates: r, duration: r.runTime()}).run(ctx)
	}
	if r.Profiles != "" && err == nil {
		r.unrecorded(func() { err = (&orderRound{rates: r, duration: r.runTime(), profiled: true}).run(ctx) })
	}
	return err
}

func (o *orderRound) run(ctx context.Context) (err error) {
	each := max(o.scaled(changesPerSecond*int(o.duration.Seconds())), 4*connections)
	item := couponItem(10, 2*each)
	item.Price = itemPrice
	if o.activityID, _, err = o.unpaidOrders(ctx, item); err != nil {
		return err
	}
	unpaid, err := o.shuffled(ctx, sale.StatusUnpaid)
	if err != nil {
		return err
	}
	paying, cancelling := unpaid[:each], unpaid[each:]

	got := map[report.ID]float64{}
	if got[report.Reads], err = o.lap(ctx, report.Reads, unpaid, o.asShopper(http.MethodGet, ""), countOrders); err != nil {
		return err
	}
	if got[report.OrdersCeiling], err = o.ceiling(o.ceilingURL)(ctx, o.duration); err != nil {
		return err
	}
	if got[report.Payments], err = o.lap(ctx, report.Payments, paying, o.payment, countPaid); err != nil {
		return err
	}
	if got[report.Cancellations], err = o.lap(ctx, report.Cancellations, cancelling, o.asShopper(http.MethodPost, "/cancel"), countCancelled); err != nil {
		return err
	}
	paid, err := o.shuffled(ctx, sale.StatusConfirmed)
	if err != nil {
		return err
	}
	if got[report.Redemptions], err = o.lap(ctx, report.Redemptions, paid, o.redemption, countRedemptions); err != nil {
		return err
	}

	noteFigures(got)
	for id, sample := range got {
		o.add(id, sample)
	}
	for ratio, id := range map[report.ID]report.ID{
		report.ReadsRatio: report.Reads, report.PaymentsRatio: report.Payments,
		report.CancellationsRatio: report.Cancellations, report.RedemptionsRatio: report.Redemptions,
	} {
		o.add(ratio, got[id]/got[report.OrdersCeiling])
	}
	return o.checkKept(ctx, o.activityID, len(paid))
}

// lap sends a request for each order, and returns the rate of those that
// succeeded. The query must then count as many.
func (o *orderRound) lap(ctx context.Context, id report.ID, orders []winner, request func(winner) load.Request, count string) (float64, error) {
	var profiler errgroup.Group
	requests := requestsFor(orders, request)
	if o.profiled {
		path := filepath.Join(o.Profiles, fmt.Sprintf("%s-%s.pprof", id, sale.RoleOrderService))
		profiler.Go(func() error { return saveProfile(ctx, o.processes(sale.RoleOrderService)[0], o.duration, path) })
	}
	b, err := o.wrk.sendOnce(ctx, o.orderServiceURL(), requests, o.duration)
	if err := errors.Join(err, profiler.Wait()); err != nil {
		return 0, fmt.Errorf("%s: %w", id, err)
	}
	var done int
	if err := o.db.QueryRowContext(ctx, count, o.activityID).Scan(&done); err != nil {
		return 0, err
	}
	if b.refusals > 0 || done < b.answers {
		return 0, fmt.Errorf("%s: of %d answers %d were refusals, and the ledger shows %d", id, b.answers, b.refusals, done)
	}
	// What the lap left in flight must not slow the next.
	_, err = load.AuditAtRest(ctx, o.admin, o.activityID)
	return b.perSecond(b.answers), err
}

// winner is what the requests need of an order.
type winner struct {
	orderID               sale.OrderID
	shopperID, couponCode string
}

// shuffled returns the sale's orders of a status as a crowd comes, in no order.
func (o *orderRound) shuffled(ctx context.Context, status sale.Status) (all []winner, err error) {
	rows, err := o.db.QueryContext(ctx, "SELECT id, shopper_id, COALESCE(coupon_code, '') FROM orders WHERE activity_id = ? AND status = ?", o.activityID, status)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var w winner
		if err := rows.Scan(&w.orderID, &w.shopperID, &w.couponCode); err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all, rows.Err()
}

func requestsFor(orders []winner, request func(winner) load.Request) []load.Request {
	requests := make([]load.Request, len(orders))
	for n, order := range orders {
		requests[n] = request(order)
	}
	return requests
}

func (o *orderRound) asShopper(method, suffix string) func(winner) load.Request {
	return func(w winner) load.Request {
		return load.Request{Method: method, Path: "/api/v1/orders/" + w.orderID.String() + suffix, Token: o.sign(w.shopperID)}
	}
}

func (o *orderRound) payment(w winner) load.Request { return o.paymentNotice(w.orderID) }

func (o *orderRound) redemption(w winner) load.Request {
	body, _ := json.Marshal(ledger.CouponUse{Code: w.couponCode, Reference: "cart-" + w.orderID.String(), ShopperID: w.shopperID}) // Strings always encode.
	return load.Request{Method: http.MethodPost, Path: "/admin/v1/coupons/redeem", Token: o.info.CheckoutToken, JSON: body}
}
