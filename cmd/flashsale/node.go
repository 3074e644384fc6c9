package main

import (
	"context"
	"errors"
	"log/slog"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/node"
)

type nodeCommand struct {
	serviceFlags
	shopperFlags
	nodeFlags
}

func (c *nodeCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	return runService(ctx, sale.RoleNode, c.serviceFlags, settingsOf(c.shopperFlags, c.nodeFlags), func(p *process) (service, error) {
		tokens, err := token.NewVerifier(ctx, c.tokenConfig(p.log))
		if err != nil {
			return nil, err
		}
		publisher, err := p.openPublisher()
		if err != nil {
			return nil, err
		}
		return node.New(node.Config{
			Member: p.member, Gates: p.gates, Publisher: publisher, ZooKeeper: p.zooKeeper, Tokens: tokens,
			Limits:          gate.Limits{ClaimRate: c.ClaimRate, MaxBacklog: c.MaxBacklog, WaitReplicas: c.RedisWaitReplicas},
			AfterBroker:     c.AnswerAfter == "broker",
			RefreshInterval: c.RefreshInterval, CORSOrigins: c.CORSOrigins, Health: p.health, Metrics: p.metrics, Log: p.log,
		})
	})
}

func (f nodeFlags) check() error {
	switch {
	case f.ClaimRate < 0 || f.ClaimRate > 1_000_000:
		return errors.New("--claim-rate must be from 0 to 1000000")
	case f.MaxBacklog < 1:
		return errors.New("--max-backlog must be at least 1")
	case f.RefreshInterval < 0 || f.RedisWaitReplicas < 0:
		return errors.New("--refresh-interval and --redis-wait-replicas cannot be negative")
	default:
		return nil
	}
}

func (f shopperFlags) tokenConfig(log *slog.Logger) token.Config {
	return token.Config{Secret: f.JWTSecret, JWKSURL: f.JWKSURL, Issuer: f.JWTIssuer, Audience: f.JWTAudience, Log: log}
}
