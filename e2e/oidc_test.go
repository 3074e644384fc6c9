package e2e

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/supervisor"
)

// provider is a running oidc-provider, as its discovery document describes it.
type provider struct {
	Issuer    string `json:"issuer"`
	Keys      string `json:"jwks_uri"`
	Authorize string `json:"authorization_endpoint"`
	Token     string `json:"token_endpoint"`
}

func startProvider(t *testing.T) (p provider) {
	t.Helper()
	require.DirExists(t, "../web/node_modules/oidc-provider", "run scripts/install test")
	port := strconv.Itoa(stack.FreePort())
	cmd := exec.CommandContext(t.Context(), "node", "testdata/oidc-provider.mjs", port)
	cmd.Stderr, cmd.SysProcAttr = t.Output(), supervisor.ChildAttributes()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	harness.WaitFor(t, "the provider", func(context.Context) error {
		reply, err := http.Get("http://127.0.0.1:" + port + "/.well-known/openid-configuration")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		return json.NewDecoder(reply.Body).Decode(&p)
	})
	return p
}

// logIn takes a browser's way through the authorization code flow.
func (p provider) logIn(t *testing.T, shopper string) (accessToken, idToken string) {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar, Timeout: harness.Patience}
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	page, err := browser.Get(p.Authorize + "?" + url.Values{
		"client_id": {"storefront"}, "redirect_uri": {p.Issuer + "/back"}, "response_type": {"code"}, "scope": {"openid claim"},
		"code_challenge_method": {"S256"}, "code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])},
	}.Encode())
	require.NoError(t, err)
	require.NoError(t, page.Body.Close())
	for _, form := range []url.Values{{"prompt": {"login"}, "login": {shopper}, "password": {"any"}}, {"prompt": {"consent"}}} {
		page, err = browser.PostForm(page.Request.URL.String(), form)
		require.NoError(t, err)
		require.NoError(t, page.Body.Close())
	}
	reply, err := browser.PostForm(p.Token, url.Values{
		"grant_type": {"authorization_code"}, "client_id": {"storefront"}, "redirect_uri": {p.Issuer + "/back"},
		"code": {page.Request.URL.Query().Get("code")}, "code_verifier": {verifier},
	})
	require.NoError(t, err)
	defer reply.Body.Close()
	require.Equal(t, http.StatusOK, reply.StatusCode, "the login ended at %s", page.Request.URL)
	var tokens struct {
		Access string `json:"access_token"`
		ID     string `json:"id_token"`
	}
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&tokens))
	return tokens.Access, tokens.ID
}

func TestAShopperLogsInAtAnOpenIDProviderAndClaims(t *testing.T) {
	harness.Alone(t)
	login, c := startProvider(t), harness.Shared(t)
	flags := []string{"--jwt-secret=", "--jwt-issuer", login.Issuer, "--jwt-audience", "flashsale", "--jwks-url"}

	misled := c.NewService(t, sale.RoleNode, append(flags, login.Issuer+"/.well-known/openid-configuration")...)
	misled.Start(t)
	node := c.StartService(t, sale.RoleNode, append(flags, login.Keys)...)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 10)))
	harness.Await(t, c, node.URL+"/api/v1/activities/"+shop.ID, "", func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" })
	claim := func(bearer string) *harness.Reply {
		return c.Do(t, harness.Request{Method: http.MethodPost, Path: node.URL + shop.Items[0].ClaimURL, Token: bearer})
	}

	alice, aliceID := login.logIn(t, "alice")
	assert.Equal(t, "alice", c.Stored(t, claim(alice).Require(t, http.StatusAccepted).OrderID()).ShopperID)
	assert.Contains(t, claim(aliceID).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized).Detail, `aud is "storefront"`)

	c.Do(t, harness.Request{Method: http.MethodPost, Path: login.Issuer + "/rotate"}).Require(t, http.StatusOK)
	bob, _ := login.logIn(t, "bob")
	assert.Equal(t, "bob", c.Stored(t, claim(bob).Require(t, http.StatusAccepted).OrderID()).ShopperID)
	claim(alice).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)

	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		reply, err := c.Try(t.Context(), harness.Request{Method: http.MethodGet, Path: misled.URL + "/readyz"})
		require.NoError(collect, err)
		assert.Equal(collect, http.StatusServiceUnavailable, reply.Status)
		assert.Contains(collect, reply.Problem().Detail, "--jwks-url: the reply is a discovery document")
	}, harness.Patience, harness.Tick)
}
