package connect

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"
)

// libraryLogs keeps an outage, in which every request fails, from flooding the log.
var libraryLogs = rate.NewLimiter(1, 10)

var routeRedisLogs = sync.OnceFunc(func() { redis.SetLogger(redisLog{}) })

type redisLog struct{}

func (redisLog) Printf(ctx context.Context, format string, args ...any) {
	if libraryLogs.Allow() {
		slog.InfoContext(ctx, "Redis client", "says", fmt.Sprintf(format, args...))
	}
}

type mysqlLog struct{}

func (mysqlLog) Print(args ...any) {
	if libraryLogs.Allow() {
		slog.Info("MySQL client", "says", fmt.Sprint(args...))
	}
}
