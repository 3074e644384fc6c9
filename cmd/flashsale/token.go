package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/token"
)

// tokenFlags belong to the commands that sign shoppers' tokens.
type tokenFlags struct {
	JWTSecret   string `name:"jwt-secret" placeholder:"SECRET" help:"HS256 key of shoppers' tokens."`
	JWTIssuer   string `name:"jwt-issuer" help:"The iss to put in tokens, if the cluster asks for one."`
	JWTAudience string `name:"jwt-audience" help:"The aud to put in tokens, if the cluster asks for one."`
}

// signer takes the key, issuer and audience from the local cluster, unless the flags give a key.
func (f tokenFlags) signer(local localFlags) (token.Config, error) {
	config := token.Config{Secret: f.JWTSecret, Issuer: f.JWTIssuer, Audience: f.JWTAudience}
	if config.Secret != "" {
		return config, nil
	}
	info, err := local.localCluster("--jwt-secret")
	config = token.Config{Secret: info.JWTSecret, Issuer: cmp.Or(f.JWTIssuer, info.JWTIssuer), Audience: cmp.Or(f.JWTAudience, info.JWTAudience)}
	return config, err
}

type tokenCommand struct {
	Shopper string        `arg:"" help:"The shopper's id."`
	TTL     time.Duration `name:"ttl" default:"24h" help:"How long the token is good for."`
	Claims  []string      `name:"claim" sep:"none" placeholder:"NAME=VALUE" help:"A claim for an audience, by name or JSON pointer. One that is repeated makes a list."`
	tokenFlags
	clientFlags
}

type signedToken struct {
	Token     string    `json:"token"`
	ShopperID string    `json:"shopper_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (c *tokenCommand) Run() error {
	if !sale.ValidShopperID(c.Shopper) {
		return sale.Invalid("<shopper>", "must be 1 to %d bytes of UTF-8", sale.MaxShopperIDBytes)
	}
	if c.TTL < time.Second {
		return sale.Invalid("--ttl", "must be at least 1s")
	}
	claims := map[string][]string{}
	for _, claim := range c.Claims {
		name, value, found := strings.Cut(claim, "=")
		if !found || name == "" {
			return sale.Invalid("--claim", "%q must be NAME=VALUE, such as tier=gold", claim)
		}
		if slices.Contains([]string{"sub", "exp", "nbf", "iss", "aud"}, token.ClaimPath(name)[0]) {
			return sale.Invalid("--claim", "%s is set by <shopper>, --ttl, --jwt-issuer or --jwt-audience, or not at all", name)
		}
		claims[name] = append(claims[name], value)
	}
	signer, err := c.signer(c.localFlags)
	if err != nil {
		return err
	}
	expires := time.Now().Add(c.TTL).UTC().Truncate(time.Second)
	signed := signedToken{Token: signer.SignWith(c.Shopper, expires, claims), ShopperID: c.Shopper, ExpiresAt: expires}
	return show(c.outputFlags, signed, func(s signedToken) string { return s.Token + "\n" })
}
