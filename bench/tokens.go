package main

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"flashsale/bench/report"
	"flashsale/internal/token"
	"flashsale/internal/tools/load"
)

const (
	loginIssuer, loginAudience = "https://login.example.com", "flashsale"
	// signedPerSecond sizes a run, as RSA signs slowly. A node that uses them all up is timed until then.
	signedPerSecond = 15_000
)

// tokens compares wins by the algorithm of the shoppers' tokens. They are signed
// once, and each round has a new node, which has seen none of them.
func (r *rates) tokens(ctx context.Context) error {
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(rsaErr, ecErr); err != nil {
		return err
	}
	count := max(r.scaled(signedPerSecond*r.Seconds), 4*connections)
	note("signing %d tokens of each kind", count)
	keys := jwkset.NewMemoryStorage()
	shoppers := map[report.ID]load.Shoppers{report.WinsHS256: load.NewShoppers(count, func(id string) string {
		return token.Config{Secret: r.info.JWTSecret, Issuer: loginIssuer, Audience: loginAudience}.Sign(id, r.expires)
	})}
	for id, kind := range map[report.ID]struct {
		method jwt.SigningMethod
		key    crypto.Signer
	}{report.WinsRS256: {jwt.SigningMethodRS256, rsaKey}, report.WinsES256: {jwt.SigningMethodES256, ecKey}} {
		public, err := jwkset.NewJWKFromKey(kind.key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: kind.method.Alg()}})
		if err == nil {
			err = keys.KeyWrite(ctx, public)
		}
		if err != nil {
			return err
		}
		shoppers[id] = load.NewShoppers(count, func(id string) string {
			unsigned := jwt.NewWithClaims(kind.method, jwt.MapClaims{"sub": id, "exp": r.expires.Unix(), "iss": loginIssuer, "aud": loginAudience})
			unsigned.Header["kid"] = kind.method.Alg()
			signed, _ := unsigned.SignedString(kind.key) // The key fits the method.
			return signed
		})
	}
	keySet, err := keys.JSONPublic(ctx)
	if err != nil {
		return err
	}
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(keySet) }))
	defer login.Close()

	for n := range r.Rounds {
		if err := r.tokenRound(ctx, n, login.URL, shoppers, count); err != nil {
			return err
		}
	}
	return nil
}

func (r *rates) tokenRound(ctx context.Context, round int, keySetURL string, shoppers map[report.ID]load.Shoppers, count int) error {
	node, stop, err := r.startNode(ctx, "node-keys", "--jwks-url", keySetURL, "--jwt-issuer", loginIssuer, "--jwt-audience", loginAudience)
	if err != nil {
		return err
	}
	defer stop()
	url, own := "http://"+node.Addr, r.nodes
	client, err := r.newClient(url)
	if err != nil {
		return err
	}
	r.nodes = append(slices.Clone(own), client) // A new sale is awaited on these.
	defer func() { r.nodes = own }()
	if _, err := r.wins(url)(ctx, warmUp); err != nil {
		return err
	}

	var laps []lap
	for _, id := range []report.ID{report.WinsRS256, report.WinsHS256, report.WinsES256} {
		laps = append(laps, lap{id, func(ctx context.Context, duration time.Duration) (float64, error) {
			target, err := r.openHotItem(ctx)
			if err != nil {
				return 0, err
			}
			claims := make([]load.Request, count)
			for n := range claims {
				claims[n] = load.Request{Method: http.MethodPost, Path: target.ClaimURL, Token: shoppers[id].Token(n)}
			}
			rate, _, err := r.countWins(ctx, target, duration, func() (burst, error) { return r.wrk.sendOnce(ctx, url, claims, duration) })
			return rate, err
		}})
	}
	if got := r.round(ctx, inTurn(laps, round), r.runTime()); len(got) == len(laps) {
		noteFigures(got)
		r.add(report.RS256Ratio, got[report.WinsRS256]/got[report.WinsHS256])
		r.add(report.ES256Ratio, got[report.WinsES256]/got[report.WinsHS256])
	}
	return nil
}
