package webhook

import (
	"errors"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"flashsale/internal/core/sale"
)

// Verifier checks the signatures of incoming notices.
type Verifier struct {
	key *standardwebhooks.Webhook
}

// NewVerifier refuses a malformed or weak secret.
func NewVerifier(secret string) (*Verifier, error) {
	key, err := parseSecret(secret)
	if err != nil {
		return nil, err
	}
	return &Verifier{key: key}, nil
}

// Verify accepts a body that was signed with the secret within five minutes of
// now. Its error is an unauthorized refusal.
func (v *Verifier) Verify(headers http.Header, body []byte) error {
	var detail string
	switch err := v.key.Verify(body, headers); {
	case err == nil:
		return nil
	case errors.Is(err, standardwebhooks.ErrRequiredHeaders):
		detail = "send the headers webhook-id, webhook-timestamp and webhook-signature"
	case errors.Is(err, standardwebhooks.ErrNoMatchingSignature):
		detail = "webhook-signature does not match the id, the timestamp and the body"
	default:
		detail = "webhook-timestamp must be in Unix seconds and within 5 minutes of now"
	}
	return &sale.Error{Code: sale.CodeUnauthorized, Detail: detail}
}
