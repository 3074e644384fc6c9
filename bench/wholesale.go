package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

const (
	saleStock       = 50_000
	shoppersPerUnit = 4
	eventsPerOrder  = 2
	// warmUpPart is how many times smaller the sale is that comes first, and is not timed.
	warmUpPart = 100
)

// wholeSales times a sale from its first read to its last event. Each run has a
// new cluster, and the machine to itself.
func (s *suite) wholeSales(ctx context.Context) {
	builds := s.newBuilds()
	for n := range s.Rounds {
		if !s.try(ctx, "sale", func(ctx context.Context) (err error) {
			samples := map[*build]sample{}
			for _, b := range inTurn(builds, n) {
				if samples[b], err = s.sellOnNewCluster(ctx, b.binary, ""); err != nil {
					return fmt.Errorf("%s: %w", b.binary, err)
				}
			}
			s.addRound(report.SaleTime, samples, 0)
			return nil
		}) {
			break
		}
	}
	s.flush()
	if s.Profiles != "" && s.results[report.SaleTime].Median() > 0 {
		s.try(ctx, "profile", func(ctx context.Context) error {
			_, err := s.sellOnNewCluster(ctx, s.Binary, filepath.Join(s.Profiles, string(report.SaleTime)))
			return err
		})
	}
}

func (s *suite) sellOnNewCluster(ctx context.Context, binary, profilePrefix string) (_ sample, err error) {
	events, err := openInbox(ctx)
	if err != nil {
		return sample{}, err
	}
	defer events.close()
	note("getting a cluster ready")
	c, err := s.openCluster(ctx, binary, "", "FLASHSALE_WEBHOOK_URL="+events.url, "FLASHSALE_WEBHOOK_BATCH="+webhookBatch,
		"FLASHSALE_WEBHOOK_SECRET=whsec_"+base64.StdEncoding.EncodeToString([]byte(rand.Text())))
	if err != nil {
		return sample{}, err
	}
	defer func() { c.close(err != nil && !errors.Is(ctx.Err(), context.Canceled)) }()
	if _, err := c.sell(ctx, s.scaled(saleStock/warmUpPart), events, 0); err != nil {
		return sample{}, fmt.Errorf("warm up: %w", err)
	}
	// A profile's length is set at its start, so it goes by the runs before it.
	c.profilePrefix = profilePrefix
	return c.sell(ctx, s.scaled(saleStock), events, time.Duration(s.results[report.SaleTime].Median()+1)*time.Second)
}

// sell runs one sale through nginx, and checks what it left. The CPU time is for each shopper.
func (c *cluster) sell(ctx context.Context, stock int, events *inbox, expected time.Duration) (sample, error) {
	targets, err := c.openSale(ctx, load.NewItem(hotItem, itemPrice, stock))
	if err != nil {
		return sample{}, err
	}
	r := &rush{addr: strings.TrimPrefix(c.info.URL, "http://"), target: targets[0], size: shoppersPerUnit * stock, stock: stock, notice: c.paymentNotice}
	r.shoppers = load.NewShoppers(r.size, c.sign)
	lastEvent := events.received() + eventsPerOrder*stock
	runtime.GC() // Now, and not during the run.

	var started, ended time.Time
	used, err := c.meter(ctx, expected, func() (time.Duration, error) {
		before := ownCPU()
		started = time.Now()
		err := r.run(ctx)
		if err == nil {
			err = events.await(ctx, lastEvent)
		}
		ended = time.Now()
		return ownCPU() - before, err
	})
	if err != nil {
		return sample{}, err
	}
	if err := errors.Join(events.check(r.orders), c.checkOrders(ctx, r.target.ActivityID, sale.StatusConfirmed, stock)); err != nil {
		return sample{}, err
	}
	return sample{cpu: used.per(r.size), values: map[report.ID]float64{
		report.SaleTime:    ended.Sub(started).Seconds(),
		report.SaleClaimed: r.claimed.Sub(started).Seconds(),
		report.SalePaid:    r.paid.Sub(started).Seconds(),
	}}, nil
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
