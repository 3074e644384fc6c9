package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

const loginIssuer, loginAudience = "https://login.shop.example", "flashsale"

// loginKey is a signing key of the shop's own login.
type loginKey struct {
	id      string
	method  jwt.SigningMethod
	private any
}

func (k loginKey) sign(t *testing.T, shopper, issuer, audience string) string {
	t.Helper()
	token := jwt.NewWithClaims(k.method, jwt.RegisteredClaims{
		Subject: shopper, Issuer: issuer, Audience: []string{audience}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour)),
	})
	token.Header["kid"] = k.id
	signed, err := token.SignedString(k.private)
	require.NoError(t, err)
	return signed
}

func publicKeySet(t *testing.T, keys ...loginKey) *string {
	t.Helper()
	set := jwkset.NewMemoryStorage()
	for _, key := range keys {
		jwk, err := jwkset.NewJWKFromKey(key.private, jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: key.id}})
		require.NoError(t, err)
		require.NoError(t, set.KeyWrite(t.Context(), jwk))
	}
	document, err := set.JSONPublic(t.Context())
	require.NoError(t, err)
	return new(string(document))
}

func TestAShopsOwnLoginRotatesItsKeys(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	curveKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	older, newer := loginKey{"2026", jwt.SigningMethodRS256, rsaKey}, loginKey{"2027", jwt.SigningMethodES256, curveKey}
	var published atomic.Pointer[string]
	published.Store(publicKeySet(t, older))
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, *published.Load()) }))
	t.Cleanup(login.Close)

	flags := []string{"--jwt-secret=", "--jwks-url", login.URL, "--jwt-issuer", loginIssuer, "--jwt-audience", loginAudience}
	node, orders := c.StartService(t, sale.RoleNode, flags...), c.StartService(t, sale.RoleOrderService, flags...)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 10)))
	harness.Await(t, c, node.URL+"/api/v1/activities/"+shop.ID, "", func(listed sale.ShopActivity) bool { return listed.Items[0].ClaimURL != "" })
	claim := func(bearer string) *harness.Reply {
		return c.Do(t, harness.Request{Method: http.MethodPost, Path: node.URL + shop.Items[0].ClaimURL, Token: bearer})
	}
	requireShopper := func(bearer, shopper string) {
		id := claim(bearer).Require(t, http.StatusAccepted).OrderID()
		own := c.Do(t, harness.Request{Method: http.MethodGet, Path: orders.URL + orderPath(id), Token: bearer})
		assert.Equal(t, shopper, harness.Decode[sale.Order](t, own).ShopperID)
	}
	requireStranger := func(bearer string) {
		claim(bearer).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
		c.Do(t, harness.Request{Method: http.MethodGet, Path: orders.URL + "/api/v1/orders", Token: bearer}).
			RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	}

	alice := older.sign(t, "auth0|alice", loginIssuer, loginAudience)
	requireShopper(alice, "auth0|alice")
	requireStranger(older.sign(t, "bob", "https://login.other.example", loginAudience))
	requireStranger(older.sign(t, "bob", loginIssuer, "another-app"))
	requireStranger(c.Token("bob"))

	published.Store(publicKeySet(t, newer))
	requireShopper(newer.sign(t, "bob", loginIssuer, loginAudience), "bob")
	requireStranger(alice)

	login.Close()
	requireShopper(newer.sign(t, "carol", loginIssuer, loginAudience), "carol")
	requireUnits(t, c, shop.ID, sale.Counts{Available: 7, Sold: 3})
}
