//go:build topology

package topology

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

const promiseWarning = "voids a promise"

func TestTLSAndPasswordsOnEveryServer(t *testing.T) {
	files, password := newPKI(t), rand.Text()
	group := stacktest.NewGroup(t)
	mapper := servers.PortMapper{Name: "epmd", Port: stack.FreePort()}
	group.Start(t, mapper)
	// The services are told only the TLS ports. The plain ones are for the test.
	// All but MySQL demand a client certificate, and MySQL checks one that it is shown.
	redisPort, rabbitPort, keeperPort := stack.FreePort(), stack.FreePort(), stack.FreePort()
	keeper := servers.ZooKeeper{Name: "zookeeper", Port: stack.FreePort(), Extra: []string{
		fmt.Sprint("secureClientPort=", keeperPort), "secureClientPortAddress=127.0.0.1",
		"serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
		"ssl.keyStore.location=" + files.keyAndCertificate, "ssl.trustStore.location=" + files.authority,
	}}
	mysql := servers.MySQL{Name: "mysql", Port: stack.FreePort(), Password: password, Extra: []string{
		"--ssl-ca=" + files.authority, "--ssl-cert=" + files.certificate, "--ssl-key=" + files.key, "--require-secure-transport=ON",
	}}
	group.Start(t, keeper, mysql,
		servers.Redis{Name: "redis", Port: stack.FreePort(), Password: password, Extra: []string{
			fmt.Sprint("tls-port ", redisPort), "tls-cert-file " + files.certificate, "tls-key-file " + files.key, "tls-ca-cert-file " + files.authority,
		}},
		servers.RabbitMQ{
			Name: "rabbitmq", Port: stack.FreePort(), ClusterPort: stack.FreePort(), MapperPort: mapper.Port, Password: password, Cookie: rand.Text(),
			Extra: []string{
				"listeners.ssl.1 = " + servers.Addr(rabbitPort), "ssl_options.verify = verify_peer", "ssl_options.fail_if_no_peer_cert = true",
				"ssl_options.cacertfile = " + files.authority, "ssl_options.certfile = " + files.certificate, "ssl_options.keyfile = " + files.key,
			},
		},
	)
	c := harness.Start(t, harness.Options{Flags: []string{"--external", "redis,rabbitmq,zookeeper,mysql"}, Env: []string{
		"FLASHSALE_TLS_CA_FILE=" + files.authority, "FLASHSALE_TLS_CERT_FILE=" + files.certificate, "FLASHSALE_TLS_KEY_FILE=" + files.key,
		"FLASHSALE_REDIS_URL=rediss://:" + password + "@" + servers.Addr(redisPort),
		"FLASHSALE_AMQP_URL=amqps://flashsale:" + password + "@" + servers.Addr(rabbitPort) + "/",
		"FLASHSALE_MYSQL_URL=" + mysql.URL() + "?ssl-mode=REQUIRED",
		"FLASHSALE_ZOOKEEPER=" + servers.Addr(keeperPort), "FLASHSALE_ZOOKEEPER_TLS=true", "FLASHSALE_ZOOKEEPER_AUTH=shop:" + password,
	}})

	t.Run("a sale runs", func(t *testing.T) {
		startCrowd(t, c, newSale(t)).finishUnnoticed(t)
		view := harness.Decode[sale.Cluster](t, c.Admin(t, http.MethodGet, "/admin/v1/cluster", nil))
		assert.Equal(t, map[string]bool{"redis": true, "rabbitmq": true, "zookeeper": true, "mysql": true}, view.Servers)
		for _, process := range c.Processes(t) {
			assert.NotContains(t, c.Log(t, process.Name), password, process.Name)
			assert.NotContains(t, c.Log(t, process.Name), promiseWarning, process.Name)
		}
	})

	t.Run("every znode is closed to others", func(t *testing.T) {
		owner, other := dialZooKeeper(t, keeper), dialZooKeeper(t, keeper)
		require.NoError(t, owner.AddAuth("digest", []byte("shop:"+password)))
		paths := []string{"/flashsale"}
		for n := 0; n < len(paths); n++ {
			children, _, err := owner.Children(paths[n])
			if err != nil {
				require.ErrorIs(t, err, zk.ErrNoNode, "only a short-lived announcement may go missing")
				continue
			}
			for _, child := range children {
				paths = append(paths, paths[n]+"/"+child)
			}
			_, _, readErr := other.Get(paths[n])
			_, writeErr := other.Set(paths[n], nil, -1)
			assert.Subset(t, []error{zk.ErrNoAuth, zk.ErrNoNode}, []error{readErr, writeErr}, paths[n])
		}
		assert.Greater(t, len(paths), len(c.Processes(t)))
	})

	for name, wrong := range map[string]struct {
		flag, value, complaint string
	}{
		"another authority": {"--tls-ca-file", newPKI(t).authority, "certificate"},
		"a wrong password":  {"--redis-url", "rediss://:not-" + password + "@" + servers.Addr(redisPort), "WRONGPASS"},
	} {
		t.Run("a node with "+name+" says so and is not ready", func(t *testing.T) {
			node := c.NewService(t, sale.RoleNode, wrong.flag, wrong.value)
			node.Start(t)
			assert.NotContains(t, awaitLog(t, node.Log, wrong.complaint), password)
			harness.WaitFor(t, "its port to open", func(ctx context.Context) error { return servers.ProbeHTTP(ctx, node.URL+"/healthz", http.StatusOK) })
			c.Get(t, node.URL+"/readyz").RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
		})
	}
}

func TestServicesWarnOfSettingsThatVoidAPromise(t *testing.T) {
	group := stacktest.NewGroup(t)
	redis := servers.Redis{Name: "redis", Port: stack.FreePort(), Password: rand.Text(), Extra: []string{"appendonly no", "maxmemory-policy allkeys-lru"}}
	mysql := servers.MySQL{Name: "mysql", Port: stack.FreePort(), Password: rand.Text(), Extra: []string{"--innodb-flush-log-at-trx-commit=2"}}
	group.Start(t, redis, mysql)
	c := harness.Start(t, harness.Options{
		Flags: []string{"--external", "redis,mysql", "--nodes", "1"},
		Env:   []string{"FLASHSALE_REDIS_URL=" + redis.URL(), "FLASHSALE_MYSQL_URL=" + mysql.URL()},
	})
	awaitLog(t, c.Folder.Log("node-1"), promiseWarning, "appendonly", "maxmemory-policy")
	awaitLog(t, c.Folder.Log("order-service"), promiseWarning, "innodb_flush_log_at_trx_commit")
}

func dialZooKeeper(t *testing.T, server servers.ZooKeeper) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{servers.Addr(server.Port)}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// awaitLog waits until a log has all the texts, and returns it.
func awaitLog(t *testing.T, path string, texts ...string) string {
	t.Helper()
	var content []byte
	harness.WaitFor(t, path, func(context.Context) (err error) {
		content, err = os.ReadFile(path)
		for _, text := range texts {
			if !strings.Contains(string(content), text) {
				return fmt.Errorf("%q is not in:\n%s", text, content)
			}
		}
		return err
	})
	return string(content)
}
