// Package browser tests the shop and the console in headless Chromium, and the
// accounts and fairness rules behind them.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"flashsale/e2e/harness"
)

const storefrontOrigin = "https://storefront.example"

func TestMain(m *testing.M) {
	harness.Main(suite{m}, harness.Options{Flags: []string{"--demo", "--cors-origins", storefrontOrigin, "--retry-delays", "10ms"}})
}

// suite closes the browser after the last test.
type suite struct{ tests *testing.M }

func (s suite) Run() int {
	defer func() { closeBrowser() }()
	return s.tests.Run()
}

var closeBrowser = func() {}

var sharedBrowser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("FLASHSALE_CHROMIUM"), "chromium"))
	if err != nil {
		return nil, fmt.Errorf("install chromium, or name a browser in FLASHSALE_CHROMIUM: %w", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("accept-lang", "en-US"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup")) // They load for each window.
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	browser, stopBrowser := chromedp.NewContext(allocator)
	closeBrowser = func() {
		stopBrowser()
		stopAllocator()
	}
	return browser, chromedp.Do(browser)
})
