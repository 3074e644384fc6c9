package ledger

import (
	"context"
	"errors"
	"slices"

	"flashsale/internal/batch"
	"flashsale/internal/core/sale"
)

// batches are where requests wait to share a transaction or a query.
type batches struct {
	// amendments has a lane for each activity, so that one whose row is locked
	// takes one connection and holds up no other.
	amendments   batch.Lanes[amendment, struct{}]
	orderReads   batch.Lanes[sale.OrderID, sale.Order]
	bareReads    batch.Lanes[sale.OrderID, sale.Order]
	couponReads  batch.Lanes[string, issuedCode]
	paymentReads batch.Lanes[string, sale.Payment]
	looseReads   batch.Lanes[string, looseMatch]
	titleReads   batch.Lanes[ItemKey, sale.Annotations]
	drawReads    batch.Lanes[string, *Draw]
	// outcomeReads has a lane for each activity.
	outcomeReads batch.Lanes[*Draw, *Outcomes]
}

func (l *Ledger) connectBatches() {
	l.amendments.Run = l.postAmendments
	l.orderReads.Run = shareQuery(l.ordersByID, ErrNoOrder)
	l.bareReads.Run = shareQuery(l.bareOrdersByID, ErrNoOrder)
	l.couponReads.Run = shareQuery(l.issuedCodes, errNoCoupon)
	l.looseReads.Run = shareQuery(l.looseMatches, nil)
	l.titleReads.Run = shareQuery(l.titlesByItem, nil)
	l.drawReads.Run = shareQuery(l.drawsByActivity, ErrNoDraw)
	l.outcomeReads.Run = l.readOutcomes
	l.paymentReads.Run = shareQuery(func(ctx context.Context, ids []string) (map[string]sale.Payment, error) {
		return paymentsByID(ctx, l.db, ids)
	}, ErrNoPayment)
}

// shareQuery answers a batch of look-ups with one query.
func shareQuery[K comparable, V any](query func(context.Context, []K) (map[K]V, error), missing error) func(context.Context, string, []*batch.Call[K, V]) error {
	return func(ctx context.Context, _ string, calls []*batch.Call[K, V]) error {
		keys := make([]K, len(calls))
		for n, call := range calls {
			keys[n] = call.Request
		}
		rows, err := query(ctx, keys)
		for _, call := range calls {
			var found bool
			if call.Reply, found = rows[call.Request]; !found {
				call.Err = missing
			}
		}
		return err
	}
}

// amendment is a request to change a stored order.
type amendment struct {
	// seen is the order as it was read without a lock, or zero for a payment that names none.
	seen sale.Order
	// paymentID is the payment that it may record, if any.
	paymentID string
	decide    func(context.Context, *posting, *sale.Order) error
}

// amend has a request decided in its activity's next transaction, and returns
// the reply after the commit.
//
// decide gets the order as the requests before it left it, and records its
// changes in the posting. A refusal answers this request alone, so it must come
// before any change. decide runs again whenever the transaction starts over.
func amend[Reply any](ctx context.Context, l *Ledger, seen sale.Order, paymentID string,
	decide func(context.Context, *posting, *sale.Order) (Reply, error),
) (none Reply, _ error) {
	var reply Reply
	_, err := l.amendments.Do(ctx, seen.ActivityID, amendment{seen, paymentID, func(ctx context.Context, p *posting, order *sale.Order) (err error) {
		reply, err = decide(ctx, p, order)
		return err
	}})
	if err != nil {
		return none, err // The batch may still be writing to reply.
	}
	return reply, nil
}

type amendmentCall = batch.Call[amendment, struct{}]

// postAmendments commits a batch. If the database refuses it, it is halved until
// the requests at fault stand alone.
func (l *Ledger) postAmendments(ctx context.Context, lane string, calls []*amendmentCall) error {
	lock := func(p *posting) error { return p.lockWithItem(ctx, itemOf(&calls[0].Request.seen)) }
	afterLook := func(p *posting) error { return p.decideAfterLook(ctx, calls) }
	err := l.postAfter(ctx, lock, func(p *posting) error { return p.decideOnTrust(ctx, calls) })
	if errors.Is(err, errLookFirst) {
		err = l.postAfter(ctx, lock, afterLook)
	}
	if isServerError(err, errDuplicateKey) { // Even after a look, another lane may have stored the payment since.
		err = l.postAfter(ctx, lock, afterLook)
	}
	if err == nil || len(calls) == 1 || IsOutage(err) {
		return err
	}
	for half := range slices.Chunk(calls, (len(calls)+1)/2) {
		if err := l.postAmendments(ctx, lane, half); err != nil {
			for _, call := range half {
				call.Err = err
			}
		}
	}
	return nil
}

// decideOnTrust counts on what holds for nearly every payment: it is new, and confirms its order. So it leaves a
// repeat to the key, and takes unpaid orders as they were seen. Such an order does not change while it has its
// hold, so ending every one of their holds proves that they were current.
func (p *posting) decideOnTrust(ctx context.Context, calls []*amendmentCall) error {
	p.payments = map[string]sale.Payment{}
	seen := make([]sale.Order, len(calls))
	for n, call := range calls {
		if seen[n] = call.Request.seen; call.Request.paymentID == "" || seen[n].Status != sale.StatusUnpaid {
			return p.decideAsStored(ctx, calls)
		}
	}
	if p.decideAll(ctx, calls, seen) != nil {
		return errLookFirst
	}
	if ended, err := p.endHolds(ctx, p.tx); err != nil || ended == int64(len(calls)) {
		return err
	}
	return errLookFirst
}

// decideAfterLook first reads which of the payments are stored already.
func (p *posting) decideAfterLook(ctx context.Context, calls []*amendmentCall) (err error) {
	var ids []string
	for _, call := range calls {
		if call.Request.paymentID != "" {
			ids = append(ids, call.Request.paymentID)
		}
	}
	if p.payments, err = paymentsByID(ctx, p.tx, ids); err != nil {
		return err
	}
	return p.decideAsStored(ctx, calls)
}

func (p *posting) decideAsStored(ctx context.Context, calls []*amendmentCall) error {
	ids := make([]sale.OrderID, len(calls))
	for n, call := range calls {
		ids[n] = call.Request.seen.ID
	}
	stored, err := readOrders(ctx, p.tx, ids)
	if err != nil {
		return err
	}
	return p.decideAll(ctx, calls, stored)
}

func (p *posting) decideAll(ctx context.Context, calls []*amendmentCall, stored []sale.Order) error {
	p.mayConfirm = len(stored)
	orders := make(map[sale.OrderID]*sale.Order, len(stored))
	for n := range stored {
		orders[stored[n].ID] = &stored[n]
	}
	for _, call := range calls {
		order := orders[call.Request.seen.ID]
		if order == nil && call.Request.seen.ID != 0 {
			call.Err = ErrNoOrder
		} else if call.Err = call.Request.decide(ctx, p, order); call.Err != nil && sale.CodeOf(call.Err) == "" {
			return call.Err
		}
	}
	return nil
}
