package orderservice

import (
	"log/slog"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/health"
	"flashsale/internal/httpapi"
	"flashsale/internal/token"
	"flashsale/order-service/crowd"
	"flashsale/order-service/export"
	"flashsale/order-service/webhook"
)

const (
	requestTimeout = 5 * time.Second
	hurriedTimeout = time.Second
	scanTimeout    = 5 * time.Minute // For an audit or an erasure. nginx and the clients allow as much.
)

func (s *Service) route() error {
	s.app = httpapi.NewApp(httpapi.Options{Log: s.Log, BodyLimit: httpapi.AdminBodyLimit, WriteTimeout: export.Timeout})
	if err := httpapi.AllowOrigins(s.app, s.CORSOrigins); err != nil {
		return err
	}
	if s.Shop.Accounts {
		if err := s.routeAccounts(); err != nil {
			return err
		}
	}
	if s.Payments != nil { // A notice is the shop's, and may be larger than a shopper's request.
		s.app.Post("/api/v1/payments", httpapi.Within(requestTimeout), s.hurry, s.takeNotice)
	}
	s.routeShoppers(s.app.Group("/api/v1", httpapi.Within(requestTimeout), s.hurry, limitBody))
	guard := httpapi.Guard(httpapi.Credentials{AdminToken: s.AdminToken, CheckoutToken: s.CheckoutToken, Keys: s.Ledger.KeysByDigest})
	s.routeAdmins(s.app.Group("/admin/v1", guard, httpapi.Within(requestTimeout), s.hurry))
	return nil
}

// hurry cuts a request's time while MySQL is in trouble, so that nginx has time to try another order-service.
func (s *Service) hurry(c *fiber.Ctx) error {
	if s.Health.Check(health.MySQL) != nil {
		return httpapi.Within(hurriedTimeout)(c)
	}
	return c.Next()
}

func limitBody(c *fiber.Ctx) error {
	if _, err := httpapi.Body(c, httpapi.ShopperBodyLimit); err != nil {
		return err
	}
	return c.Next()
}

func (s *Service) routeShoppers(api fiber.Router) {
	api.Get("/shop", s.describeShop)
	api.Get("/me", s.me)
	api.Post("/logout", refuseStrangers, logOut)
	s.routeDraws(api)
	api.Get("/orders", s.listOwnOrders)
	api.Get("/orders/:order", withOrder(s.ownOrder, nil))
	api.Post("/orders/:order/cancel", withOrder(s.ownOrder, s.cancelOwn))
	if s.Shop.Demo {
		api.Post("/orders/:order/pay", withOrder(s.ownOrder, s.payWithoutMoney))
	}
}

func (s *Service) routeAdmins(admin fiber.Router) {
	admin.Get("/orders/export", s.exportOrders) // First, as the next route would match it.
	admin.Get("/orders/:order", withOrder(s.orderForStaff, nil))
	admin.Get("/coupons", s.listCoupons)
	admin.Get("/coupons/:code", s.getCoupon)
	admin.Post("/coupons/redeem", useCoupon(s.Ledger.Redeem))
	admin.Post("/coupons/release", useCoupon(s.Ledger.ReleaseCoupon))
	admin.Get("/events", s.listEvents)
	admin.Get("/orders", s.listOrders)
	admin.Post("/orders/:order/cancel", withOrder(s.anyOrder, s.cancelAsAdmin))
	admin.Post("/orders/:order/refund", withOrder(s.anyOrder, s.refund))
	admin.Post("/orders/:order/acknowledge", s.acknowledge)
	admin.Get("/report", s.report)
	admin.Get("/entries", s.listEntries)
	admin.Get("/entries/export", s.exportEntries)
	admin.Get("/payments", s.listPayments)
	admin.Get("/refunds-due", s.listRefundsDue)
	admin.Post("/refunds-due/settle", s.settleByBody)
	admin.Post("/refunds-due/:payment/settle", s.settleByPath)
	admin.Get("/webhook", s.getWebhook)
	admin.Put("/webhook", s.moveWebhook)
	admin.Get("/audit", httpapi.Within(scanTimeout), s.audit)
	admin.Get("/dead-letters", s.listDeadLetters)
	admin.Post("/dead-letters/:letter/replay", withDeadLetter(s.Ledger.Replay))
	admin.Delete("/dead-letters/:letter", s.discardDeadLetter)
	admin.Get("/me", httpapi.Me)
	admin.Get("/keys", s.listKeys)
	admin.Post("/keys", s.createKey)
	admin.Delete("/keys/:key", s.revokeKey)
	admin.Get("/log", s.listLog)
	admin.Post("/shoppers/erase", httpapi.Within(scanTimeout), s.erase)
	if s.Shop.Demo {
		crowd.Mount(admin, crowd.Config{Tokens: s.Signer, URL: s.PublicURL, Log: s.Log})
	}
}

// Routes lists what order-service serves with every feature on, besides the probes.
func Routes() []fiber.Route {
	s := &Service{Config: Config{
		Shop: Shop{Demo: true, Accounts: true}, Payments: &webhook.Verifier{},
		Signer: token.Config{Secret: strings.Repeat("x", 32)}, Log: slog.Default(),
	}}
	_ = s.route() // Nothing in that configuration is refused.
	return s.app.GetRoutes(true)
}
