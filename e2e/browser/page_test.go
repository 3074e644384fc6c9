package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
)

const (
	phoneWidth, deskWidth = 390, 1280
	screenHeight          = 800
	axePath               = "../../web/node_modules/axe-core/axe.min.js"
)

//go:embed testdata/probe.js
var probeScript string

// tab is a page with cookies and storage of its own. Its test fails on any console
// error, which includes exceptions, failed requests and breaches of the content policy.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	errors   []string
	expected []string
}

func newTab(t *testing.T, width int64) *tab {
	t.Helper()
	browser, err := sharedBrowser()
	require.NoError(t, err)
	p := &tab{t: t}
	var closeTab context.CancelFunc
	p.ctx, closeTab = chromedp.NewContext(browser, chromedp.WithNewBrowserContext(), chromedp.WithNewWindow(true), chromedp.WithListener(p.record))
	t.Cleanup(func() {
		assert.Empty(t, p.takeErrors(), "console errors")
		closeTab()
	})
	require.NoError(t, chromedp.Do(p.ctx))
	p.addScript(probeScript)
	p.resize(width)
	return p
}

func (p *tab) record(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.errors = append(p.errors, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" {
			arguments, _ := json.Marshal(e.Args)
			p.errors = append(p.errors, "console.error "+string(arguments))
		}
	case *log.EventEntryAdded:
		text := e.Entry.URL + " " + e.Entry.Text
		expected := e.Entry.Source == "network" && slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) })
		if e.Entry.Level == "error" && !expected {
			p.errors = append(p.errors, text)
		}
	}
}

func (p *tab) takeErrors() (errors []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	errors, p.errors = p.errors, nil
	return errors
}

// expectStatus allows replies that the test provokes: Chromium logs every 4xx and 5xx as an error.
func (p *tab) expectStatus(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = append(p.expected, fmt.Sprintf("status of %d", status))
}

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, harness.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(p.t, err)
	return result
}

func command[P, R any](p *tab, method cdp.Command[P, R], parameters P) R {
	p.t.Helper()
	return run(p, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, method, parameters)
	})
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// await evaluates an expression until it no longer throws.
func await[T any](p *tab, expression string) (result T) {
	p.t.Helper()
	harness.WaitFor(p.t, expression, func(context.Context) (err error) {
		ctx, cancel := context.WithTimeout(p.ctx, harness.Patience)
		defer cancel()
		result, err = chromedp.Run(ctx, chromedp.Evaluate[T](expression))
		return err
	})
	return result
}

func call(function string, arguments ...string) string {
	encoded, _ := json.Marshal(arguments)
	return fmt.Sprintf("%s(...%s)", function, encoded)
}

func (p *tab) addScript(source string) {
	p.t.Helper()
	command(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
}

func (p *tab) resize(width int64) {
	p.t.Helper()
	run(p, chromedp.EmulateViewport(width, screenHeight))
}

// open loads a URL that differs from the current one in more than its fragment.
func (p *tab) open(url string) {
	p.t.Helper()
	run(p, chromedp.Navigate(url))
}

// goTo moves within the page, as a link does.
func (p *tab) goTo(fragment string) {
	p.t.Helper()
	evaluate[chromedp.Void](p, call("location.assign", fragment))
}

func (p *tab) reload() {
	p.t.Helper()
	run(p, chromedp.Reload())
}

// see waits for an element that shows the text, and returns all its text.
func (p *tab) see(selector, text string) string {
	p.t.Helper()
	return await[string](p, call("findShown", selector, text)+".innerText")
}

// click waits until such an element can be clicked, and clicks it with the mouse.
func (p *tab) click(selector, text string) {
	p.t.Helper()
	p.tapRepeatedly(selector, text, 1)
}

// tapRepeatedly clicks where such an element is, whatever comes there meanwhile.
// The clicks carry their times, so a busy machine does not spread them out.
func (p *tab) tapRepeatedly(selector, text string, times int) {
	p.t.Helper()
	point := await[[]float64](p, call("pointOf", selector, text))
	at := time.Now()
	for range times {
		p.tapAt(point, at)
	}
}

func (p *tab) tapAt(point []float64, at time.Time) {
	p.t.Helper()
	run(p, chromedp.MouseClickXY(point[0], point[1], func(event *input.DispatchMouseEventParams) {
		event.Timestamp = input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6)
	}))
}

// fill sets form controls, given as name, value, name, value…
func (p *tab) fill(pairs ...string) {
	p.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		await[bool](p, call("setValue", pair...))
	}
}

func (p *tab) accessibilityFindings() []string {
	p.t.Helper()
	if !evaluate[bool](p, `"axe" in globalThis`) {
		source, err := os.ReadFile(axePath)
		require.NoError(p.t, err, "run `scripts/install test`")
		evaluate[chromedp.Void](p, string(source))
	}
	return evaluate[[]string](p, "seriousFindings()")
}

func (p *tab) checkAccessibility() {
	p.t.Helper()
	assert.Empty(p.t, p.accessibilityFindings())
}

func TestTheChecksCatchFaults(t *testing.T) {
	p := openShop(t, harness.Shared(t).URL, "")
	evaluate[chromedp.Void](p, `
		findShown("main", "").before(document.createElement("input"));
		document.head.append(Object.assign(document.createElement("style"), {textContent: "p {color: red}"}));
		console.error("a logged fault");
		setTimeout(() => { document.body.innerHTML = "<b>markup</b>" });`)
	assert.Contains(t, strings.Join(p.accessibilityFindings(), "\n"), "label:")
	var logged string
	require.Eventually(t, func() bool {
		logged += strings.Join(p.takeErrors(), "\n")
		return strings.Contains(logged, "TypeError")
	}, harness.Patience, harness.Tick)
	assert.Contains(t, logged, "TrustedHTML")
	assert.Contains(t, logged, "Content Security Policy")
	assert.Contains(t, logged, "a logged fault")
}

// holdReply keeps from the page the reply to its next request whose method and URL hold the text.
func (p *tab) holdReply(text string) {
	p.t.Helper()
	evaluate[bool](p, call(`((text) => {
		const send = fetch;
		globalThis.fetch = async (url, options) => {
			if (!(options.method + url).includes(text)) return send(url, options);
			globalThis.fetch = send;
			const reply = await send(url, options);
			const body = reply.status === 204 ? null : await reply.json();
			await new Promise((release, lose) => (globalThis.held = { release, lose }));
			return Object.assign(reply, { json: async () => body });
		};
		globalThis.held = undefined;
		return true;
	})`, text))
}

func (p *tab) releaseReply() { p.t.Helper(); await[bool](p, "!held.release()") }
func (p *tab) loseReply()    { p.t.Helper(); await[bool](p, "!held.lose()") }
