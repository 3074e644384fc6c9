// Package orderservice is the service that owns the orders. It stores wins, and
// takes them on through payment, expiry, refund and redemption.
package orderservice

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/health"
	"flashsale/internal/loop"
	"flashsale/internal/token"
	"flashsale/order-service/consumer"
	"flashsale/order-service/courier"
	"flashsale/order-service/expirer"
	"flashsale/order-service/webhook"
	"flashsale/zk"
)

// giveUpQueueAfter outlasts a short restart of the database, which a standby would not get round.
const giveUpQueueAfter = 10 * time.Second

// Config is what the service works with.
type Config struct {
	Member    sale.Member
	DB        *sql.DB
	Ledger    *ledger.Ledger
	Gates     *gate.Gates
	Queue     *queue.Consumer
	ZooKeeper *zk.Client

	AdminToken    string
	CheckoutToken string
	Tokens        *token.Verifier
	// Signer makes the tokens of built-in accounts and simulated shoppers.
	Signer      token.Config
	CORSOrigins []string
	// Payments and Webhook are nil when switched off.
	Payments *webhook.Verifier
	Webhook  *webhook.Sender
	// WebhookBatch is the most events in one post. With 0 each is posted bare.
	WebhookBatch int

	Shop        Shop
	PublicURL   string
	RetryDelays []time.Duration
	Health      *health.Monitor
	Metrics     prometheus.Registerer
	Log         *slog.Logger
}

// Service is order-service.
type Service struct {
	Config
	app     *fiber.App
	metrics metrics
}

// New returns a service that serves once it runs.
func New(config Config) (*Service, error) {
	s := &Service{Config: config, metrics: newMetrics(config.Metrics)}
	return s, s.route()
}

// App returns the HTTP side of the service.
func (s *Service) App() *fiber.App { return s.app }

// Ready says why orders could not be stored now.
func (s *Service) Ready(ctx context.Context) error {
	if !s.Queue.Connected() {
		return errors.New("no answer from RabbitMQ")
	}
	return s.Ledger.Ping(ctx)
}

// Run does the background work until ctx ends. The ledger must be migrated.
func (s *Service) Run(ctx context.Context) {
	announcer := s.ZooKeeper.NewAnnouncer()
	storer := &consumer.Consumer{
		Queue: s.Queue, Ledger: s.Ledger, Gates: s.Gates, RetryDelays: s.RetryDelays,
		GiveUpAfter: giveUpQueueAfter, Stored: s.stored, Log: s.Log,
	}
	jobs := []loop.Job{
		announcer.Run, storer.Run,
		(&expirer.Expirer{Ledger: s.Ledger, Log: s.Log}).Run,
		courier.Courier{Ledger: s.Ledger, Gates: s.Gates, Announce: announcer.AnnounceMark, Log: s.Log}.Run,
		loop.Loop{Name: "count what needs attention", Log: s.Log, Every: time.Second, Timeout: requestTimeout}.Job(s.measure),
	}
	if s.Webhook != nil {
		jobs = append(jobs, (&pusher{Service: s}).run,
			loop.Loop{Name: "measure the webhook's lag", Log: s.Log, Every: time.Second, Timeout: requestTimeout}.Job(s.measureWebhook))
	}
	loop.All(ctx, jobs...)
}

// Drain has nothing to wait for: the broker delivers again what is not acknowledged.
func (s *Service) Drain(context.Context) error { return nil }
