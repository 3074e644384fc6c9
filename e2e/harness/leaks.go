package harness

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"flashsale/internal/tools/stack"
)

// minSecretLength keeps the made-up codes of tests, such as "wrong", from counting.
const minSecretLength = 16

var (
	// confidential holds the strings that no log may show.
	confidential sync.Map
	jwtPattern   = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+`)
)

// KeepOutOfLogs fails the run if a service's or nginx's log shows one of these.
// A cluster's own secrets, shoppers' tokens and the claim codes in use are
// watched for without it.
func KeepOutOfLogs(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			confidential.Store(secret, true)
		}
	}
}

func watchClusterSecrets(info stack.Info) {
	KeepOutOfLogs(info.AdminToken, info.CheckoutToken, info.JWTSecret, strings.TrimPrefix(info.PaymentSecret, "whsec_"))
	for _, process := range info.Processes {
		_, password, _ := strings.Cut(process.Auth, ":")
		if parsed, err := url.Parse(process.URL); err == nil && parsed.User != nil {
			password, _ = parsed.User.Password()
		}
		KeepOutOfLogs(password)
	}
}

func watchClaimCode(request *http.Request) {
	_, code, _ := strings.Cut(request.URL.Path, "/claims/")
	KeepOutOfLogs(code)
}

// findLeaks returns the first secret in each log under a run's folder.
func findLeaks(dir string) error {
	var errs []error
	for _, process := range []string{"node", "coupon-sync", "order-service", stack.Nginx} {
		logs, _ := filepath.Glob(filepath.Join(dir, "*", "logs", process+"*"))
		for _, log := range logs {
			content, err := os.ReadFile(log)
			if secret := firstSecret(string(content)); secret != "" {
				err = fmt.Errorf("%s shows the secret %s", log, secret)
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func firstSecret(text string) string {
	for key := range confidential.Range {
		if secret, _ := key.(string); strings.Contains(text, secret) {
			return secret
		}
	}
	return jwtPattern.FindString(text)
}
