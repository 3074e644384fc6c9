package main

import (
	"context"
	"errors"
	"fmt"

	couponsync "flashsale/coupon-sync"
	"flashsale/coupon-sync/upstream"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/sale"
)

type couponSyncCommand struct {
	serviceFlags
	ledgerFlags
	adminFlags
	couponSyncFlags
}

func (c *couponSyncCommand) Run(ctx context.Context) error {
	if err := checkToken("--admin-token", c.AdminToken); err != nil {
		return err
	}
	if c.UpstreamInterval <= 0 || c.ArchiveAfter < 0 {
		return errors.New("--upstream-interval must be positive, and --archive-after cannot be negative")
	}
	return runService(ctx, sale.RoleCouponSync, c.serviceFlags, settingsOf(c.adminFlags, c.couponSyncFlags), func(p *process) (_ service, err error) {
		if err := p.openLedger(c.ledgerFlags); err != nil {
			return nil, err
		}
		p.ledger.FlagTokens = []string{c.AdminToken}
		config := couponsync.Config{
			Member: p.member, Ledger: p.ledger, Gates: p.gates, ZooKeeper: p.zooKeeper, AdminToken: c.AdminToken, Demo: c.Demo,
			DisableMissing: c.UpstreamMissing == "disable",
			PollInterval:   c.UpstreamInterval, ArchiveAfter: c.ArchiveAfter, Health: p.health, Metrics: p.metrics, Log: p.log,
		}
		if config.Publisher, err = p.openPublisher(); err != nil {
			return nil, err
		}
		if c.UpstreamURL != "" {
			if config.Upstream, err = upstream.New(c.UpstreamURL, c.UpstreamToken); err != nil {
				return nil, err
			}
		}
		if c.BeaconURL != "" {
			if config.Beacon, err = beacon.NewRelay(c.BeaconURL); err != nil {
				return nil, fmt.Errorf("--beacon-url: %w", err)
			}
		}
		return couponsync.New(config), nil
	})
}

const (
	minTokenLength   = 16
	minTokenAlphabet = 5
)

// checkToken refuses a bearer token that is missing or easy to guess.
func checkToken(flag, token string) error {
	alphabet := map[rune]bool{}
	for _, r := range token {
		alphabet[r] = true
	}
	if len(token) < minTokenLength || len(alphabet) < minTokenAlphabet {
		return fmt.Errorf("%s is missing or weak: it needs at least %d random characters, as from `openssl rand -hex 32`", flag, minTokenLength)
	}
	return nil
}
