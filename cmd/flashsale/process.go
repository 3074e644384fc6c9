package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/redis/go-redis/v9"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/zk"
)

// process is what a service is wired from. None of it waits for a server, so
// services and servers can start in any order.
type process struct {
	flags     serviceFlags
	log       *slog.Logger
	member    sale.Member
	metrics   *prometheus.Registry
	tls       *tls.Config
	redis     redis.UniversalClient
	gates     *gate.Gates
	queue     queue.Config
	zooKeeper *zk.Client
	// db and ledger are nil on a node.
	db     *sql.DB
	ledger *ledger.Ledger
}

func newProcess(role string, flags serviceFlags) (p *process, err error) {
	p = &process{flags: flags, metrics: prometheus.NewRegistry()}
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	_, port, err := net.SplitHostPort(flags.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	host, _ := os.Hostname() // The port alone is a name too.
	p.member = sale.Member{
		ID: rand.Text(), Name: cmp.Or(flags.Name, host+":"+port), Role: role, Addr: flags.Listen, StartedAt: time.Now().UTC(),
	}
	p.log = flags.logger().With("service", p.member.Name)
	slog.SetDefault(p.log)

	if p.tls, err = connect.TLS(flags.TLSCAFile); err != nil {
		return nil, err
	}
	if p.redis, err = connect.Redis(flags.RedisURL, p.tls); err != nil {
		return nil, err
	}
	p.gates = gate.New(p.redis)
	p.queue = queue.Config{URLs: flags.AMQPURL, TLS: p.tls, Log: p.log}
	ensemble := zk.Config{Servers: flags.Zookeeper, Auth: flags.ZookeeperAuth, Log: p.log}
	if flags.ZookeeperTLS {
		ensemble.TLS = p.tls
	}
	if p.zooKeeper, err = zk.Connect(ensemble); err != nil {
		return nil, errors.Join(err, p.redis.Close())
	}
	return p, nil
}

func (p *process) openLedger(flags ledgerFlags) (err error) {
	if p.db, err = connect.MySQL(flags.MySQLURL, p.tls); err == nil {
		p.ledger = ledger.New(p.db)
	}
	return err
}

func (p *process) close() {
	p.zooKeeper.Close()
	_ = p.redis.Close() // The process is ending.
	if p.db != nil {
		_ = p.db.Close()
	}
}

// work runs until ctx ends. It calls fail if the stored data is a later release's.
func (p *process) work(ctx context.Context, s service, fail func(error)) {
	loop.All(ctx,
		func(ctx context.Context) { p.zooKeeper.Join(ctx, p.member) },
		func(ctx context.Context) { connect.WarnRedis(ctx, p.redis, p.log) },
		func(ctx context.Context) { fail(p.watchLayout(ctx)) },
		p.serveProfiles,
		func(ctx context.Context) {
			if p.ledger != nil {
				if err := p.ledger.Prepare(ctx, p.log); err != nil {
					fail(err)
					return
				}
				connect.WarnMySQL(ctx, p.db, p.log)
			}
			s.Run(ctx)
		},
	)
}

func (p *process) watchLayout(ctx context.Context) error {
	for {
		if _, err := p.gates.Catalog(ctx); gate.IsNewerLayout(err) {
			return fmt.Errorf("%w; upgrade it", err)
		}
		if err := loop.Sleep(ctx, 2*time.Second); err != nil {
			return err
		}
	}
}

func (p *process) serveProfiles(ctx context.Context) {
	if p.flags.Pprof == "" {
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/debug/pprof/", pprof.Index)
	routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
	routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Addr: p.flags.Pprof, Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); ctx.Err() == nil {
		p.log.Warn("profiles are not served", "error", err)
	}
}

func (f logFlags) logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.LogLevel)) // The parser has checked it.
	options := &slog.HandlerOptions{Level: level}
	if f.LogFormat == "text" {
		return slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, options))
}
