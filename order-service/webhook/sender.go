package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-resty/resty/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"flashsale/internal/core/sale"
)

const (
	sendTimeout = 10 * time.Second
	// maxReplyBytes of a reply are read, only so that its connection can be used again.
	maxReplyBytes = 64 << 10
)

// Sender pushes events to one receiver.
type Sender struct {
	url    string
	signer *standardwebhooks.Webhook
	http   *resty.Client
}

// NewSender checks the address and the secret. It does not dial.
func NewSender(address, secret string) (*Sender, error) {
	if !sale.IsWebURL(address) {
		return nil, errors.New("the webhook URL must be an http or https URL")
	}
	signer, err := parseSecret(secret)
	if err != nil {
		return nil, err
	}
	// Following a redirect would turn the POST into a GET, whose 200 would pass for a delivery.
	stay := resty.RedirectPolicyFunc(func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse })
	client := resty.New().SetTimeout(sendTimeout).SetRedirectPolicy(stay).SetCookieJar(nil).
		SetDoNotParseResponse(true).SetHeader("User-Agent", "flashsale")
	return &Sender{url: address, signer: signer, http: client}, nil
}

// Send makes one signed try, which succeeds on a 2xx. The webhook-id is the
// event's id on every try, so that the receiver can drop repeats.
func (s *Sender) Send(ctx context.Context, event sale.Event) error {
	return post(ctx, s, strconv.FormatInt(event.ID, 10), event)
}

// SendBatch is Send for consecutive events. Its webhook-id names both ends: a
// later try may hold more events, and must then not be dropped as a repeat.
func (s *Sender) SendBatch(ctx context.Context, events []sale.Event) error {
	id := fmt.Sprintf("%d-%d", events[0].ID, events[len(events)-1].ID)
	return post(ctx, s, id, map[string][]sale.Event{"data": events})
}

func post[T sale.Event | map[string][]sale.Event](ctx context.Context, s *Sender, id string, content T) error {
	body, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("encode event %s: %w", id, err)
	}
	now := time.Now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return fmt.Errorf("sign event %s: %w", id, err)
	}
	reply, err := s.http.R().SetContext(ctx).SetBody(body).SetHeaders(map[string]string{
		"Content-Type":                          "application/json",
		standardwebhooks.HeaderWebhookID:        id,
		standardwebhooks.HeaderWebhookTimestamp: strconv.FormatInt(now.Unix(), 10),
		standardwebhooks.HeaderWebhookSignature: signature,
	}).Post(s.url)
	if err != nil {
		// The URL may hold a secret of the receiver's, and this error is logged.
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return fmt.Errorf("send event %s: %w", id, err)
	}
	_, _ = io.CopyN(io.Discard, reply.RawBody(), maxReplyBytes)
	_ = reply.RawBody().Close()
	if !reply.IsSuccess() {
		return fmt.Errorf("send event %s: the receiver answered %d", id, reply.StatusCode())
	}
	return nil
}
