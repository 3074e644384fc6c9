// Package browser tests the shop and the console in headless Chromium, and the
// accounts and fairness rules behind them.
package browser

import (
	"testing"

	"flashsale/e2e/harness"
)

const storefrontOrigin = "https://storefront.example"

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Flags: []string{"--demo", "--cors-origins", storefrontOrigin, "--retry-delays", "10ms"}})
}
