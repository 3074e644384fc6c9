package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/health"
)

// needs has the servers that a role cannot work without. It outlasts the
// trouble of any other, which /readyz names all the same.
var needs = map[string][]string{
	sale.RoleNode:         {health.Redis},
	sale.RoleCouponSync:   {health.MySQL, health.Redis},
	sale.RoleOrderService: {health.MySQL},
}

// readiness returns a check that says why the service cannot do its job, and what the servers said.
func (p *process) readiness(s service) func(context.Context) error {
	return func(ctx context.Context) error {
		all := p.health.Check(health.MySQL, health.Redis, health.RabbitMQ, health.ZooKeeper)
		if all != nil && p.health.Check(needs[p.member.Role]...) != nil {
			return all
		}
		err := s.Ready(ctx)
		if err != nil && all != nil {
			return fmt.Errorf("%w; %w", err, all)
		}
		return err
	}
}

// agreed is a group of flags that must be the same in every process that has
// them. Otherwise the answer to a request depends on where nginx sends it.
type agreed interface{ settings() map[string]string }

func settingsOf(groups ...agreed) map[string]string {
	all := map[string]string{}
	for _, group := range groups {
		maps.Copy(all, group.settings())
	}
	return all
}

func (f shopperFlags) settings() map[string]string {
	return map[string]string{
		"--jwt-secret": health.Fingerprint(f.JWTSecret), "--jwks-url": health.Fingerprint(f.JWKSURL),
		"--jwt-issuer": f.JWTIssuer, "--jwt-audience": f.JWTAudience,
		"--cors-origins": strings.Join(slices.Sorted(slices.Values(f.CORSOrigins)), ","),
	}
}

func (f adminFlags) settings() map[string]string {
	return map[string]string{"--admin-token": health.Fingerprint(f.AdminToken), "--demo": strconv.FormatBool(f.Demo)}
}

func (f nodeFlags) settings() map[string]string {
	return map[string]string{"--claim-rate": strconv.Itoa(f.ClaimRate), "--redis-wait-replicas": strconv.Itoa(f.RedisWaitReplicas)}
}

func (f couponSyncFlags) settings() map[string]string {
	return map[string]string{
		"--upstream-url": health.Fingerprint(f.UpstreamURL), "--archive-after": f.ArchiveAfter.String(), "--beacon-url": health.Fingerprint(f.BeaconURL),
	}
}

func (f orderServiceFlags) settings() map[string]string {
	return map[string]string{
		"--payment-secret": health.Fingerprint(f.PaymentSecret), "--checkout-token": health.Fingerprint(f.CheckoutToken),
		"--webhook-url": health.Fingerprint(f.WebhookURL), "--webhook-secret": health.Fingerprint(f.WebhookSecret),
		"--accounts": strconv.FormatBool(f.Accounts), "--login-url": f.LoginURL, "--pay-url": f.PayURL,
		"--shop-name": f.ShopName, "--shop-logo-url": f.ShopLogoURL,
	}
}
