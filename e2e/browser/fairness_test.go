package browser

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/node/captcha"
	"flashsale/order-service/accounts"
)

func captchaSale(t *testing.T, items ...sale.Item) sale.Definition {
	definition := harness.Activity(t, items...)
	definition.Challenge = sale.ChallengeCaptcha
	return definition
}

// solve does what a person does by looking at the picture.
func solve(t *testing.T, c *harness.Cluster, saleID, captchaID string) string {
	t.Helper()
	var secret string
	require.NoError(t, c.SQL(t).QueryRowContext(t.Context(), "SELECT secret FROM activities WHERE id = ?", saleID).Scan(&secret))
	return captcha.Answer(secret, captchaID)
}

// awaitCaptcha waits for a picture other than the spent one, and returns its id.
func (p *tab) awaitCaptcha(spent string) string {
	p.t.Helper()
	return await[string](p, call("findShown", `[data-captcha]:not([data-captcha="`+spent+`"])`, "")+".dataset.captcha")
}

func (p *tab) answerCaptcha(answer string) {
	p.t.Helper()
	p.fill("answer", answer)
	p.click("[type=submit]", "Claim now")
}

func TestAWrongCaptchaBringsANewOne(t *testing.T) {
	c := harness.Shared(t)
	shop := c.Open(t, captchaSale(t, harness.Coupon("c", 1)))
	p := visitSale(t, c, c.URL, shop.ID)
	p.expectStatus(http.StatusForbidden)
	p.claim("c")
	first := p.awaitCaptcha("")
	p.answerCaptcha(solve(t, c, shop.ID, first) + "0")
	p.see("dialog", "That answer was wrong")
	second := p.awaitCaptcha(first)
	p.checkAccessibility()
	p.answerCaptcha(solve(t, c, shop.ID, second))
	p.see("dialog", "It’s yours!")
}

func TestAnOpenCaptchaIsRenewedWithAWordAndKeepsThePriceThatWasSeen(t *testing.T) {
	c := harness.Shared(t)
	definition := captchaSale(t, harness.Item("shoe", 1000, 1))
	c.Open(t, definition)
	p := visitSale(t, c, c.URL, definition.ID)
	p.expectStatus(http.StatusConflict)
	evaluate[bool](p, `((wait) => !!(globalThis.setTimeout = (then, ms) => (ms === 58000 ? (globalThis.ageCaptcha = then) : wait(then, ms))))(setTimeout)`)
	p.claim("shoe")
	first := p.awaitCaptcha("")
	await[bool](p, "!ageCaptcha()")
	p.see("dialog", "That picture was a minute old")
	second := p.awaitCaptcha(first)

	definition.Items[0].Price = 5000
	c.Put(t, definition)
	await[bool](p, `document.querySelector(".item .price").textContent.match(/50/).length > 0`)
	p.see("dialog .total", "CN¥10.00")
	p.answerCaptcha(solve(t, c, definition.ID, second))
	p.see("dialog", "The price has just changed.")
	assert.Empty(t, c.Orders(t, definition.ID))
}

func TestARightCaptchaRefusedForAnotherReasonIsReplaced(t *testing.T) {
	c := harness.Shared(t)
	definition := captchaSale(t, harness.Item("shoe", 500, 1))
	c.Open(t, definition)
	baseURL, meanwhile := beforeFirstClaim(t, c)
	p := visitSale(t, c, baseURL, definition.ID)
	p.expectStatus(http.StatusConflict)
	p.claim("shoe")
	first := p.awaitCaptcha("")
	p.answerCaptcha(solve(t, c, definition.ID, first))
	meanwhile(func() {
		definition.Items[0].Price = 700
		c.Put(t, definition)
		c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.Items[0].Price == 700 })
	})
	p.see("dialog", "The price has just changed.")
	p.see(".total", "CN¥7.00")
	p.answerCaptcha(solve(t, c, definition.ID, p.awaitCaptcha(first)))
	p.see("button", "Pay CN¥7.00")
}

func TestACaptchaIsGoodOnceOnAnyNodeForOneShopper(t *testing.T) {
	c := harness.Shared(t)
	shop, nodes := c.Open(t, captchaSale(t, harness.Coupon("a", 9), harness.Coupon("b", 9))), c.Nodes(t)
	issue := func(shopper string) (id, answer string) {
		reply := c.As(t, shopper, http.MethodPost, nodes[0]+"/api/v1/activities/"+shop.ID+"/captchas", nil)
		id = harness.Decode[struct{ ID string }](t, reply).ID
		return id, solve(t, c, shop.ID, id)
	}
	claim := func(shopper string, node, item int, id, answer string) *harness.Reply {
		return c.As(t, shopper, http.MethodPost, nodes[node]+shop.Items[item].ClaimURL, map[string]string{"captcha_id": id, "captcha_answer": answer})
	}

	id, answer := issue("ann")
	claim("bob", 1, 0, id, answer).RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
	claim("ann", 1, 0, id, answer).Require(t, http.StatusAccepted)
	claim("ann", 2, 1, id, answer).RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)

	id, answer = issue("bob")
	claim("bob", 1, 0, id, answer+"0").RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
	claim("bob", 2, 0, id, answer).RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
	c.Claim(t, shop.Items[0].ClaimURL, "cy").RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
}

func TestAdminsAreWarnedBeforeTheySwitchTheCaptchaOn(t *testing.T) {
	p := openConsole(t, harness.Shared(t))
	p.goTo("#/new")
	p.click("summary", "bots")
	assert.Equal(t, "none", p.valueOf("challenge"))
	assert.NotContains(t, p.see("main", ""), "screen reader")
	p.fill("challenge", "captcha")
	p.see(".notice", "screen reader cannot pass it")

	p.goTo("#/import")
	p.see("h1", "Import")
	p.upload(sheet(harness.NewID(t), "challenge", "captcha"))
	p.see(".notice", "screen reader cannot pass it")

	manual, err := os.ReadFile("../../docs/pages.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), "screen reader cannot pass")
}

func TestShoppersBehindOneAddressAreLimitedOneByOne(t *testing.T) {
	const shoppers, hastyClaims = 200, 20
	c := harness.Shared(t)
	shop, name := c.Open(t, harness.Activity(t, harness.Coupon("c", 1000))), harness.NewID(t)
	hasty := signUp(t, c, name)
	db := c.SQL(t)
	var logins, claims []harness.Request
	for n := range shoppers {
		// Copies of one account save half of the test's hashing.
		username := name + strconv.Itoa(n)
		_, err := db.Exec(`INSERT INTO accounts (username, shopper_id, password_hash, created_at)
			SELECT ?, ?, password_hash, created_at FROM accounts WHERE username = ?`, username, "local:"+username, name)
		require.NoError(t, err)
		logins = append(logins, credentials(loginPath, username, password))
	}
	claim := func(bearer string) {
		claims = append(claims, harness.Request{Method: http.MethodPost, Path: shop.Items[0].ClaimURL, Token: bearer})
	}
	for range hastyClaims {
		claim(hasty.Token)
	}
	for n, reply := range c.AtOnce(t, logins...) {
		if reply.Status == http.StatusServiceUnavailable { // On a slow machine, the wait for hashing runs out.
			reply = c.Do(t, logins[n])
		}
		claim(harness.Decode[accounts.Login](t, reply).Token)
	}

	replies := c.AtOnce(t, claims...)
	for _, reply := range replies[hastyClaims:] {
		reply.Require(t, http.StatusAccepted)
	}
	statuses := map[int]int{}
	for _, reply := range replies[:hastyClaims] {
		statuses[reply.Status]++
	}
	assert.Equal(t, 1, statuses[http.StatusAccepted], statuses)
	assert.GreaterOrEqual(t, statuses[http.StatusConflict], 4, "a burst of five passes: %v", statuses)
	assert.Positive(t, statuses[http.StatusTooManyRequests], statuses)
}

const cachingProxyConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off; proxy_cache_path cache keys_zone=replies:1m;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server {
		listen unix:%s;
		location / { proxy_pass %s; proxy_cache replies; add_header X-Cache $upstream_cache_status; }
	}
}`

// startCachingProxy runs nginx as a cache before the cluster, and returns a client that goes through it.
func startCachingProxy(t *testing.T, c *harness.Cluster) *http.Client {
	t.Helper()
	dir, err := os.MkdirTemp("", "cache") // t.TempDir is too long for a socket.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, cachingProxyConfig, socket, c.URL), 0o600))
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx"
	}
	nginx := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	harness.WaitFor(t, "the caching proxy", func(context.Context) error {
		_, err := os.Stat(socket)
		return err
	})
	return &http.Client{Timeout: harness.Patience, Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) },
	}}
}

func TestACachingProxyNeverHidesNorLeaksTheClaimURL(t *testing.T) {
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 1))
	definition.StartsAt = time.Now().Add(time.Minute)
	c.Open(t, definition)
	proxy := startCachingProxy(t, c)
	ask := func() *harness.Reply {
		c.HTTP = proxy
		defer func() { c.HTTP = nil }()
		return c.Get(t, "/api/v1/activities/"+definition.ID)
	}
	harness.WaitFor(t, "a cached reply", func(context.Context) error {
		if status := ask().Header.Get("X-Cache"); status != "HIT" {
			return fmt.Errorf("the cache says %s", status)
		}
		return nil
	})

	start := time.Now().Add(4 * time.Second).Truncate(time.Millisecond)
	definition.StartsAt = start
	c.Put(t, definition)
	c.AwaitNodes(t, definition.ID, func(a sale.ShopActivity) bool { return a.StartsAt.Equal(start) })
	// Nodes follow Redis's clock, which they know only to within a round trip.
	const clockError = 250 * time.Millisecond
	for asked := range time.Tick(100 * time.Millisecond) {
		listed := harness.Decode[sale.ShopActivity](t, ask())
		if time.Until(start) > clockError {
			require.Empty(t, listed.Items[0].ClaimURL, "before the start")
		} else if asked.Sub(start) > clockError {
			require.NotEmpty(t, listed.Items[0].ClaimURL, "%v after the start", asked.Sub(start))
			break
		}
	}
}
