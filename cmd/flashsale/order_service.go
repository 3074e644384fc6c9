package main

import (
	"context"
	"fmt"

	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	orderservice "flashsale/order-service"
	"flashsale/order-service/webhook"
)

const maxWebhookBatch = 1000

type orderServiceCommand struct {
	serviceFlags
	ledgerFlags
	adminFlags
	shopperFlags
	orderServiceFlags
}

func (c *orderServiceCommand) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	settings := settingsOf(c.adminFlags, c.shopperFlags, c.orderServiceFlags)
	return runService(ctx, sale.RoleOrderService, c.serviceFlags, settings, func(p *process) (_ service, err error) {
		if err := p.openLedger(c.ledgerFlags); err != nil {
			return nil, err
		}
		p.ledger.FlagTokens = []string{c.AdminToken, c.CheckoutToken}
		config.Member, config.DB, config.Ledger, config.Gates, config.ZooKeeper = p.member, p.db, p.ledger, p.gates, p.zooKeeper
		config.Signer, config.Health, config.Metrics, config.Log = c.tokenConfig(p.log), p.health, p.metrics, p.log
		if config.Tokens, err = token.NewVerifier(ctx, config.Signer); err != nil {
			return nil, err
		}
		if config.Queue, err = queue.NewConsumer(p.queue); err != nil {
			return nil, err
		}
		return orderservice.New(config)
	})
}

// config checks the flags that are order-service's own.
func (c *orderServiceCommand) config() (config orderservice.Config, err error) {
	config = orderservice.Config{
		AdminToken: c.AdminToken, CheckoutToken: c.CheckoutToken, CORSOrigins: c.CORSOrigins, PublicURL: c.PublicURL, RetryDelays: c.RetryDelays,
		Shop: orderservice.Shop{
			Name: c.ShopName, LogoURL: c.ShopLogoURL, Demo: c.Demo, Accounts: c.Accounts || c.Demo, LoginURL: c.LoginURL, PayURL: c.PayURL,
		},
	}
	if err := checkToken("--admin-token", c.AdminToken); err != nil {
		return config, err
	}
	if c.CheckoutToken != "" {
		if err := checkToken("--checkout-token", c.CheckoutToken); err != nil {
			return config, err
		}
	}
	for flag, address := range map[string]string{"--login-url": c.LoginURL, "--pay-url": c.PayURL, "--shop-logo-url": c.ShopLogoURL} {
		if address != "" && !sale.IsWebURL(address) {
			return config, fmt.Errorf("%s must be an http or https URL", flag)
		}
	}
	if c.PaymentSecret != "" {
		if config.Payments, err = webhook.NewVerifier(c.PaymentSecret); err != nil {
			return config, fmt.Errorf("--payment-secret: %w", err)
		}
	}
	if config.WebhookBatch = c.WebhookBatch; c.WebhookBatch < 0 || c.WebhookBatch > maxWebhookBatch {
		return config, fmt.Errorf("--webhook-batch must be from 1 to %d", maxWebhookBatch)
	}
	if c.WebhookURL != "" {
		if config.Webhook, err = webhook.NewSender(c.WebhookURL, c.WebhookSecret); err != nil {
			return config, fmt.Errorf("--webhook-url and --webhook-secret: %w", err)
		}
	}
	return config, nil
}
