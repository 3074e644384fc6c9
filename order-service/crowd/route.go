// Package crowd sends simulated shoppers to a sale, so that a demo has
// something to show. They use the public API like anyone else.
package crowd

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/internal/tools/load"
)

const (
	defaultShoppers = 2000
	maxShoppers     = 20000
	defaultSeconds  = 10
	maxSeconds      = 60
	// lingerLimit is how long a crowd may take to finish after its last arrival.
	lingerLimit = 30 * time.Second
)

// Config says how the crowd reaches the shop.
type Config struct {
	Tokens token.Config
	// URL is the shop's public address.
	URL string
	Log *slog.Logger
}

// order is the body of the request, and of the reply with the defaults filled in.
type order struct {
	ActivityID string `json:"activity_id"`
	Shoppers   int    `json:"shoppers"`
	// Seconds is the time over which the shoppers arrive.
	Seconds int `json:"seconds"`
}

func (o order) validate() error {
	switch {
	case o.Shoppers < 1 || o.Shoppers > maxShoppers:
		return sale.Invalid("shoppers", "must be 1 to %d", maxShoppers)
	case o.Seconds < 1 || o.Seconds > maxSeconds:
		return sale.Invalid("seconds", "must be 1 to %d", maxSeconds)
	}
	return sale.CheckID("activity_id", o.ActivityID)
}

type route struct {
	Config
	busy atomic.Bool
}

// Mount adds POST /demo/crowd to a router that has the guard.
func Mount(admin fiber.Router, config Config) {
	admin.Post("/demo/crowd", (&route{Config: config}).send)
}

func (r *route) send(c *fiber.Ctx) error {
	wanted := order{Shoppers: defaultShoppers, Seconds: defaultSeconds}
	if err := httpapi.ReadJSON(c, httpapi.AdminBodyLimit, &wanted); err != nil {
		return err
	}
	if err := wanted.validate(); err != nil {
		return err
	}
	shop, err := load.NewClient(r.URL, claimers+payers)
	if err != nil || r.Tokens.Secret == "" {
		return sale.Errorf(sale.CodeConflict, "a crowd needs order-service's --public-url and --jwt-secret")
	}
	activity, err := shop.Activity(wanted.ActivityID)
	shop.Close()
	if err != nil {
		return err
	}
	if err := checkOpen(activity); err != nil {
		return err
	}
	if !r.busy.CompareAndSwap(false, true) {
		return sale.Errorf(sale.CodeConflict, "a crowd is still under way; wait for it to leave")
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(wanted.Seconds)*time.Second+lingerLimit)
	shutdown := c.Context().Done()
	go func() {
		select {
		case <-shutdown:
			cancel()
		case <-ctx.Done():
		}
	}()
	go func() {
		defer r.busy.Store(false)
		defer cancel()
		defer shop.Close()
		report := newCrowd(shop, r.Tokens, activity, wanted).run(ctx)
		r.Log.Info("simulated crowd left", "activity", activity.ID, "outcomes", report.Outcomes)
	}()
	return httpapi.JSON(c, fiber.StatusAccepted, wanted)
}

func checkOpen(activity sale.ShopActivity) error {
	switch {
	case activity.Challenge == sale.ChallengeCaptcha:
		return sale.Errorf(sale.CodeConflict, "simulated shoppers cannot solve captchas")
	case activity.State == sale.StateEnded:
		return sale.Errorf(sale.CodeEnded, "the activity has ended")
	case len(load.Targets(activity)) == 0:
		return sale.Errorf(sale.CodeNotStarted, "the activity has not started")
	}
	return nil
}
