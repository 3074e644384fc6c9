// Package httpapi holds the HTTP conventions that all services share: problem
// documents, limits, paging, roles, CORS, health routes and draining.
package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"flashsale/internal/core/sale"
)

// The limits on request bodies.
const (
	ShopperBodyLimit = 4 << 10
	AdminBodyLimit   = 1 << 20
	ImportBodyLimit  = 10 << 20
)

const (
	maxConnections = 32768
	readyTimeout   = 2 * time.Second
)

// Options shape a service's HTTP server.
type Options struct {
	Log *slog.Logger
	// BodyLimit is the largest body that any of its routes takes.
	BodyLimit int
	// WriteTimeout bounds the sending of one reply. The default is 30 s.
	WriteTimeout time.Duration
}

// NewApp returns a Fiber app whose errors and panics become problem documents.
// Strings and bodies from a request alias reused buffers: clone what must
// outlive the handler.
func NewApp(options Options) *fiber.App {
	app := fiber.New(fiber.Config{
		DisableStartupMessage:        true,
		DisablePreParseMultipartForm: true,
		CaseSensitive:                true,
		BodyLimit:                    options.BodyLimit,
		Concurrency:                  maxConnections,
		ReadBufferSize:               16 << 10, // Bounds the headers; identity providers' tokens are long.
		ReadTimeout:                  30 * time.Second,
		WriteTimeout:                 cmp.Or(options.WriteTimeout, 30*time.Second),
		IdleTimeout:                  75 * time.Second, // Above nginx's 60 s, so that nginx closes first.
		ErrorHandler: func(c *fiber.Ctx, err error) error {
			return problemFor(c, err, options.Log).Render().Send(c)
		},
	})
	app.Use(func(c *fiber.Ctx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				options.Log.Error("handler panicked", "route", c.Route().Path, "cause", cause, "stack", string(debug.Stack()))
				err = sale.Errorf(sale.CodeInternal, "the request could not be handled")
			}
		}()
		return c.Next()
	})
	return app
}

// MountProbes adds /healthz, /readyz and /metrics. A service can be ready while
// a server is in trouble, and then says so.
func MountProbes(app *fiber.App, metrics prometheus.Gatherer, ready func(context.Context) error, troubles func() map[string]string) {
	type report struct {
		Status   string            `json:"status"`
		Troubles map[string]string `json:"troubles,omitempty"`
	}
	app.Get("/healthz", func(c *fiber.Ctx) error { return JSON(c, fiber.StatusOK, report{Status: "ok"}) })
	app.Get("/readyz", func(c *fiber.Ctx) error {
		ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
		defer cancel()
		if err := ready(ctx); err != nil {
			return sale.Errorf(sale.CodeUnavailable, "not ready: %v", err)
		}
		return JSON(c, fiber.StatusOK, report{Status: "ok", Troubles: troubles()})
	})
	app.Get("/metrics", adaptor.HTTPHandler(promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})))
}
