package connect_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"flashsale/internal/connect"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) {
	// After failed dials, the Redis client probes until a second after it is closed.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/redis/go-redis/v9/internal/pool.(*ConnPool).tryDial"))
}

func openRedis(t *testing.T, rawURL string) redis.UniversalClient {
	t.Helper()
	client, err := connect.Redis(rawURL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func logged(warn func(*slog.Logger)) string {
	var log bytes.Buffer
	warn(slog.New(slog.NewTextHandler(&log, nil)))
	return log.String()
}

func TestRedisURLForms(t *testing.T) {
	single, ok := openRedis(t, "rediss://shop:p%40ss@localhost/3").(*redis.Client)
	require.True(t, ok)
	options := single.Options()
	assert.Equal(t, []string{"localhost:6379", "shop", "p@ss"}, []string{options.Addr, options.Username, options.Password})
	assert.Equal(t, 3, options.DB)
	assert.NotNil(t, options.TLSConfig)
	assert.True(t, options.ContextTimeoutEnabled)
	assert.Positive(t, options.ConnMaxLifetime, "or a connection stays with a demoted primary")

	cluster, ok := openRedis(t, "redis+cluster://:pass@127.0.0.1:7001,[::1]:7002").(*redis.ClusterClient)
	require.True(t, ok)
	assert.Equal(t, []string{"127.0.0.1:7001", "[::1]:7002"}, cluster.Options().Addrs)
	assert.Equal(t, "pass", cluster.Options().Password)
	assert.Nil(t, cluster.Options().TLSConfig)
	assert.True(t, cluster.Options().ContextTimeoutEnabled)

	failover, ok := openRedis(t, "rediss+sentinel://:pass@127.0.0.1:7001,127.0.0.1:7002/main/2?sentinel_password=other").(*redis.Client)
	require.True(t, ok)
	assert.Equal(t, "pass", failover.Options().Password)
	assert.Equal(t, 2, failover.Options().DB)
	assert.NotNil(t, failover.Options().TLSConfig)
}

func TestBadURLsAreRefusedWithoutTheirPassword(t *testing.T) {
	for rawURL, want := range map[string]string{
		"":                                       "must start with",
		"http://:hunter2@localhost":              "must start with",
		"redis+ring://:hunter2@localhost":        "must start with",
		"redis://:hunter2%zz@localhost":          "percent-encode",
		"redis://:hunter2/x@localhost":           "percent-encode",
		"redis://:hunter2@":                      "with a host",
		"redis://:hunter2@localhost/first":       "must be a number",
		"redis://:hunter2@localhost,localhost:1": "several hosts",
		"redis://localhost?password=hunter2":     "the only options",
		"redis+sentinel://:hunter2@localhost":    "name the master",
		"redis+cluster://:hunter2@localhost/1":   "only database 0",
	} {
		_, err := connect.Redis(rawURL, nil)
		require.ErrorContains(t, err, want, rawURL)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for rawURL, want := range map[string]string{
		"mysql://u:hunter2@localhost":                           "name the database",
		"mysql://u:hunter2%zz@localhost/shop":                   "percent-encode",
		"mysql://u:hunter2@localhost/shop?tls=what":             "an option",
		"mysql://u:hunter2@localhost/shop?ssl-mode=on":          "ssl-mode must be",
		"mysql://u:hunter2@localhost/shop?sslaccept=strict":     "sslaccept is not known",
		"mysql://u:hunter2@localhost/shop?useSSL=true":          "useSSL is not known",
		"mysql://u:hunter2@localhost/s?ssl-mode=REQUIRED&tls=0": "either",
		"postgres://u:hunter2@localhost/shop":                   "must be mysql://",
		"u:hunter2/shop":                                        "must be mysql://",
	} {
		_, err := connect.MySQL(rawURL, nil)
		require.ErrorContains(t, err, want, rawURL)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTLSNamesAnUnusableFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ca.pem")
	_, err := connect.TLS(file)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(file, []byte("hello"), 0o600))
	_, err = connect.TLS(file)
	assert.ErrorContains(t, err, "holds no PEM certificate")
}

func TestRedisClient(t *testing.T) {
	t.Parallel()
	servers := stacktest.Start(t, stack.Redis)
	client := openRedis(t, servers.Process(t, stack.Redis).URL)
	warn := func(log *slog.Logger) { connect.WarnRedis(t.Context(), client, log) }

	t.Run("warns of unsafe settings only", func(t *testing.T) {
		assert.Empty(t, logged(warn))
		require.NoError(t, client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
		assert.Contains(t, logged(warn), "setting=maxmemory-policy is=volatile-lru should_be=noeviction")
	})
	t.Run("gives up on a frozen server and recovers", func(t *testing.T) {
		servers.Freeze(t, stack.Redis)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		require.Error(t, client.Ping(ctx).Err())
		servers.Kill(t, stack.Redis)
		stacktest.WaitFor(t, "an answer", func(ctx context.Context) error { return client.Ping(ctx).Err() })
	})
	t.Run("says when it may not read the settings", func(t *testing.T) {
		require.NoError(t, client.Do(t.Context(), "ACL", "SETUSER", "default", "-config").Err())
		assert.Contains(t, logged(warn), "cannot read the settings")
	})
}

func TestMySQLSessions(t *testing.T) {
	t.Parallel()
	rawURL := stacktest.Start(t, stack.MySQL).Process(t, stack.MySQL).URL
	u, err := url.Parse(rawURL)
	require.NoError(t, err)
	for _, form := range []string{rawURL, u.User.String() + "@tcp(" + u.Host + ")" + u.Path + "?parseTime=false"} {
		db, err := connect.MySQL(form, nil)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		ctx := t.Context()
		conn, err := db.Conn(ctx)
		require.NoError(t, err)

		var name, isolation string
		require.NoError(t, conn.QueryRowContext(ctx, "SHOW VARIABLES WHERE Variable_name IN ('tx_isolation', 'transaction_isolation')").Scan(&name, &isolation))
		assert.Equal(t, "READ-COMMITTED", isolation)
		var rowWait, tableWait int
		require.NoError(t, conn.QueryRowContext(ctx, "SELECT @@innodb_lock_wait_timeout, @@lock_wait_timeout").Scan(&rowWait, &tableWait))
		assert.Equal(t, []int{5, 5}, []int{rowWait, tableWait}, "a lock is awaited about as long as a request lasts")

		_, err = conn.ExecContext(ctx, "CREATE TEMPORARY TABLE notes (note VARCHAR(3) CHARACTER SET utf8mb4, at DATETIME(3))")
		require.NoError(t, err)
		_, err = conn.ExecContext(ctx, "INSERT INTO notes (note) VALUES (?)", "four")
		require.ErrorContains(t, err, "too long")

		at := time.Date(2027, 1, 10, 10, 0, 0, 0, time.FixedZone("", 8*3600))
		_, err = conn.ExecContext(ctx, "INSERT INTO notes VALUES (?, ?)", `🎁'\`, at)
		require.NoError(t, err)
		var note string
		var stored time.Time
		var seconds float64
		require.NoError(t, conn.QueryRowContext(ctx, "SELECT note, at, UNIX_TIMESTAMP(at) FROM notes").Scan(&note, &stored, &seconds))
		assert.Equal(t, `🎁'\`, note)
		assert.Equal(t, at.UTC(), stored)
		assert.Equal(t, at.Unix(), int64(seconds))

		result, err := conn.ExecContext(ctx, "UPDATE notes SET note = note")
		require.NoError(t, err)
		matched, err := result.RowsAffected()
		require.NoError(t, err)
		assert.EqualValues(t, 1, matched)
		require.NoError(t, conn.Close())

		assert.Empty(t, logged(func(log *slog.Logger) { connect.WarnMySQL(ctx, db, log) }))
	}
}
