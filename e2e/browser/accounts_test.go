package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/order-service/accounts"
)

const signUpPath, loginPath, logoutPath = "/api/v1/accounts", "/api/v1/login", "/api/v1/logout"

func credentials(path, username, password string) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: path, Header: http.Header{}, Body: map[string]string{"username": username, "password": password}}
}

func signUp(t *testing.T, c *harness.Cluster, username string) accounts.Login {
	t.Helper()
	return harness.Decode[accounts.Login](t, c.Do(t, credentials(signUpPath, username, password)).Require(t, http.StatusOK))
}

func cookieOf(t *testing.T, reply *harness.Reply) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(reply.Require(t, http.StatusOK).Header.Get("Set-Cookie"))
	require.NoError(t, err)
	require.Equal(t, token.CookieName, cookie.Name)
	return cookie
}

func TestSignUpLoginAndLogout(t *testing.T) {
	c, name := harness.Shared(t), harness.NewID(t)
	harness.KeepOutOfLogs(password)
	assert.Equal(t, "local:"+name, signUp(t, c, name).ShopperID)
	c.Do(t, credentials(signUpPath, name, "another password")).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	wrong := c.Do(t, credentials(loginPath, name, "another password")).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	unknown := c.Do(t, credentials(loginPath, name+"x", password)).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	assert.Equal(t, wrong, unknown)

	reply := c.Do(t, credentials(loginPath, name, password))
	cookie := cookieOf(t, reply)
	assert.Equal(t, harness.Decode[accounts.Login](t, reply).Token, cookie.Value)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteStrictMode, cookie.SameSite)
	assert.False(t, cookie.Secure, "over plain HTTP a browser would drop it")
	assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))

	overTLS := credentials(c.At(t, "order-service")+loginPath, name, password)
	overTLS.Header.Set("X-Forwarded-Proto", "https")
	assert.True(t, cookieOf(t, c.Do(t, overTLS)).Secure)

	cleared := cookieOf(t, c.Do(t, harness.Request{Method: http.MethodPost, Path: logoutPath}))
	assert.Empty(t, cleared.Value)
	assert.Equal(t, 1970, cleared.Expires.Year())

	var stored string
	require.NoError(t, c.SQL(t).QueryRow("SELECT password_hash FROM accounts WHERE username = ?", name).Scan(&stored))
	assert.True(t, strings.HasPrefix(stored, "$argon2id$"), stored)
}

func TestUsernamesAndPasswordsAreChecked(t *testing.T) {
	c := harness.Shared(t)
	for _, bad := range []struct{ field, username, password string }{
		{"username", "", password},
		{"username", "ab", password},
		{"username", strings.Repeat("a", 65), password},
		{"username", "ann ", password},
		{"username", "ann\x00", password},
		{"username", "ann\u202e", password},
		{"password", "ann", ""},
		{"password", "ann", "1234567"},
		{"password", "ann", strings.Repeat("p", 257)},
	} {
		problem := c.Do(t, credentials(signUpPath, bad.username, bad.password)).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
		assert.Contains(t, problem.Detail, bad.field, "%q", bad)
	}

	id := harness.NewID(t)
	longest := strings.Repeat("🛒", 54) + id[len(id)-10:]
	login := signUp(t, c, longest)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	won := c.Do(t, harness.Request{Method: http.MethodPost, Path: shop.Items[0].ClaimURL, Token: login.Token}).Require(t, http.StatusAccepted)
	assert.Equal(t, login.ShopperID, c.Stored(t, won.OrderID()).ShopperID)

	signUp(t, c, id+"\u00e9")
	c.Do(t, credentials(loginPath, id+"e\u0301", password)).Require(t, http.StatusOK)
}

func TestWrongPasswordsThrottleOnlyTheirUsername(t *testing.T) {
	c, victim, neighbor := harness.Shared(t), harness.NewID(t), harness.NewID(t)
	signUp(t, c, victim)
	signUp(t, c, neighbor)
	for range 5 {
		c.Do(t, credentials(loginPath, victim, "a wrong password")).Require(t, http.StatusUnauthorized)
	}
	throttled := c.Do(t, credentials(loginPath, victim, password))
	throttled.RequireProblem(t, http.StatusTooManyRequests, sale.CodeRateLimited)
	assert.NotEmpty(t, throttled.Header.Get("Retry-After"))
	c.Do(t, credentials(loginPath, neighbor, password)).Require(t, http.StatusOK)
}

func TestOtherSitesCannotUseOrSetTheCookie(t *testing.T) {
	c, name := harness.Shared(t), harness.NewID(t)
	login := signUp(t, c, name)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	claimWith := func(header, value string) *harness.Reply {
		return c.Do(t, harness.Request{Method: http.MethodPost, Path: shop.Items[0].ClaimURL, Header: http.Header{
			"Cookie": {token.CookieName + "=" + login.Token}, header: {value},
		}})
	}
	for _, foreign := range [][2]string{{"Origin", "https://other.example"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}} {
		claimWith(foreign[0], foreign[1]).Require(t, http.StatusUnauthorized)
		for _, path := range []string{signUpPath, loginPath, logoutPath} {
			request := credentials(path, name, password)
			request.Header.Set(foreign[0], foreign[1])
			c.Do(t, request).RequireProblem(t, http.StatusForbidden, sale.CodeForbidden)
		}
	}
	claimWith("Origin", c.URL).Require(t, http.StatusAccepted)

	fromStorefront := credentials(loginPath, name, password)
	fromStorefront.Header.Set("Origin", storefrontOrigin)
	reply := c.Do(t, fromStorefront)
	assert.NotEmpty(t, harness.Decode[accounts.Login](t, reply).Token)
	assert.Empty(t, reply.Header.Get("Set-Cookie"))
}
