// Package webhook signs the events that go to a shop and verifies the payment
// notices that come from it, both as Standard Webhooks says.
package webhook

import (
	"encoding/base64"
	"fmt"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// minKeyBytes is the shortest key that Standard Webhooks allows.
const minKeyBytes = 24

// parseSecret reads a whsec_ secret. Its error never shows the secret.
func parseSecret(secret string) (*standardwebhooks.Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf(
			"the secret must be whsec_ and the base64 of at least %d random bytes; make one with: echo whsec_$(openssl rand -base64 32)",
			minKeyBytes)
	}
	return standardwebhooks.NewWebhookRaw(key)
}
