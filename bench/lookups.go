package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	readsPerRound   = 2000
	noticesPerRound = 300
	lookupWorkers   = 4
	itemPrice       = 1990
)

// lookups are the median latencies of each round, in milliseconds.
type lookups struct{ reads, notices []float64 }

// timeLookups times reads of the drop's orders, and payments of new ones.
func (s *suite) timeLookups(ctx context.Context, d drop) (timed lookups, err error) {
	service, err := load.NewClient(s.orderServiceURL(), lookupWorkers)
	if err != nil {
		return timed, err
	}
	defer service.Close()
	each := s.scaled(noticesPerRound)
	activityID, unpaid, err := s.unpaidOrders(ctx, load.NewItem(hotItem, itemPrice, each*s.Rounds))
	if err != nil {
		return timed, err
	}
	for round := range s.Rounds {
		read, err := medianLatency(ctx, service, lookupWorkers, d.randomReads(s.scaled(readsPerRound)), `"status":"confirmed"`)
		if err != nil {
			return timed, fmt.Errorf("read orders: %w", err)
		}
		var notices []load.Request
		for _, order := range unpaid[round*each : (round+1)*each] {
			notices = append(notices, s.paymentNotice(order))
		}
		notice, err := medianLatency(ctx, service, lookupWorkers, notices, `"outcome":"confirmed"`)
		if err != nil {
			return timed, fmt.Errorf("pay orders: %w", err)
		}
		timed.reads, timed.notices = append(timed.reads, read), append(timed.notices, notice)
	}
	return timed, s.checkKept(ctx, activityID, len(unpaid))
}

func (s *suite) compareLookups(ctx context.Context, before lookups, large drop) error {
	after, err := s.timeLookups(ctx, large)
	if err != nil {
		return err
	}
	for n := range after.reads {
		s.add(report.ReadSmall, before.reads[n])
		s.add(report.ReadLarge, after.reads[n])
		s.add(report.ReadRatio, after.reads[n]/before.reads[n])
		s.add(report.NoticeSmall, before.notices[n])
		s.add(report.NoticeLarge, after.notices[n])
		s.add(report.NoticeRatio, after.notices[n]/before.notices[n])
	}
	return nil
}

// unpaidOrders sells out a new priced item, and waits until the orders are stored.
func (c *cluster) unpaidOrders(ctx context.Context, item sale.Item) (activityID string, orders []sale.OrderID, err error) {
	targets, err := c.openSale(ctx, item)
	if err != nil {
		return "", nil, err
	}
	orders = make([]sale.OrderID, item.Stock)
	if _, err := c.winAll(ctx, c.nodes[0], targets[0], load.Plan{Count: len(orders), Workers: connections}, orders); err != nil {
		return "", nil, err
	}
	return targets[0].ActivityID, orders, c.awaitOrders(ctx, targets[0].ActivityID, sale.StatusUnpaid, len(orders))
}

// randomReads has winners from all over the drop ask for their order, by its
// id and in their list by turns.
func (d drop) randomReads(count int) (reads []load.Request) {
	for len(reads) < count {
		n := rand.IntN(len(d.orders))
		if d.orders[n] == 0 {
			continue
		}
		read := load.Request{Method: http.MethodGet, Path: "/api/v1/orders", Token: d.shoppers.Token(n)}
		if len(reads)%2 == 0 {
			read.Path += "/" + d.orders[n].String()
		}
		reads = append(reads, read)
	}
	return reads
}

// paymentNotice is signed now. Its payment id is random, as a provider's is: ids
// in order would flatter the ledger's index.
func (c *cluster) paymentNotice(order sale.OrderID) load.Request {
	id, now := fmt.Sprintf("pay_%016x", rand.Uint64()), time.Now()
	// Neither can fail: the notice is plain data, and the signer writes to a hash.
	body, _ := json.Marshal(sale.Notice{OrderID: order.String(), PaymentID: id, Status: sale.PaymentSucceeded, Amount: itemPrice, Currency: "USD"})
	signature, _ := c.notices.Sign(id, now, body)
	return load.Request{Method: http.MethodPost, Path: "/api/v1/payments", JSON: body, Header: map[string]string{
		standardwebhooks.HeaderWebhookID:        id,
		standardwebhooks.HeaderWebhookTimestamp: strconv.FormatInt(now.Unix(), 10),
		standardwebhooks.HeaderWebhookSignature: signature,
	}}
}

// medianLatency sends the requests, whose replies must all hold the text.
func medianLatency(ctx context.Context, server *load.Client, workers int, requests []load.Request, text string) (float64, error) {
	const right load.Outcome = "right"
	run := load.Run(ctx, load.Plan{Count: len(requests), Workers: workers}, func(_ context.Context, n int) load.Outcome {
		reply, err := server.Do(requests[n])
		switch {
		case err != nil:
			return load.Unknown
		case reply.Status != http.StatusOK || !bytes.Contains(reply.Body, []byte(text)):
			return load.Outcome(reply.Code())
		default:
			return right
		}
	})
	if run.Outcomes[right] != len(requests) {
		return 0, fmt.Errorf("%d requests ended as %v", len(requests), run.Outcomes)
	}
	return milliseconds(run.Percentile(50)), nil
}
