package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/golang-jwt/jwt/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// flashsale is what a shop knows of its cluster.
type flashsale struct {
	URL           string `json:"url"`
	AdminToken    string `json:"admin_token"`
	CheckoutToken string `json:"checkout_token"`
	JWTSecret     string `json:"jwt_secret"`
	PaymentSecret string `json:"payment_secret"`
}

// order has the fields that this shop needs. Ids are strings, and money is in minor units.
type order struct {
	ID         string `json:"id"`
	ActivityID string `json:"activity_id"`
	ShopperID  string `json:"shopper_id"`
	Status     string `json:"status"`
	Amount     int64  `json:"amount"`
	Currency   string `json:"currency"`
	Coupons    []struct {
		Code string `json:"code"`
	} `json:"coupons"`
}

var web = resty.New().SetTimeout(10*time.Second).SetResponseBodyLimit(1<<20).SetDisableWarn(true).
	SetHeader("Content-Type", "application/json")

func (f flashsale) openSale(ctx context.Context, activityID, items string) error {
	now := time.Now()
	definition := fmt.Sprintf(`{"title": "Example sale", "starts_at": %q, "ends_at": %q, "currency": "CNY", "items": [%s]}`,
		now.Format(time.RFC3339), now.Add(10*time.Minute).Format(time.RFC3339), items)
	return retry(ctx, func() error {
		return judge(web.R().SetContext(ctx).SetAuthToken(f.AdminToken).SetBody(definition).Put(f.URL + "/admin/v1/activities/" + activityID))
	})
}

// shopperToken is what the shop hands to the browser once its own login has passed.
func (f flashsale) shopperToken(shopperID string) (string, error) {
	claims := jwt.RegisteredClaims{Subject: shopperID, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(f.JWTSecret))
}

// claim races for the item at that place in the listing, as the shopper's browser would.
func (f flashsale) claim(ctx context.Context, token, activityID string, item int) (string, error) {
	var activity struct {
		Items []struct {
			ClaimURL string `json:"claim_url"`
		} `json:"items"`
	}
	var answer struct {
		Code    string `json:"code"`
		OrderID string `json:"order_id"`
	}
	err := retry(ctx, func() error {
		// A new activity reaches every node within a second, and has a claim URL from its start on.
		reply, err := web.R().SetContext(ctx).SetResult(&activity).Get(f.URL + "/api/v1/activities/" + activityID)
		if err != nil || !reply.IsSuccess() || activity.Items[item].ClaimURL == "" {
			return errors.Join(errAgain, judge(reply, err))
		}
		// After a 5xx or no answer, claiming again is safe: a lost win comes back as already_claimed.
		reply, err = web.R().SetContext(ctx).SetAuthToken(token).SetResult(&answer).SetError(&answer).Post(f.URL + activity.Items[item].ClaimURL)
		switch {
		case answer.OrderID != "":
			return nil
		case err == nil && reply.StatusCode() == http.StatusNotFound:
			return errAgain
		default:
			return judge(reply, err)
		}
	})
	return answer.OrderID, err
}

// storedOrder waits until the order is no longer queued. From then on it can be paid.
func (f flashsale) storedOrder(ctx context.Context, token, orderID string) (order, error) {
	var stored order
	err := retry(ctx, func() error {
		err := judge(web.R().SetContext(ctx).SetAuthToken(token).SetResult(&stored).Get(f.URL + "/api/v1/orders/" + orderID))
		if err == nil && stored.Status == "queued" {
			return errAgain
		}
		return err
	})
	return stored, err
}

// reportPayment sends the notice until it is answered. A repeat gets the first answer.
func (f flashsale) reportPayment(ctx context.Context, paid order, paymentID string) (outcome string, err error) {
	signer, err := standardwebhooks.NewWebhook(f.PaymentSecret)
	if err != nil {
		return "", err
	}
	notice, err := json.Marshal(struct {
		OrderID   string `json:"order_id"`
		PaymentID string `json:"payment_id"`
		Status    string `json:"status"`
		Amount    int64  `json:"amount"`
		Currency  string `json:"currency"`
	}{paid.ID, paymentID, "succeeded", paid.Amount, paid.Currency})
	if err != nil {
		return "", err
	}
	var answer struct {
		Outcome string `json:"outcome"`
	}
	err = retry(ctx, func() error {
		now := time.Now() // A signature is good for five minutes, so each try gets its own.
		signature, err := signer.Sign(paymentID, now, notice)
		if err != nil {
			return err
		}
		return judge(web.R().SetContext(ctx).SetBody(notice).SetResult(&answer).SetHeaders(map[string]string{
			"webhook-id": paymentID, "webhook-timestamp": strconv.FormatInt(now.Unix(), 10), "webhook-signature": signature,
		}).Post(f.URL + "/api/v1/payments"))
	})
	return answer.Outcome, err
}

var errAgain = errors.New("not yet")

// judge tells success from a refusal, and both from what is worth another try.
func judge(reply *resty.Response, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errAgain, err)
	case reply.StatusCode() == http.StatusTooManyRequests || reply.StatusCode() >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", errAgain, reply.Body())
	case !reply.IsSuccess():
		return fmt.Errorf("refused: %s", reply.Body())
	default:
		return nil
	}
}

// retry repeats try for as long as it returns errAgain.
func retry(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !errors.Is(err, errAgain) {
			return err
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
