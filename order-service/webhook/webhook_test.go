package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/order-service/webhook"
)

const key = "twenty-four bytes of key"

var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))

// signature follows the specification, not the library under the package.
func signature(key, id, timestamp, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(id + "." + timestamp + "." + body))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func senderTo(t *testing.T, receiver http.HandlerFunc) *webhook.Sender {
	t.Helper()
	server := httptest.NewServer(receiver)
	t.Cleanup(server.Close)
	sender, err := webhook.NewSender(server.URL+"/events", secret)
	require.NoError(t, err)
	return sender
}

func TestEveryTryIsSignedUnderTheEventsID(t *testing.T) {
	ids := make(chan string, 2)
	sender := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.JSONEq(t, `{"id":"7","type":"order.unpaid","at":"2027-01-10T02:00:00Z","order":null}`, string(body))
		id := r.Header.Get("Webhook-Id")
		assert.Equal(t, signature(key, id, r.Header.Get("Webhook-Timestamp"), string(body)), r.Header.Get("Webhook-Signature"))
		ids <- id
		w.WriteHeader(http.StatusNoContent)
	})
	event := sale.Event{ID: 7, Type: "order.unpaid", At: time.Date(2027, 1, 10, 2, 0, 0, 0, time.UTC)}
	for range 2 {
		require.NoError(t, sender.Send(t.Context(), event))
		assert.Equal(t, "7", <-ids)
	}
}

func TestOnlyA2xxIsADelivery(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect, http.StatusGone, http.StatusBadGateway} {
		sender := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/events" {
				http.Redirect(w, r, "/login", status)
			}
		})
		assert.ErrorContains(t, sender.Send(t.Context(), sale.Event{ID: 1}), strconv.Itoa(status))
	}
}

func TestAnEndlessReplyIsNotReadToItsEnd(t *testing.T) {
	written := make(chan int, 1)
	sender := senderTo(t, func(w http.ResponseWriter, _ *http.Request) {
		total, chunk := 0, make([]byte, 1<<16)
		for total < 1<<28 {
			if _, err := w.Write(chunk); err != nil {
				break
			}
			total += len(chunk)
		}
		written <- total
	})
	require.NoError(t, sender.Send(t.Context(), sale.Event{ID: 1}))
	assert.Less(t, <-written, 1<<28)
}

func TestErrorsHideTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	sender, err := webhook.NewSender(server.URL+"/events?key=hunter2", secret)
	require.NoError(t, err)
	err = sender.Send(t.Context(), sale.Event{ID: 1})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, weak := range []string{"", "whsec_", "whsec_c2hvcnQ=", "whsec_not base64, though long enough to pass for a key"} {
		_, err := webhook.NewVerifier(weak)
		require.ErrorContains(t, err, "24 random bytes", weak)
		_, err = webhook.NewSender("https://shop.example/events", weak)
		require.ErrorContains(t, err, "24 random bytes", weak)
	}
	for _, address := range []string{"", "shop.example/events", "ftp://shop.example"} {
		_, err := webhook.NewSender(address, secret)
		require.ErrorContains(t, err, "http or https", address)
	}
}

func TestVerify(t *testing.T) {
	verifier, err := webhook.NewVerifier(secret)
	require.NoError(t, err)

	const body = `{"amount":100}`
	at := func(offset time.Duration) string { return strconv.FormatInt(time.Now().Add(offset).Unix(), 10) }
	now, recent, old, early := at(0), at(-4*time.Minute), at(-6*time.Minute), at(6*time.Minute)
	for name, test := range map[string]struct {
		timestamp, signature string
		code                 sale.Code
	}{
		"right":            {now, signature(key, "n1", now, body), ""},
		"four minutes old": {recent, signature(key, "n1", recent, body), ""},
		"one of two keys":  {now, signature("older", "n1", now, body) + " " + signature(key, "n1", now, body), ""},
		"other key":        {now, signature("other", "n1", now, body), sale.CodeUnauthorized},
		"other body":       {now, signature(key, "n1", now, `{"amount":1}`), sale.CodeUnauthorized},
		"other id":         {now, signature(key, "n2", now, body), sale.CodeUnauthorized},
		"six minutes old":  {old, signature(key, "n1", old, body), sale.CodeUnauthorized},
		"six minutes on":   {early, signature(key, "n1", early, body), sale.CodeUnauthorized},
		"no number":        {"today", signature(key, "n1", "today", body), sale.CodeUnauthorized},
		"unsigned":         {now, "", sale.CodeUnauthorized},
	} {
		headers := http.Header{"Webhook-Id": {"n1"}, "Webhook-Timestamp": {test.timestamp}, "Webhook-Signature": {test.signature}}
		assert.Equal(t, test.code, sale.CodeOf(verifier.Verify(headers, []byte(body))), name)
	}
}
