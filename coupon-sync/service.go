// Package couponsync is the service that owns the catalog. It takes activities
// from admins, spreadsheets and the upstream coupon service, and keeps their
// gates loaded.
package couponsync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"

	"flashsale/coupon-sync/catalog"
	"flashsale/coupon-sync/upstream"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/health"
	"flashsale/internal/httpapi"
	"flashsale/internal/loop"
	"flashsale/zk"
)

const (
	requestTimeout = 12 * time.Second
	rebuildTimeout = 25 * time.Second
	blocksTimeout  = time.Minute
	importTimeout  = 2 * time.Minute
	// maxImports bounds the memory that unpacked spreadsheets take.
	maxImports = 2
)

// Config is what the service works with.
type Config struct {
	Member     sale.Member
	Ledger     *ledger.Ledger
	Gates      *gate.Gates
	Publisher  *queue.Publisher
	ZooKeeper  *zk.Client
	AdminToken string
	Demo       bool
	// Upstream is nil if there is no coupon service to poll.
	Upstream     *upstream.Client
	PollInterval time.Duration
	// DisableMissing stops a polled activity that is no longer listed.
	DisableMissing bool
	ArchiveAfter   time.Duration
	// Beacon is nil if draws use none.
	Beacon  *beacon.Relay
	Health  *health.Monitor
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Service is coupon-sync.
type Service struct {
	Config
	app      *fiber.App
	catalog  *catalog.Catalog
	election *zk.Election
	metrics  metrics
	imports  chan struct{}
	// caughtUp is set once every gate has been seen open.
	caughtUp atomic.Bool
}

// New returns a service that serves once it runs.
func New(config Config) *Service {
	s := &Service{
		Config:   config,
		election: config.ZooKeeper.NewElection(config.Member.Name),
		metrics:  newMetrics(config.Metrics),
		imports:  make(chan struct{}, maxImports),
	}
	s.catalog = catalog.New(catalog.Config{
		Ledger: config.Ledger, Gates: config.Gates, Publisher: config.Publisher, ZooKeeper: config.ZooKeeper,
		Announcer: config.ZooKeeper.NewAnnouncer(), Beacon: config.Beacon, Log: config.Log,
		Rebuilt: s.metrics.rebuilt,
	})
	s.route()
	return s
}

func (s *Service) route() {
	s.app = httpapi.NewApp(httpapi.Options{Log: s.Log, BodyLimit: httpapi.ImportBodyLimit})
	admin := s.app.Group("/admin/v1", httpapi.Guard(httpapi.Credentials{AdminToken: s.AdminToken, Keys: s.Ledger.KeysByDigest}))
	admin.Post("/activities/import", httpapi.Within(importTimeout), s.importSheet)
	admin.Post("/activities/:activity/rebuild", httpapi.Within(rebuildTimeout), s.rebuild)
	admin.Post("/blocks", httpapi.Within(blocksTimeout), s.block)
	admin.Post("/blocks/remove", httpapi.Within(blocksTimeout), s.unblock)
	admin.Post("/activities/:activity/items/:item/codes", httpapi.Within(importTimeout), s.uploadCodes)
	admin.Post("/activities/:activity/items/:item/coupons/void", httpapi.Within(importTimeout), s.voidCoupons)
	admin.Post("/activities/:activity/items/:item/coupons/extend", httpapi.Within(importTimeout), s.extendCoupons)

	admin.Use(httpapi.Within(requestTimeout))
	admin.Get("/me", httpapi.Me)
	admin.Get("/cluster", s.cluster)
	admin.Get("/blocks", s.listBlocks)
	admin.Get("/activities", s.listActivities)
	admin.Get("/activities/:activity", s.getActivity)
	admin.Put("/activities/:activity", s.putActivity)
	admin.Delete("/activities/:activity", s.deleteActivity)
	admin.Get("/activities/:activity/demand", s.getDemand)
	admin.Post("/activities/:activity/copy", s.copyActivity)
	admin.Post("/activities/:activity/pause", s.setPaused(true))
	admin.Post("/activities/:activity/resume", s.setPaused(false))
	admin.Post("/activities/:activity/end", s.endActivity)
}

// Routes lists what coupon-sync serves, besides the probes.
func Routes() []fiber.Route {
	s := &Service{}
	s.route()
	return s.app.GetRoutes(true)
}

// App returns the HTTP side of the service.
func (s *Service) App() *fiber.App { return s.app }

// leading is also true without ZooKeeper: the election only avoids double
// work, and work not done at all would stop the sale.
func (s *Service) leading() bool { return s.election.Leading() || !s.ZooKeeper.Connected() }

// Ready says why edits could not be applied now, or, until the first time that
// none is, which gates are still being loaded.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.Ledger.Ping(ctx); err != nil {
		return err
	}
	index, err := s.Gates.Catalog(ctx)
	if err != nil || s.caughtUp.Load() {
		return err
	}
	if index.Generation == "" {
		return errors.New("the index is not in Redis yet")
	}
	backlog, err := s.catalog.Backlog(ctx)
	if err == nil && backlog.Unsound > 0 {
		err = fmt.Errorf("%d gates are being rebuilt, which needs RabbitMQ and order-service", backlog.Unsound)
	}
	s.caughtUp.Store(err == nil)
	return err
}

// Run does the background work until ctx ends. The ledger must be migrated.
func (s *Service) Run(ctx context.Context) {
	keeper := &catalog.Keeper{Catalog: s.catalog, Leading: s.leading, ArchiveAfter: s.ArchiveAfter}
	jobs := []loop.Job{
		s.Publisher.Run, s.catalog.Announcer.Run, s.election.Run, keeper.Run,
		loop.Loop{Name: "measure the backlog", Log: s.Log, Every: time.Second, Timeout: 5 * time.Second}.Job(s.measure),
		loop.Loop{Name: "measure the draws' delay", Log: s.Log, Every: time.Second, Timeout: 5 * time.Second}.Job(s.measureDraws),
		loop.Loop{Name: "store the demand", Log: s.Log, Every: time.Second, Timeout: requestTimeout}.Job(s.collectDemand),
		loop.Loop{Name: "delete dropped codes", Log: s.Log, Every: time.Minute, Timeout: importTimeout}.Job(s.Ledger.SweepCodes),
	}
	if s.Upstream != nil {
		jobs = append(jobs, s.keepPolling)
	}
	loop.All(ctx, jobs...)
}

// Drain has nothing to wait for: all that is unfinished is recorded in SQL.
func (s *Service) Drain(context.Context) error { return nil }
