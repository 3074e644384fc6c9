package main

import (
	"context"
	"fmt"
	"strconv"
)

// couponItems are a coupon of each kind, valid for seven days.
const couponItems = `
	{"id": "twenty", "title": "20 off 199", "price": 0, "stock": 10, "coupon": {"value": 2000, "min_spend": 19900, "valid_for_seconds": 604800}},
	{"id": "fifteen", "title": "15% off", "price": 0, "stock": 10, "coupon": {"percent": 15, "max_value": 5000, "valid_for_seconds": 604800}},
	{"id": "shipping", "title": "Free shipping", "price": 0, "stock": 10, "coupon": {"free_shipping": true, "valid_for_seconds": 604800}}`

// basket is an order of the shop's own.
type basket struct {
	id, shopperID   string
	goods, shipping int64
}

type coupon struct {
	Status       string `json:"status"`
	Kind         string `json:"kind"`
	Discount     int64  `json:"discount"`
	FreeShipping bool   `json:"free_shipping"`
}

// toPay is the same for every kind: flashsale has worked out the discount.
func (b basket) toPay(c coupon) int64 {
	if c.FreeShipping {
		return b.goods - c.Discount
	}
	return b.goods - c.Discount + b.shipping
}

// spendCoupons has a shopper win each coupon, and spend it on a basket.
func spendCoupons(ctx context.Context, api flashsale, activityID string) error {
	if err := api.openSale(ctx, activityID, couponItems); err != nil {
		return fmt.Errorf("open the coupon drop: %w", err)
	}
	token, err := api.shopperToken(shopper)
	if err != nil {
		return fmt.Errorf("sign a token: %w", err)
	}
	for item := range 3 {
		orderID, err := api.claim(ctx, token, activityID, item)
		if err != nil {
			return fmt.Errorf("claim a coupon: %w", err)
		}
		won, err := api.storedOrder(ctx, token, orderID)
		if err != nil {
			return fmt.Errorf("read the order: %w", err)
		} else if len(won.Coupons) == 0 {
			return fmt.Errorf("order %s is %s, and has no coupon", orderID, won.Status)
		}
		if err := checkOut(ctx, api, basket{id: "cart-" + orderID, shopperID: shopper, goods: 39900, shipping: 1200}, won.Coupons[0].Code); err != nil {
			return err
		}
	}
	return nil
}

func checkOut(ctx context.Context, api flashsale, b basket, code string) error {
	// Looking up spends nothing, so the basket can show its price as the shopper types the code.
	offer, err := api.lookUp(ctx, code, b)
	if err != nil {
		return fmt.Errorf("look up the coupon: %w", err)
	} else if offer.Status != "active" {
		return fmt.Errorf("the coupon is %s", offer.Status)
	}
	// Redeem first and then charge. If the charge fails, POST the same body to /admin/v1/coupons/release.
	spent, err := api.redeem(ctx, code, b)
	if err != nil {
		return fmt.Errorf("redeem the coupon: %w", err)
	}
	fmt.Printf("coupon:  %s, so pay %d in place of %d\n", spent.Kind, b.toPay(spent), b.toPay(coupon{}))
	return nil
}

func (f flashsale) lookUp(ctx context.Context, code string, b basket) (offer coupon, err error) {
	err = retry(ctx, func() error {
		return judge(web.R().SetContext(ctx).SetAuthToken(f.CheckoutToken).SetResult(&offer).SetPathParam("code", code).
			SetQueryParam("order_total", strconv.FormatInt(b.goods, 10)).Get(f.URL + "/admin/v1/coupons/{code}"))
	})
	return offer, err
}

// redeem is safe to repeat, because the basket's id is its reference.
func (f flashsale) redeem(ctx context.Context, code string, b basket) (spent coupon, err error) {
	use := struct {
		Code       string `json:"code"`
		Reference  string `json:"reference"`
		ShopperID  string `json:"shopper_id"`
		OrderTotal int64  `json:"order_total"`
	}{code, b.id, b.shopperID, b.goods}
	err = retry(ctx, func() error {
		return judge(web.R().SetContext(ctx).SetAuthToken(f.CheckoutToken).SetBody(use).SetResult(&spent).Post(f.URL + "/admin/v1/coupons/redeem"))
	})
	return spent, err
}
