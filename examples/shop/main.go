// Command shop plays a shop that sells through flashsale. It signs a shopper's
// token, claims an item, reports the payment and hears the result by webhook.
// Then it spends a coupon of each kind at its own checkout.
// It uses the HTTP API alone, so any part of it can be copied.
//
//	export FLASHSALE_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)
//	flashsale up --webhook-url http://127.0.0.1:9090/events &
//	go run ./examples/shop
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

const shopper = "customer-42"

func main() {
	dir := flag.String("dir", ".flashsale", "folder of the running `flashsale up`")
	listen := flag.String("listen", "127.0.0.1:9090", "address to receive webhooks on")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*dir, *listen, os.Getenv("FLASHSALE_WEBHOOK_SECRET")); err != nil {
		log.Fatal("shop: ", err)
	}
}

func run(dir, listen, webhookSecret string) error {
	// A receiver that was away can wait a minute for the next try.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()

	// A real shop has these settings in its own configuration.
	var api flashsale
	settings, err := os.ReadFile(filepath.Clean(filepath.Join(dir, "stack.json")))
	if err != nil {
		return fmt.Errorf("is `flashsale up` running? %w", err)
	}
	if err := json.Unmarshal(settings, &api); err != nil {
		return err
	}

	activityID := "example-" + rand.Text()[:8]
	confirmed := make(chan order, 1)
	stop, err := receiveEvents(ctx, listen, webhookSecret, func(e event) {
		if e.Order == nil || e.Order.ActivityID != activityID {
			return
		}
		fmt.Println("webhook:", e.Type)
		if e.Type == "order.confirmed" {
			confirmed <- *e.Order
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	if err := buy(ctx, api, activityID); err != nil {
		return err
	}
	select {
	case paid := <-confirmed:
		fmt.Printf("ship:    order %s to %s\n", paid.ID, paid.ShopperID)
		return spendCoupons(ctx, api, activityID+"-coupons")
	case <-ctx.Done():
		return fmt.Errorf("no webhook came: does the cluster have --webhook-url http://%s/events and the same secret?", listen)
	}
}

// buy opens a sale and takes one shopper through it.
func buy(ctx context.Context, api flashsale, activityID string) error {
	if err := api.openSale(ctx, activityID, `{"id": "shoe-42", "title": "Runner 42", "price": 49900, "stock": 10}`); err != nil {
		return fmt.Errorf("open the sale: %w", err)
	}
	fmt.Println("sale:   ", activityID)

	token, err := api.shopperToken(shopper)
	if err != nil {
		return fmt.Errorf("sign a token: %w", err)
	}
	fmt.Println("token:   for", shopper)

	orderID, err := api.claim(ctx, token, activityID, 0)
	if err != nil {
		return fmt.Errorf("claim: %w", err)
	}
	fmt.Println("claim:   won order", orderID)

	unpaid, err := api.storedOrder(ctx, token, orderID)
	if err != nil {
		return fmt.Errorf("read the order: %w", err)
	}
	// Here the shop's payment provider takes unpaid.Amount from the shopper.
	outcome, err := api.reportPayment(ctx, unpaid, "payment-for-"+orderID)
	if err != nil {
		return fmt.Errorf("report the payment: %w", err)
	}
	fmt.Println("payment:", outcome)
	if outcome != "confirmed" {
		return fmt.Errorf("the payment for order %s is due back", orderID)
	}
	return nil
}
