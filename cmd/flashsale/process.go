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
	"flashsale/internal/health"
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
	broker    *queue.Prober
	health    *health.Monitor
	// db and ledger are nil on a node.
	db     *sql.DB
	ledger *ledger.Ledger
}

func newProcess(role string, flags serviceFlags, settings map[string]string) (p *process, err error) {
	p = &process{flags: flags, metrics: prometheus.NewRegistry()}
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	_, port, err := net.SplitHostPort(flags.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	host, _ := os.Hostname() // The port alone is a name too.
	p.member = sale.Member{
		ID: rand.Text(), Name: cmp.Or(flags.Name, host+":"+port), Role: role, Addr: flags.Listen, StartedAt: time.Now().UTC(),
		Settings: settings,
	}
	p.log = flags.logger().With("service", p.member.Name)
	slog.SetDefault(p.log)

	if p.tls, err = connect.TLS(flags.TLSCAFile); err != nil {
		return nil, err
	}
	if err := connect.Identify(p.tls, flags.TLSCertFile, flags.TLSKeyFile); err != nil {
		return nil, err
	}
	p.queue = queue.Config{URLs: flags.AMQPURL, TLS: p.tls, Log: p.log}
	if p.broker, err = queue.NewProber(p.queue); err != nil {
		return nil, err
	}
	if p.redis, err = connect.Redis(flags.RedisURL, p.tls); err != nil {
		return nil, err
	}
	p.gates = gate.New(p.redis)
	ensemble := zk.Config{Servers: flags.Zookeeper, Auth: flags.ZookeeperAuth, Log: p.log}
	if flags.ZookeeperTLS {
		ensemble.TLS = p.tls
	}
	if p.zooKeeper, err = zk.Connect(ensemble); err != nil {
		return nil, errors.Join(err, p.redis.Close())
	}
	p.health = health.New(p.log)
	p.health.Watch(health.Redis, p.gates.Probe)
	p.health.Watch(health.RabbitMQ, p.broker.Trouble)
	p.health.Watch(health.ZooKeeper, p.zooKeeper.Trouble)
	p.metrics.MustRegister(p.health)
	return p, nil
}

func (p *process) openLedger(flags ledgerFlags) (err error) {
	if p.db, err = connect.MySQL(flags.MySQLURL, p.tls); err != nil {
		return err
	}
	p.ledger = ledger.New(p.db)
	direct, err := connect.MySQLDirect(flags.MySQLURL, p.tls) // It keeps no connection to close.
	p.health.Watch(health.MySQL, func(ctx context.Context) error { return p.ledger.Probe(ctx, direct) })
	return err
}

func (p *process) openPublisher() (*queue.Publisher, error) {
	publisher, err := queue.NewPublisher(p.queue)
	if err == nil {
		p.health.Watch(health.RabbitMQ, publisher.Trouble)
	}
	return publisher, err
}

// describe returns the member as it stands now.
func (p *process) describe() sale.Member {
	member := p.member
	member.Troubles = p.health.Troubles()
	return member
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
		p.health.Run, p.broker.Run,
		func(ctx context.Context) { p.zooKeeper.JoinAs(ctx, p.describe, p.health.Changed()) },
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
