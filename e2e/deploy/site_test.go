package deploy

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

var roles = []string{sale.RoleNode, sale.RoleCouponSync, sale.RoleOrderService}

// site is a deployment made by the manual, on servers that start out empty.
// Its requests go through its own nginx, over HTTPS.
type site struct {
	harness.Cluster
	// work is the operator's folder.
	work string
	// env is the content of flashsale.env.
	env []string
	// addrs has the address that nginx knows for each role.
	addrs map[string]string
}

// newSite starts nginx, but no service.
func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Cluster: *harness.Shared(t), work: t.TempDir(), addrs: map[string]string{}}
	for _, role := range roles {
		s.addrs[role] = servers.Addr(stack.FreePort())
	}
	s.emptyServers(t)
	s.writeSettings(t)
	s.startNginx(t)
	return s
}

func (s *site) writeSettings(t *testing.T) {
	t.Helper()
	shell(t, s.work, snippet(t, "deployment.md", "new-secrets > flashsale.env"))
	s.env = strings.Fields(readFile(t, s.work, "flashsale.env"))
	s.Secrets = stack.Secrets{
		AdminToken: s.setting("ADMIN_TOKEN"), JWTSecret: s.setting("JWT_SECRET"), PaymentSecret: s.setting("PAYMENT_SECRET"),
	}
	harness.KeepOutOfLogs(s.AdminToken, s.JWTSecret, s.PaymentSecret)

	keeper := s.Process(t, stack.ZooKeeper)
	actual := map[string]string{
		"FLASHSALE_REDIS_URL": s.Process(t, stack.Redis).URL, "FLASHSALE_AMQP_URL": s.Process(t, stack.RabbitMQ).URL,
		"FLASHSALE_ZOOKEEPER": keeper.Addr, "FLASHSALE_ZOOKEEPER_AUTH": keeper.Auth,
		"FLASHSALE_MYSQL_URL": s.Process(t, stack.MySQL).URL,
	}
	for line := range strings.Lines(snippet(t, "deployment.md", "FLASHSALE_REDIS_URL=")) {
		name, _, _ := strings.Cut(line, "=")
		require.Contains(t, actual, name)
		s.env = append(s.env, name+"="+actual[name])
	}
	s.env = append(s.env, "FLASHSALE_ACCOUNTS=true")
	s.useLedger(t, s.setting("MYSQL_URL"))
}

// useLedger gives that database to the services and to the operator's client.
func (s *site) useLedger(t *testing.T, rawURL string) {
	t.Helper()
	s.set("MYSQL_URL", rawURL)
	ledger, err := url.Parse(rawURL)
	require.NoError(t, err)
	password, _ := ledger.User.Password()
	login := fmt.Sprintf("[client]\nhost=%s\nport=%s\nuser=%s\npassword=%s\n", ledger.Hostname(), ledger.Port(), ledger.User.Username(), password)
	s.write(t, ".my.cnf", login)
}

func (s *site) setting(name string) string {
	for _, line := range s.env {
		if value, ok := strings.CutPrefix(line, "FLASHSALE_"+name+"="); ok {
			return value
		}
	}
	return ""
}

// set changes a setting, for the services that start from now on.
func (s *site) set(name, value string) {
	s.env[slices.Index(s.env, "FLASHSALE_"+name+"="+s.setting(name))] = "FLASHSALE_" + name + "=" + value
}

func (s *site) write(t *testing.T, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(s.work, name), []byte(content), 0o600))
}

func (s *site) emptyServers(t *testing.T) {
	t.Helper()
	conn, err := s.SQL(t).Conn(t.Context())
	require.NoError(t, err)
	for _, statement := range []string{"DROP DATABASE flashsale", "CREATE DATABASE flashsale"} {
		_, err := conn.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	require.NoError(t, conn.Close())
	require.NoError(t, s.Redis(t).FlushDB(t.Context()).Err())
	s.emptyQueue(t)
}

func (s *site) emptyQueue(t *testing.T) {
	t.Helper()
	_, err := s.AMQP(t).QueueDelete(queue.OrderQueue, false, false, false)
	require.NoError(t, err)
}

// service returns a process behind nginx that is not started.
func (s *site) service(t *testing.T, role string, env ...string) *harness.Service {
	t.Helper()
	return s.serviceAt(t, role, s.addrs[role], env...)
}

func (s *site) serviceAt(t *testing.T, role, addr string, env ...string) *harness.Service {
	t.Helper()
	process := stack.Process{Name: role + "-" + harness.NewID(t), Addr: addr}
	return s.NewBareService(t, role, process, slices.Concat(s.env, env))
}

// services are a site's processes, by role.
type services map[string]*harness.Service

// start starts one process of each role, and waits until all are ready.
func (s *site) start(t *testing.T, env ...string) services {
	t.Helper()
	all := services{}
	for _, role := range roles {
		all[role] = s.service(t, role, env...)
		all[role].Start(t)
	}
	all.waitReady(t)
	return all
}

func (all services) waitReady(t *testing.T) {
	t.Helper()
	for _, service := range all {
		service.WaitReady(t)
	}
}

func (all services) stop() {
	for _, role := range roles {
		all[role].Stop()
	}
}

// open puts an activity and waits until it is on sale.
func (s *site) open(t *testing.T, definition sale.Definition) sale.ShopActivity {
	t.Helper()
	s.Put(t, definition)
	return s.onSale(t, definition.ID)
}

func (s *site) onSale(t *testing.T, id string) sale.ShopActivity {
	t.Helper()
	return harness.Await(t, &s.Cluster, "/api/v1/activities/"+id, "", func(listed sale.ShopActivity) bool {
		return listed.Items[0].ClaimURL != ""
	})
}

// buy wins a unit and pays for it.
func (s *site) buy(t *testing.T, claimURL, shopper string) sale.Order {
	t.Helper()
	order := s.Stored(t, s.Win(t, claimURL, shopper))
	require.Equal(t, sale.OutcomeConfirmed, s.Pay(t, harness.Payment(order)).Outcome)
	return s.Stored(t, order.ID)
}
