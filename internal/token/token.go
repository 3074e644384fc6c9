// Package token signs and verifies shoppers' JSON Web Tokens: HS256 under a
// shared secret, and asymmetric ones under the key set of the shop's own login.
package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"flashsale/internal/core/sale"
)

const (
	// CookieName is the cookie in which the shop page keeps its token.
	CookieName = "flashsale_token"
	// LocalPrefix starts the shopper ids of built-in accounts.
	LocalPrefix = "local:"

	minSecretBytes = 32
	// hs256Header is {"alg":"HS256","typ":"JWT"}, encoded.
	hs256Header = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
)

// Config names the keys that tokens may be signed with: Secret, JWKSURL or both.
type Config struct {
	Secret  string
	JWKSURL string
	// Issuer and Audience, when set, must be in every token. Only beside a key
	// set, whose login they describe, may HS256 tokens leave them out.
	Issuer   string
	Audience string
	Log      *slog.Logger
}

func (c Config) check() error {
	if c.Secret == "" && c.JWKSURL == "" {
		return errors.New("shoppers' tokens need a key: set --jwt-secret or --jwks-url")
	}
	if c.Secret != "" && len(c.Secret) < minSecretBytes {
		return fmt.Errorf("--jwt-secret must be at least %d bytes", minSecretBytes)
	}
	if c.JWKSURL == "" {
		return nil
	}
	if !sale.IsWebURL(c.JWKSURL) {
		return errors.New("--jwks-url must be an http:// or https:// URL")
	}
	if c.Issuer == "" || c.Audience == "" {
		return errors.New("--jwks-url needs --jwt-issuer and --jwt-audience")
	}
	return nil
}

// Sign returns an HS256 token for the shopper.
func Sign(secret, shopperID string, expires time.Time) string {
	return Config{Secret: secret}.Sign(shopperID, expires)
}

// Sign returns an HS256 token for the shopper, with the issuer and audience if set.
func (c Config) Sign(shopperID string, expires time.Time) string {
	return c.SignWith(shopperID, expires, nil)
}

// SignWith is Sign with more claims, named as audiences name them. One with several values becomes a list.
func (c Config) SignWith(shopperID string, expires time.Time, more map[string][]string) string {
	claims, _ := json.Marshal(struct { //nolint:errchkjson // Strings and a number always encode.
		Subject  string `json:"sub"`
		Expires  int64  `json:"exp"`
		Issuer   string `json:"iss,omitempty"`
		Audience string `json:"aud,omitempty"`
	}{shopperID, expires.Unix(), c.Issuer, c.Audience})
	if len(more) > 0 {
		object, _ := json.Marshal(nest(more)) //nolint:errchkjson // As above.
		claims = append(append(claims[:len(claims)-1], ','), object[1:]...)
	}
	token := base64.RawURLEncoding.AppendEncode([]byte(hs256Header+"."), claims)
	mac := hmac.New(sha256.New, []byte(c.Secret))
	mac.Write(token)
	return string(base64.RawURLEncoding.AppendEncode(append(token, '.'), mac.Sum(nil)))
}
