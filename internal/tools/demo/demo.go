// Package demo keeps a sale open for newcomers to try.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/load"
)

const (
	baseID      = "demo"
	length      = 7 * 24 * time.Hour
	minTimeLeft = time.Hour
	openTimeout = time.Minute
)

// Demo acts on one cluster, as its admin and as its shoppers.
type Demo struct {
	admin *client.Client
	shop  *load.Client
	sign  func(shopperID string) string
	// drawNumber is that of the last of the series of draws. Only that one takes entries.
	drawNumber int
}

// New returns the demo of the cluster at baseURL. It does not dial.
func New(baseURL, adminToken string, sign func(shopperID string) string) (*Demo, error) {
	admin, adminErr := client.New(baseURL, adminToken)
	shop, shopErr := load.NewClient(baseURL, 1)
	return &Demo{admin: admin, shop: shop, sign: sign, drawNumber: 1}, cmp.Or(adminErr, shopErr)
}

// Open makes sure that a demo sale is open, and returns the claim URL of a free
// coupon that is in stock. An earlier demo sale serves while it still can.
func (d *Demo) Open(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	// A cluster that has just resumed answers 503 until it has rebuilt its gates.
	for {
		claimURL, err := d.tryOpen(ctx)
		if err == nil || loop.Sleep(ctx, 100*time.Millisecond) != nil {
			return claimURL, err
		}
	}
}

func (d *Demo) tryOpen(ctx context.Context) (string, error) {
	activities, err := d.admin.Activities(ctx)
	if err != nil {
		return "", err
	}
	activityID, itemID := findOpen(activities, time.Now())
	if activityID == "" {
		fresh := definition(unusedID(activities), time.Now())
		if _, err := d.admin.PutActivity(ctx, fresh); err != nil {
			return "", err
		}
		activityID, itemID = fresh.ID, fresh.Items[0].ID
	}
	listed, err := d.shop.Activity(activityID)
	if err != nil {
		return "", err
	}
	for _, item := range listed.Items {
		if item.ID == itemID && item.State == sale.StateOpen {
			return item.ClaimURL, nil
		}
	}
	return "", fmt.Errorf("the nodes do not list %s of %s as open", itemID, activityID)
}

func findOpen(activities []sale.AdminActivity, now time.Time) (activityID, itemID string) {
	for _, activity := range activities {
		if !strings.HasPrefix(activity.ID+"-", baseID+"-") || activity.Challenge != sale.ChallengeNone ||
			activity.EndsAt.Sub(now) < minTimeLeft || activity.VisibleFrom != nil && activity.VisibleFrom.After(now) {
			continue
		}
		for _, item := range activity.Items {
			if item.Price == 0 && item.Coupon != nil && item.State == sale.StateOpen {
				return activity.ID, item.ID
			}
		}
	}
	return "", ""
}

func unusedID(activities []sale.AdminActivity) string {
	id := baseID
	for n := 2; slices.ContainsFunc(activities, func(a sale.AdminActivity) bool { return a.ID == id }); n++ {
		id = fmt.Sprintf("%s-%d", baseID, n)
	}
	return id
}

func definition(id string, now time.Time) sale.Definition {
	header := sale.DefaultHeader()
	header.Title = "Opening week drop"
	header.Description = "Free coupons and a few good things at half price, while they last. It is a demo: paying costs nothing."
	header.StartsAt = now.UTC().Truncate(time.Minute)
	header.EndsAt = header.StartsAt.Add(length)
	header.Currency, header.PayWithinSeconds = "USD", 300
	return sale.Definition{ID: id, Header: header, Items: []sale.Item{
		{
			ID: "coupon-10", Title: "$10 off anything", Description: "One for each shopper, on your next order.",
			Stock: 5000, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 1000},
		},
		{
			ID: "coupon-50", Title: "$50 off, for the quickest", Description: "Only a hundred of these.",
			Stock: 100, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 5000},
		},
		{
			ID: "voucher-100", Title: "$100 voucher for $60", Description: "Pay now, and spend it whenever you like.",
			Price: 6000, Stock: 500, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 10000},
		},
		{
			ID: "headphones", Title: "Wireless headphones", Description: "Noise cancelling, with 40 hours on a charge.",
			Price: 7900, Stock: 300, MaxQuantity: 2,
		},
		{
			ID: "trail-shoes", Title: "Trail running shoes", Description: "This season's colours, in a small run.",
			Price: 4900, Stock: 80, MaxQuantity: 2,
		},
		{
			ID: "coffee", Title: "Yunnan coffee, 250 g", Description: "Whole beans, roasted this week.",
			Price: 650, Stock: 1000, MaxQuantity: 4,
		},
	}}
}
