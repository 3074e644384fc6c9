package token

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"flashsale/internal/core/sale"
)

// notBeforeLeeway admits a fresh token from a login whose clock runs ahead.
// Expiry gets no such allowance.
const notBeforeLeeway = 5 * time.Second

var asymmetricMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// Verifier tells which shopper a token belongs to.
type Verifier struct {
	config  Config
	methods []string
	plain   *plainVerifier // nil without a secret
	keys    *keySet        // nil without a key set
	cache   *cache
}

// NewVerifier checks the configuration and starts fetching the key set, without
// waiting for it. Background work stops when ctx ends; known keys go on working,
// so that requests can drain.
func NewVerifier(ctx context.Context, config Config) (*Verifier, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	cache, err := newCache(ctx)
	if err != nil {
		return nil, err
	}
	v := &Verifier{config: config, cache: cache}
	if config.Secret != "" {
		v.methods = append(v.methods, jwt.SigningMethodHS256.Alg())
		v.plain = newPlainVerifier(config)
	}
	if config.JWKSURL != "" {
		v.methods = append(v.methods, asymmetricMethods...)
		v.keys = newKeySet(config.JWKSURL, cmp.Or(config.Log, slog.Default()))
		go v.keys.run(ctx)
	}
	return v, nil
}

// Ready says why no token of the shop's login could pass now. A URL that fails
// is no reason while keys from an earlier fetch are at hand.
func (v *Verifier) Ready() error {
	if v.keys == nil {
		return nil
	}
	if cause := v.keys.unusable.Load(); cause != nil {
		return fmt.Errorf("no usable key at --jwks-url: %w", *cause)
	}
	return nil
}

// Verify returns the token's shopper id. Neither that nor anything else keeps the
// token's memory, which may be a request's. The error is unauthorized, or unavailable
// if the token needs a key set that cannot be fetched.
func (v *Verifier) Verify(token string, now time.Time) (string, error) {
	if v.plain != nil {
		if shopperID, ok := v.plain.verify(token, now); ok {
			return shopperID, nil
		}
	}
	var generation uint64
	if v.keys != nil {
		generation = v.keys.generation.Load()
	}
	if known, ok := v.cache.get(token); ok && known.generation == generation && now.Before(known.expires) {
		return known.shopperID, nil
	}
	found, err := v.parse(strings.Clone(token), now)
	if err != nil {
		return "", err
	}
	found.generation = generation
	v.cache.put(found, now)
	return found.shopperID, nil
}

// parse is the authority on what a good token is.
func (v *Verifier) parse(text string, now time.Time) (verified, error) {
	claims := jwt.MapClaims{}
	token, err := jwt.ParseWithClaims(text, claims, v.key,
		jwt.WithValidMethods(v.methods), jwt.WithStrictDecoding(), jwt.WithExpirationRequired(),
		jwt.WithLeeway(notBeforeLeeway), jwt.WithTimeFunc(func() time.Time { return now }))
	if err != nil {
		if errors.Is(err, jwt.ErrTokenSignatureInvalid) && v.keys != nil && token != nil && slices.Contains(asymmetricMethods, token.Method.Alg()) {
			v.keys.wanted.Send() // The key may have been replaced under the same id.
		}
		return verified{}, refusal(err)
	}
	expires, err := claims.GetExpirationTime()
	if err != nil || !now.Before(expires.Time) {
		return verified{}, refusal(jwt.ErrTokenExpired)
	}
	shared := token.Method == jwt.SigningMethodHS256
	if err := v.checkAddress(claims, shared && v.keys != nil); err != nil {
		return verified{}, err
	}
	shopperID, isString := claims["sub"].(string)
	switch {
	case claims["sub"] == nil:
		return verified{}, unauthorized("the token has no sub, which must be the shopper's id")
	case !isString:
		return verified{}, unauthorized(`the token's sub must be a string: "42", not 42`)
	case !sale.ValidShopperID(shopperID) || mended(shopperID, text):
		return verified{}, unauthorized("the token's sub must be 1 to 128 bytes of UTF-8")
	}
	if !shared && strings.HasPrefix(shopperID, LocalPrefix) {
		return verified{}, unauthorized("a sub that starts with %s belongs to built-in accounts", LocalPrefix)
	}
	return verified{token: text, shopperID: shopperID, expires: expires.Time}, nil
}

// key is asked only for the methods that are switched on, and never offers a
// public key as an HMAC secret.
func (v *Verifier) key(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodHS256 {
		return []byte(v.config.Secret), nil
	}
	return v.keys.find(token)
}

// checkAddress runs after the signature's check, so it quotes only what the shop's login wrote.
func (v *Verifier) checkAddress(claims jwt.MapClaims, optional bool) error {
	issuer, _ := claims.GetIssuer() // A claim of the wrong type matches nothing.
	audiences, _ := claims.GetAudience()
	for _, claim := range []struct {
		name, flag, wanted string
		given              []string
	}{{"iss", "--jwt-issuer", v.config.Issuer, []string{issuer}}, {"aud", "--jwt-audience", v.config.Audience, audiences}} {
		switch value, present := claims[claim.name]; {
		case claim.wanted == "", slices.Contains(claim.given, claim.wanted), !present && optional:
		case !present:
			return unauthorized("the token has no %s, and %s is %q", claim.name, claim.flag, claim.wanted)
		default:
			written, _ := json.Marshal(value) // It came as JSON.
			return unauthorized("the token's %s is %s, but %s is %q", claim.name, written, claim.flag, claim.wanted)
		}
	}
	return nil
}

// mended reports whether decoding put U+FFFD into the id in place of broken
// text, which would make different shoppers one.
func mended(shopperID, token string) bool {
	replacements := strings.Count(shopperID, "\uFFFD")
	if replacements == 0 {
		return false
	}
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	written := bytes.Count(claims, []byte("\uFFFD")) + bytes.Count(bytes.ToLower(claims), []byte(`\ufffd`))
	return err != nil || replacements > written
}

func refusal(err error) error {
	switch {
	case errors.Is(err, errKeySetUnreachable):
		return sale.Errorf(sale.CodeUnavailable, "the keys of the shop's login cannot be fetched")
	case errors.Is(err, jwt.ErrTokenExpired):
		return unauthorized("the token has expired")
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return unauthorized("the token is not valid yet")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return unauthorized("the token has no exp")
	case errors.Is(err, jwt.ErrInvalidType):
		return unauthorized("the token's exp and nbf must be numbers, in Unix seconds")
	case errors.Is(err, jwt.ErrTokenMalformed):
		return unauthorized("the token is malformed: it must be a signed JSON Web Token")
	default:
		return unauthorized("the token is not signed with a known key")
	}
}

func unauthorized(format string, args ...any) error {
	return sale.Errorf(sale.CodeUnauthorized, format, args...)
}
