package connect

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/loop"
)

// quietRetry logs nothing, as the health monitor reports a server that is away.
var quietRetry = loop.Loop{Log: slog.New(slog.DiscardHandler), Every: time.Second, Timeout: 5 * time.Second}

// setting is a server's setting on which a promise rests.
type setting struct {
	name string
	safe []string
	risk string
}

var redisSettings = []setting{
	{"maxmemory-policy", []string{"noeviction"}, "Redis may evict stock, holders or wins that are not stored yet"},
	{"appendonly", []string{"yes"}, "a restart of Redis forgets wins that are not stored yet"},
	{"appendfsync", []string{"always"}, "a power cut loses the last wins that Redis announced"},
	{"no-appendfsync-on-rewrite", []string{"no"}, "a power cut during a rewrite loses wins that Redis announced"},
}

var mysqlSettings = []setting{
	{"innodb_flush_log_at_trx_commit", []string{"1", "3"}, "a crash loses committed orders and payments"},
	{"innodb_doublewrite", []string{"ON", "DETECT_AND_RECOVER", "fast"}, "a power cut can corrupt the ledger"},
}

// binlogSettings matter only while the binary log is on.
var binlogSettings = []setting{
	{"sync_binlog", []string{"1"}, "after a crash, replicas can lack committed orders and payments"},
	{"binlog_format", []string{"ROW", "MIXED"}, "the server refuses writes at READ COMMITTED"},
}

// WarnRedis waits for Redis to answer, then logs each setting of a primary that
// voids a promise. It returns early if ctx ends.
func WarnRedis(ctx context.Context, client redis.UniversalClient, log *slog.Logger) {
	_ = quietRetry.Until(ctx, func(ctx context.Context) error {
		if cluster, ok := client.(*redis.ClusterClient); ok {
			return EachPrimary(ctx, cluster, func(primary *redis.Client) error {
				return warnOfRedisServer(ctx, primary, log.With("addr", primary.Options().Addr))
			})
		}
		return warnOfRedisServer(ctx, client, log)
	})
}

func warnOfRedisServer(ctx context.Context, server redis.Cmdable, log *slog.Logger) error {
	if err := server.Ping(ctx).Err(); err != nil {
		return err
	}
	values := map[string]string{}
	for _, s := range redisSettings {
		found, err := server.ConfigGet(ctx, s.name).Result()
		if _, refused := errors.AsType[redis.Error](err); refused { // Hosted servers often hide CONFIG.
			log.Warn("cannot read the settings of Redis; make sure of appendonly yes, appendfsync always and maxmemory-policy noeviction", "error", err)
			return nil
		}
		if err != nil {
			return err
		}
		values[s.name] = found[s.name]
	}
	warnOfSettings(log, "redis", redisSettings, values)
	return nil
}

// WarnMySQL waits for the database to answer, then logs each setting that voids
// a promise. It returns early if ctx ends.
func WarnMySQL(ctx context.Context, db *sql.DB, log *slog.Logger) {
	_ = quietRetry.Until(ctx, func(ctx context.Context) error {
		rows, err := db.QueryContext(ctx, "SHOW GLOBAL VARIABLES")
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		values := map[string]string{}
		for rows.Next() {
			var name, value sql.NullString
			if err := rows.Scan(&name, &value); err != nil {
				return err
			}
			values[name.String] = value.String
		}
		if err := rows.Err(); err != nil {
			return err
		}
		warnOfSettings(log, "mysql", mysqlSettings, values)
		if values["log_bin"] == "ON" {
			warnOfSettings(log, "mysql", binlogSettings, values)
		}
		return nil
	})
}

func warnOfSettings(log *slog.Logger, server string, settings []setting, values map[string]string) {
	for _, s := range settings {
		if value := values[s.name]; value != "" && !slices.Contains(s.safe, value) {
			log.Warn("a server setting voids a promise", "server", server, "setting", s.name, "is", value, "should_be", s.safe[0], "risk", s.risk)
		}
	}
}
