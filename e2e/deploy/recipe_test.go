package deploy

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

func TestServicesStartInAnyOrder(t *testing.T) {
	// In these three orders, each service comes both before and after each other one.
	for first := range roles {
		order := slices.Concat(roles[first:], roles[:first])
		t.Run(strings.Join(order, ","), func(t *testing.T) {
			s := newSite(t)
			all := services{}
			for _, role := range order {
				all[role] = s.service(t, role)
				all[role].Start(t)
				harness.WaitFor(t, role+" to run", func(ctx context.Context) error {
					return servers.ProbeHTTP(ctx, all[role].URL+"/healthz", http.StatusOK)
				})
			}
			all.waitReady(t)

			shop := s.open(t, harness.Activity(t, harness.Item("shoe", 49900, 1)))
			s.buy(t, shop.Items[0].ClaimURL, "alice")
			s.RequireCleanAudit(t, shop.ID)
			checks := edit(t, snippet(t, "deployment.md", "flashsale cluster"), "https://sale.example", s.URL)
			shell(t, s.work, checks, "FLASHSALE_ADMIN_TOKEN="+s.AdminToken, "SSL_CERT_FILE=sale.crt")
		})
	}
}

func TestConcurrentMigrationsAreSafe(t *testing.T) {
	s := newSite(t)
	var all []*harness.Service
	for _, role := range []string{sale.RoleCouponSync, sale.RoleOrderService} {
		all = append(all, s.service(t, role))
		for range 2 {
			all = append(all, s.serviceAt(t, role, servers.Addr(stack.FreePort())))
		}
	}
	all = append(all, s.service(t, sale.RoleNode))
	for _, service := range all {
		service.Start(t)
	}
	for _, service := range all {
		service.WaitReady(t)
		assert.NotContains(t, readFile(t, service.Log), `"level":"ERROR"`)
	}

	var applied, distinct int
	row := s.SQL(t).QueryRowContext(t.Context(), "SELECT COUNT(*), COUNT(DISTINCT version_id) FROM "+versionTable)
	require.NoError(t, row.Scan(&applied, &distinct))
	require.Equal(t, distinct, applied, "a migration ran twice")
	shop := s.open(t, harness.Activity(t, harness.Item("shoe", 49900, 1)))
	s.buy(t, shop.Items[0].ClaimURL, "alice")
	s.RequireCleanAudit(t, shop.ID)
}

func TestLoginCookieIsSecureOverHTTPS(t *testing.T) {
	s := newSite(t)
	all := s.start(t)
	const password = "correct horse battery staple"
	harness.KeepOutOfLogs(password)
	logIn := func(url string) *http.Cookie {
		reply := s.Do(t, harness.Request{Method: http.MethodPost, Path: url, Body: map[string]string{"username": "alice", "password": password}})
		cookie, err := http.ParseSetCookie(reply.Require(t, http.StatusOK).Header.Get("Set-Cookie"))
		require.NoError(t, err)
		return cookie
	}
	cookie := logIn("/api/v1/accounts")
	require.True(t, cookie.Secure)
	require.True(t, cookie.HttpOnly)
	require.False(t, logIn(all[sale.RoleOrderService].URL+"/api/v1/login").Secure, "a browser would drop it over plain HTTP")

	shop := s.open(t, harness.Activity(t, harness.Coupon("c10", 1)))
	s.Do(t, harness.Request{Method: http.MethodPost, Path: shop.Items[0].ClaimURL, Header: http.Header{
		"Cookie": {cookie.Name + "=" + cookie.Value}, "Origin": {s.URL},
	}}).Require(t, http.StatusAccepted)
}

func TestMissingOrWeakSecretsStopAService(t *testing.T) {
	s := newSite(t)
	const weak = "hunter2"
	for _, c := range []struct{ role, flag, value string }{
		{sale.RoleNode, "--jwt-secret", ""},
		{sale.RoleNode, "--jwt-secret", weak},
		{sale.RoleCouponSync, "--admin-token", ""},
		{sale.RoleCouponSync, "--admin-token", weak},
		{sale.RoleOrderService, "--admin-token", ""},
		{sale.RoleOrderService, "--admin-token", weak},
		{sale.RoleOrderService, "--jwt-secret", ""},
		{sale.RoleOrderService, "--jwt-secret", weak},
		{sale.RoleOrderService, "--payment-secret", weak},
		{sale.RoleOrderService, "--checkout-token", weak},
		{sale.RoleOrderService, "--webhook-secret", ""},
		{sale.RoleOrderService, "--webhook-secret", weak},
	} {
		t.Run(c.role+" "+c.flag+"="+c.value, func(t *testing.T) {
			args := []string{c.role, "--listen", s.addrs[c.role], c.flag + "=" + c.value}
			if c.flag == "--webhook-secret" {
				args = append(args, "--webhook-url", s.URL)
			}
			result := harness.Run(t, harness.Command{Args: args, Env: s.env})
			assert.NotZero(t, result.ExitCode)
			assert.Contains(t, result.Stderr, c.flag)
			assert.NotContains(t, result.Stderr, weak)
			assert.Equal(t, 1, strings.Count(result.Stderr, "\n"), "one line says why: %s", result.Stderr)
		})
	}
}
