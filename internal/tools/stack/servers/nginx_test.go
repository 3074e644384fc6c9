package servers_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

const claimPath = "/api/v1/activities/a/items/i/claims/SECRETCODE"

type front struct {
	*stacktest.Group
	addr string
}

// startNginx runs the real nginx before backends that the test plays. A role
// left out gets one that answers with its name.
func startNginx(t *testing.T, nginx servers.Nginx) front {
	t.Helper()
	nginx.Name, nginx.Port = "nginx", stack.FreePort()
	for role, addrs := range map[string]*[]string{"node": &nginx.Nodes, "coupon-sync": &nginx.CouponSyncs, "order-service": &nginx.OrderServices} {
		if *addrs == nil {
			*addrs = []string{backend(t, named(role))}
		}
	}
	f := front{Group: stacktest.NewGroup(t), addr: servers.Addr(nginx.Port)}
	f.Start(t, nginx)
	return f
}

func backend(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func named(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, name)
	}
}

func deadAddr() string { return servers.Addr(stack.FreePort()) }

type reply struct {
	status int
	header http.Header
	body   string
}

func read(t *testing.T, response *http.Response) reply {
	t.Helper()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func (f front) send(t *testing.T, method, path string, bodyBytes int) reply {
	t.Helper()
	request, err := http.NewRequest(method, "http://"+f.addr+path, strings.NewReader(strings.Repeat("x", bodyBytes)))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return read(t, response)
}

func (f front) sendRaw(t *testing.T, request string) reply {
	t.Helper()
	conn, err := net.Dial("tcp", f.addr)
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, request+"\r\n\r\n")
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return read(t, response)
}

// assertProblem compares nginx's document with the one that a service would make.
func assertProblem(t *testing.T, code sale.Code, r reply) {
	t.Helper()
	var problem httpapi.Problem
	require.NoError(t, json.Unmarshal([]byte(r.body), &problem), r.body)
	assert.Equal(t, httpapi.NewProblem(code, problem.Detail), problem)
	assert.Equal(t, problem.Status, r.status)
	assert.Equal(t, "application/problem+json", r.header.Get("Content-Type"))
	assert.Equal(t, []string{"no-store"}, r.header.Values("Cache-Control"))
	assert.Equal(t, code == sale.CodeUnavailable || code == sale.CodeRateLimited, r.header.Get("Retry-After") != "")
}

func TestNginxRoutesAndLimitsBodies(t *testing.T) {
	f := startNginx(t, servers.Nginx{})
	for _, route := range []struct {
		path, service string
		limit         int
	}{
		{"/", "node", httpapi.ShopperBodyLimit},
		{"/console/", "node", httpapi.ShopperBodyLimit},
		{"/openapi.json", "node", httpapi.ShopperBodyLimit},
		{"/api/v1/activities", "node", httpapi.ShopperBodyLimit},
		{claimPath, "node", httpapi.ShopperBodyLimit},
		{"/api/v1/orders/1/cancel", "order-service", httpapi.ShopperBodyLimit},
		{"/api/v1/draws/a/entries", "order-service", httpapi.ShopperBodyLimit},
		{"/api/v1/payments", "order-service", httpapi.AdminBodyLimit},
		{"/admin/v1/orders/export", "order-service", httpapi.AdminBodyLimit},
		{"/admin/v1/coupons/redeem", "order-service", httpapi.AdminBodyLimit},
		{"/admin/v1/cluster", "coupon-sync", httpapi.AdminBodyLimit},
		{"/admin/v1/activities/important", "coupon-sync", httpapi.AdminBodyLimit},
		{"/admin/v1/activities/import?dry_run=true", "coupon-sync", httpapi.ImportBodyLimit},
	} {
		t.Run(route.path, func(t *testing.T) {
			assert.Equal(t, route.service, f.send(t, http.MethodPost, route.path, route.limit).body)
			assertProblem(t, sale.CodeTooLarge, f.send(t, http.MethodPost, route.path, route.limit+1))
		})
	}
}

func TestNginxErrorsAreProblemDocuments(t *testing.T) {
	f := startNginx(t, servers.Nginx{Nodes: []string{deadAddr(), deadAddr()}})
	for request, code := range map[string]sale.Code{
		"GET /metrics":                        sale.CodeNotFound,
		"GET //metrics/":                      sale.CodeNotFound,
		"GET /api/../%6detrics":               sale.CodeNotFound,
		"GET /.problem/invalid":               sale.CodeNotFound,
		"GET /.problem/other":                 sale.CodeNotFound,
		"GET /%zz":                            sale.CodeInvalid,
		"TRACE /":                             sale.CodeMethodNotAllowed,
		"GET /" + strings.Repeat("x", 20_000): sale.CodeTooLarge,
		"GET /assets/shop.js":                 sale.CodeUnavailable,
		"POST " + claimPath:                   sale.CodeUnavailable,
	} {
		t.Run(request[:min(len(request), 30)], func(t *testing.T) {
			assertProblem(t, code, f.sendRaw(t, request+" HTTP/1.1\r\nHost: shop"))
		})
	}
	assertProblem(t, sale.CodeTooLarge, f.sendRaw(t, "GET / HTTP/1.1\r\nHost: shop\r\nCookie: "+strings.Repeat("x", 20_000)))
	assertProblem(t, sale.CodeTooLarge, f.send(t, http.MethodPost, claimPath, httpapi.ShopperBodyLimit+1))

	log, err := os.ReadFile(f.Folder.Log("nginx"))
	require.NoError(t, err)
	assert.Contains(t, string(log), "/assets/shop.js")
	assert.NotContains(t, string(log), "SECRETCODE")
}

func TestNginxOverwritesForwardingHeaders(t *testing.T) {
	f := startNginx(t, servers.Nginx{Nodes: []string{backend(t, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Host", r.Host)
		_ = json.NewEncoder(w).Encode(r.Header)
	})}})
	request := "POST " + claimPath + " HTTP/1.1\r\nHost: shop:8080"
	for _, name := range []string{"X-Real-IP", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Forwarded-Ssl", "Forwarded"} {
		request += "\r\n" + name + ": from the client"
	}
	assert.JSONEq(t, `{"Host": ["shop:8080"], "X-Forwarded-Proto": ["http"]}`, f.sendRaw(t, request).body)
}

func TestNginxPassesOverDeadNodes(t *testing.T) {
	dying := backend(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	f := startNginx(t, servers.Nginx{Nodes: []string{deadAddr(), dying, backend(t, named("alive"))}})
	for range 20 {
		require.Equal(t, "alive", f.send(t, http.MethodGet, "/api/v1/activities", 0).body)
	}
	f = startNginx(t, servers.Nginx{Nodes: []string{deadAddr(), backend(t, named("alive"))}})
	for range 20 {
		require.Equal(t, "alive", f.send(t, http.MethodPost, claimPath, 2).body)
	}
}

// The claim may have won, and the next node's refusal would say that it had not.
func TestNginxDoesNotRepeatAClaimWhoseNodeDied(t *testing.T) {
	var asked atomic.Int64
	dying := func(http.ResponseWriter, *http.Request) {
		asked.Add(1)
		panic(http.ErrAbortHandler)
	}
	f := startNginx(t, servers.Nginx{Nodes: []string{backend(t, dying), backend(t, dying)}})
	assertProblem(t, sale.CodeUnavailable, f.send(t, http.MethodPost, claimPath, 0))
	assert.EqualValues(t, 1, asked.Load())
}

func TestNginxTriesNodesThatAllFailedAMomentAgo(t *testing.T) {
	var back atomic.Bool
	restarting := func(w http.ResponseWriter, r *http.Request) {
		if !back.Load() {
			panic(http.ErrAbortHandler)
		}
		named("back")(w, r)
	}
	f := startNginx(t, servers.Nginx{Nodes: []string{backend(t, restarting), backend(t, restarting)}})
	for range 10 {
		assertProblem(t, sale.CodeUnavailable, f.send(t, http.MethodPost, claimPath, 0))
	}
	back.Store(true)
	assert.Equal(t, "back", f.send(t, http.MethodPost, claimPath, 0).body)
}

func TestNginxBalancesOnKeptConnectionsAndDoesNotRepeatA503(t *testing.T) {
	callers := make(chan string, 1000)
	shedding := func(w http.ResponseWriter, r *http.Request) {
		callers <- r.Context().Value(http.LocalAddrContextKey).(net.Addr).String() + " " + r.RemoteAddr
		http.Error(w, "shed", http.StatusServiceUnavailable)
	}
	f := startNginx(t, servers.Nginx{Nodes: []string{backend(t, shedding), backend(t, shedding)}})
	for range 20 {
		require.Equal(t, "shed\n", f.send(t, http.MethodPost, claimPath, 0).body)
	}
	require.Len(t, callers, 20)
	requestsByConnection := map[string]int{}
	for range 20 {
		requestsByConnection[<-callers]++
	}
	assert.Len(t, requestsByConnection, 2)
}

func TestNginxPassesOverAnOrderServiceThatIsUnavailable(t *testing.T) {
	cutOff := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "cut off", http.StatusServiceUnavailable) }
	f := startNginx(t, servers.Nginx{OrderServices: []string{backend(t, cutOff), backend(t, named("standby"))}})
	for _, path := range []string{"/api/v1/orders", "/api/v1/payments", "/admin/v1/orders", "/admin/v1/audit"} {
		assert.Equal(t, "standby", f.send(t, http.MethodPost, path, 0).body, path)
	}
	alone := startNginx(t, servers.Nginx{OrderServices: []string{backend(t, cutOff)}})
	for range 3 {
		assert.Equal(t, "cut off\n", alone.send(t, http.MethodGet, "/api/v1/orders", 0).body, "the service's own reason must get through")
	}
}

func TestNginxStreamsAnExportAndItsAbort(t *testing.T) {
	firstRowRead := make(chan struct{})
	f := startNginx(t, servers.Nginx{OrderServices: []string{backend(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "row\n")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-firstRowRead:
		case <-r.Context().Done():
		}
		panic(http.ErrAbortHandler)
	})}})
	response, err := http.Get("http://" + f.addr + "/admin/v1/orders/export")
	require.NoError(t, err)
	defer response.Body.Close()
	body := bufio.NewReader(response.Body)
	row, err := body.ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "row\n", row)
	close(firstRowRead)
	_, err = io.ReadAll(body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestNginxLimitsAnAddressOnlyWhenAsked(t *testing.T) {
	const requests = 200
	unlimited := startNginx(t, servers.Nginx{})
	for range requests {
		require.Equal(t, http.StatusOK, unlimited.send(t, http.MethodPost, claimPath, 0).status)
	}

	limited := startNginx(t, servers.Nginx{AddressRate: 2})
	last := limited.send(t, http.MethodPost, claimPath, 0)
	require.Equal(t, http.StatusOK, last.status)
	for n := 0; n < requests && last.status == http.StatusOK; n++ {
		last = limited.send(t, http.MethodPost, claimPath, 0)
	}
	assertProblem(t, sale.CodeRateLimited, last)
	for _, path := range []string{"/", "/api/v1/payments", "/admin/v1/orders"} {
		for range 10 {
			require.Equal(t, http.StatusOK, limited.send(t, http.MethodPost, path, 0).status, path)
		}
	}
}

func TestNginxLimitsTheSignUpsOfAnAddress(t *testing.T) {
	f := startNginx(t, servers.Nginx{})
	// The service takes both spellings, so they share the limit.
	spellings, passed := []string{"/api/v1/accounts", "/api/v1/accounts//?again"}, 0
	last := f.send(t, http.MethodPost, spellings[0], 0)
	for ; passed < 150 && last.status == http.StatusOK; passed++ {
		last = f.send(t, http.MethodPost, spellings[passed%2], 0)
	}
	assertProblem(t, sale.CodeRateLimited, last)
	assert.Greater(t, passed, 100)
	assert.Equal(t, http.StatusOK, f.send(t, http.MethodOptions, spellings[0], 0).status)
	assert.Equal(t, http.StatusOK, f.send(t, http.MethodPost, "/api/v1/login", 0).status)
}
