// Package node is the service that shoppers race on: it lists activities, takes
// claims and serves the pages. It never talks to SQL.
package node

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"

	"flashsale/internal/core/demand"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/health"
	"flashsale/internal/httpapi"
	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/loop"
	"flashsale/internal/token"
	"flashsale/node/batcher"
	"flashsale/node/copies"
	"flashsale/node/relay"
	"flashsale/node/snapshot"
	"flashsale/node/usher"
	"flashsale/web"
	"flashsale/zk"
)

// Config is what a node works with.
type Config struct {
	Member    sale.Member
	Gates     *gate.Gates
	Publisher *queue.Publisher
	ZooKeeper *zk.Client
	Tokens    *token.Verifier
	Limits    gate.Limits
	// AfterBroker makes a win's answer wait for the broker's confirm.
	AfterBroker bool
	// RefreshInterval is the age at which copies are read again. With 0, only
	// ZooKeeper brings news.
	RefreshInterval time.Duration
	CORSOrigins     []string
	Health          *health.Monitor
	Metrics         prometheus.Registerer
	Log             *slog.Logger
}

// Node is the service.
type Node struct {
	Config
	app        *fiber.App
	snapshot   *snapshot.Snapshot
	batcher    *batcher.Batcher
	lookups    *lookups
	entryReads *entryReads
	copies     *copies.Copies
	ids        *zk.IDSource
	announcer  *zk.Announcer
	clock      clock
	stats      *stats
	demand     *demand.Counter
	shoppers   *shopperLimits
	// drawing holds a token for each captcha that is being drawn.
	drawing    chan struct{}
	lastEnding atomic.Pointer[ending]

	beatNow, syncNow, flushNow loop.Signal
	barrierSeen, barrierPassed atomic.Pointer[string]
	draining                   atomic.Bool
}

// New returns a node that serves once it runs.
func New(config Config) (*Node, error) {
	shoppers, err := newShopperLimits()
	if err != nil {
		return nil, err
	}
	n := &Node{
		Config:    config,
		snapshot:  snapshot.New(config.Gates, config.RefreshInterval),
		ids:       config.ZooKeeper.NewIDSource(),
		announcer: config.ZooKeeper.NewAnnouncer(),
		stats:     newStats(),
		demand:    demand.NewCounter(),
		shoppers:  shoppers,
		drawing:   make(chan struct{}, maxDrawing()),
		beatNow:   loop.NewSignal(), syncNow: loop.NewSignal(), flushNow: loop.NewSignal(),
	}
	counters := newCopyCounters(config.Metrics)
	n.copies = copies.New(copies.Config{
		Gates: config.Gates, Publisher: config.Publisher, AfterBroker: config.AfterBroker, MaxWins: config.Limits.MaxBacklog,
		Resent: counters.resent, Log: config.Log,
	})
	n.lookups, n.entryReads = newLookups(config.Gates, n.copies), newEntryReads(config.Gates, n.copies)
	n.batcher = batcher.New(batcher.Config{
		Node: config.Member.ID, Gates: config.Gates, NextIDs: n.ids.Next, Copies: n.copies, Limits: config.Limits,
		RedisTime: n.clock.redisTime, Decided: n.decided, Unwaited: counters.unwaited, Log: config.Log,
	})
	n.barrierSeen.Store(new(""))
	n.barrierPassed.Store(new(""))
	n.registerMetrics()
	n.registerCopyGauges()
	return n, n.route()
}

func (n *Node) route() error {
	n.app = httpapi.NewApp(httpapi.Options{Log: n.Log, BodyLimit: httpapi.ShopperBodyLimit})
	n.app.Post("/api/v1/activities/:activity/items/:item/claims/:code", n.claim)
	n.app.Post("/api/v1/activities/:activity/items/:item/entries", n.enter)
	n.app.Get("/api/v1/activities", n.listActivities)
	n.app.Get("/api/v1/activities/:activity", n.getActivity)
	n.app.Get("/api/v1/activities/:activity/claims", httpapi.Within(lookupTimeout), n.listClaims)
	n.app.Get("/api/v1/activities/:activity/entries", httpapi.Within(lookupTimeout), n.listEntries)
	n.app.Post("/api/v1/activities/:activity/entries/:entry/withdraw", httpapi.Within(lookupTimeout), n.withdraw)
	n.app.Get("/api/v1/activities/:activity/eligibility", httpapi.Within(lookupTimeout), n.getEligibility)
	n.app.Post("/api/v1/activities/:activity/captchas", n.issueCaptcha)
	openapi.Mount(n.app)
	web.Mount(n.app)
	n.app.Server().Handler = n.refuseSoldOutBefore(n.app.Server().Handler)
	return httpapi.AllowOrigins(n.app, n.CORSOrigins)
}

// Routes lists what a node serves, besides the probes.
func Routes() []fiber.Route {
	n := &Node{}
	_ = n.route() // Only CORS origins can be wrong.
	return n.app.GetRoutes(true)
}

// App returns the HTTP side of the node.
func (n *Node) App() *fiber.App { return n.app }

// decided tells this node at once, and the others through ZooKeeper.
func (n *Node) decided(activityID string, report gate.Report) {
	n.snapshot.Learn(activityID, report)
	for _, mark := range report.News(activityID) {
		n.announcer.AnnounceMark(mark)
		n.noteRunningOut(mark)
	}
}

// serve leaves the line to other nodes while this one has no ids, or is about to stop.
func (n *Node) serve(activityID string, turns []gate.Claim) (moved bool, err error) {
	if !n.ids.Ready() || n.draining.Load() {
		return false, nil
	}
	return n.batcher.Serve(activityID, turns)
}

// Ready says why a claim could not succeed now. A broker that is away is no
// reason: wins wait in the outbox.
func (n *Node) Ready(context.Context) error {
	switch {
	case !n.ids.Ready():
		return errors.New("no worker id from ZooKeeper yet")
	case !n.batcher.Reachable():
		return errors.New("no answer from Redis")
	case !n.snapshot.Loaded():
		return errors.New("no catalog in Redis yet; is coupon-sync running?")
	default:
		return n.Tokens.Ready()
	}
}

// Run does the background work until ctx ends.
func (n *Node) Run(ctx context.Context) {
	defer n.shoppers.close()
	resender := relay.Relay{
		Gates: n.Gates, Publisher: n.Publisher, Now: n.clock.now, MaxUnconfirmed: n.Limits.MaxBacklog, Log: n.Log,
		Resent: func(messages int) { n.stats.relayed.Add(float64(messages)) },
	}
	lines := &usher.Usher{Gates: n.Gates, Snapshot: n.snapshot, Serve: n.serve, Learned: n.decided, Now: n.clock.now, Log: n.Log}
	loop.All(ctx, n.Publisher.Run, n.copies.Run, n.ids.Run, n.announcer.Run, n.watch, n.keepBeating, n.keepInSync, n.answerBarriers, resender.Run,
		n.demand.Run, n.keepSendingDemand, lines.Run)
}

// Drain waits, after the last request, until the ledger has the node's wins. If
// that fails, they are left to the outbox and the broker. It also hands over the demand.
func (n *Node) Drain(ctx context.Context) error {
	n.draining.Store(true)
	// The publisher may also hold what the relay took from other nodes.
	return errors.Join(n.sendDemand(ctx), n.batcher.AwaitInFlight(ctx), n.Publisher.Flush(ctx), n.copies.AwaitStored(ctx))
}
