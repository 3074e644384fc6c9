package orderservice

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/semaphore"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

const (
	// downloadsBytes bounds the memory of all downloads of draws' lists, which anyone may start.
	// Each holds one page, of about pageBytes.
	downloadsBytes  = 128 << 20
	pageBytes       = 512 << 10
	downloadTimeout = 15 * time.Minute
	// outcomesTimeout allows for a look at millions of entries, within nginx's 30 s.
	outcomesTimeout = 25 * time.Second
)

// drawRoutes serve what anyone needs to check a draw.
type drawRoutes struct {
	ledger *ledger.Ledger
	memory *semaphore.Weighted
}

func (s *Service) routeDraws(api fiber.Router) {
	r := drawRoutes{s.Ledger, semaphore.NewWeighted(downloadsBytes)}
	api.Get("/draws/:activity", r.with(r.record))
	api.Get("/draws/:activity/entries", r.with(r.entries))
	api.Get("/draws/:activity/results", httpapi.Within(outcomesTimeout), r.with(r.results))
}

func (r drawRoutes) with(handle func(*fiber.Ctx, *ledger.Draw) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		id := httpapi.Param(c, "activity")
		if sale.CheckID("activity", id) != nil {
			return ledger.ErrNoDraw
		}
		d, err := r.ledger.Draw(c.UserContext(), id)
		if err != nil {
			return err
		}
		if d.State == draw.Entering && !d.Activity.Spec.Visible(time.Now()) {
			return ledger.ErrNoDraw
		}
		return handle(c, d)
	}
}

func (drawRoutes) record(c *fiber.Ctx, d *ledger.Draw) error {
	return httpapi.JSON(c, fiber.StatusOK, d.Record)
}

func (r drawRoutes) entries(c *fiber.Ctx, d *ledger.Draw) error {
	if d.State == draw.Entering {
		return sale.Errorf(sale.CodeConflict, "the entries are listed once the draw is sealed")
	}
	return r.send(c, d, "entries", pageBytes, func(ctx context.Context, number int) ([]byte, error) {
		return r.ledger.EntriesPage(ctx, d, number)
	})
}

func (r drawRoutes) results(c *fiber.Ctx, d *ledger.Draw) error {
	if d.State != draw.Drawn {
		return sale.Errorf(sale.CodeConflict, "there are results once the draw is drawn")
	}
	outcomes, err := r.ledger.Outcomes(c.UserContext(), d)
	if err != nil {
		return err
	}
	return r.send(c, d, "results", pageBytes+outcomes.Bytes(), func(ctx context.Context, number int) ([]byte, error) {
		return r.ledger.ResultsPage(ctx, d, outcomes, number)
	})
}

// send streams a list. The first page is read at once, while a failure can still be answered.
func (r drawRoutes) send(c *fiber.Ctx, d *ledger.Draw, name string, memory int64, read func(context.Context, int) ([]byte, error)) error {
	if !r.memory.TryAcquire(memory) {
		return sale.Errorf(sale.CodeUnavailable, "too many are fetching the lists of draws; try again")
	}
	body := &pages{count: d.Pages(), read: read, deadline: time.Now().Add(downloadTimeout), release: sync.OnceFunc(func() { r.memory.Release(memory) })}
	if err := body.turn(); err != nil {
		body.release()
		return err
	}
	return httpapi.Download(c, d.ActivityID+"-"+name+".txt", fiber.MIMETextPlainCharsetUTF8, body)
}

// pages reads a list page by page, so a slow download holds no connection to the ledger.
type pages struct {
	count, next int
	read        func(ctx context.Context, number int) ([]byte, error)
	deadline    time.Time
	release     func()
	page        bytes.Reader
}

// turn reads the next page, if this one is used up and there is another.
func (p *pages) turn() error {
	if p.page.Len() > 0 || p.next == p.count {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), min(requestTimeout, time.Until(p.deadline)))
	defer cancel()
	text, err := p.read(ctx, p.next)
	p.page.Reset(text)
	p.next++
	return err
}

func (p *pages) Read(into []byte) (int, error) {
	if err := p.turn(); err != nil {
		return 0, err
	}
	return p.page.Read(into)
}

func (p *pages) Close() error {
	p.release()
	return nil
}
