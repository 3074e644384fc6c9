package token

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

// login is a shop's own login. It fails until it has published keys.
type login struct {
	document atomic.Pointer[[]byte]
	fetches  atomic.Int64
	config   Config
}

type signingKey struct {
	id      string
	method  jwt.SigningMethod
	private crypto.Signer
}

func startLogin(t *testing.T) *login {
	t.Helper()
	l := &login{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		l.fetches.Add(1)
		if document := l.document.Load(); document != nil {
			_, _ = w.Write(*document)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(server.Close)
	l.config = Config{JWKSURL: server.URL, Issuer: "login", Audience: "shop"}
	return l
}

func (l *login) publish(t *testing.T, keys ...signingKey) {
	t.Helper()
	set := jwkset.JWKSMarshal{Keys: []jwkset.JWKMarshal{{KTY: "RSA", KID: "broken"}}}
	for _, key := range keys {
		jwk, err := jwkset.NewJWKFromKey(key.private.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: key.id}})
		require.NoError(t, err)
		set.Keys = append(set.Keys, jwk.Marshal())
	}
	document, err := json.Marshal(set)
	require.NoError(t, err)
	l.document.Store(&document)
}

func newKey(t *testing.T, id string) signingKey {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return signingKey{id, jwt.SigningMethodEdDSA, private}
}

func (k signingKey) sign(t *testing.T, overrides jwt.MapClaims) string {
	t.Helper()
	claims := jwt.MapClaims{"sub": "a", "iss": "login", "aud": []string{"blog", "shop"}, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, overrides)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(k.method, claims)
	if k.id != "" {
		token.Header["kid"] = k.id
	}
	text, err := token.SignedString(k.private)
	require.NoError(t, err)
	return text
}

// codeFor returns "" for a token that passes.
func codeFor(v *Verifier, token string) sale.Code {
	_, err := v.Verify(token, time.Now())
	return sale.CodeOf(err)
}

func TestKeySetTokens(t *testing.T) {
	t.Parallel()
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	key, l := newKey(t, "ed"), startLogin(t)
	keys := []signingKey{key, {"rsa", jwt.SigningMethodRS256, rsaKey}, {"ec", jwt.SigningMethodES256, ecKey}}
	l.publish(t, keys...)
	v := newVerifier(t, l.config)

	for _, k := range append(keys, signingKey{"", jwt.SigningMethodRS256, rsaKey}) {
		assert.Empty(t, codeFor(v, k.sign(t, nil)), k.id)
	}
	for _, claims := range []jwt.MapClaims{{"iss": "other"}, {"iss": nil}, {"aud": "blog"}, {"aud": nil}, {"exp": nil}, {"exp": 1}, {"sub": "local:1"}} {
		assert.Equal(t, sale.CodeUnauthorized, codeFor(v, key.sign(t, claims)), claims)
	}
	assert.Equal(t, sale.CodeUnauthorized, codeFor(v, newKey(t, "ed").sign(t, nil)), "another key under a known id")
	noSecret := Config{Issuer: "login", Audience: "shop"}
	assert.Equal(t, sale.CodeUnauthorized, codeFor(v, noSecret.Sign("a", time.Now().Add(time.Hour))), "HS256 is off")
}

func TestASecretAndAKeySetWorkTogether(t *testing.T) {
	t.Parallel()
	key, l, expires := newKey(t, "1"), startLogin(t), time.Now().Add(time.Hour)
	l.publish(t, key)
	l.config.Secret = secret
	v := newVerifier(t, l.config)

	assert.Empty(t, codeFor(v, key.sign(t, nil)))
	assert.Empty(t, codeFor(v, l.config.Sign("local:1", expires)))
	assert.Empty(t, codeFor(v, Sign(secret, "a", expires)))
	assert.Equal(t, sale.CodeUnauthorized, codeFor(v, Config{Secret: secret, Audience: "blog"}.Sign("a", expires)))
}

func TestRotationAdmitsTheNewKeyAtOnceAndDropsTheOld(t *testing.T) {
	t.Parallel()
	old, next, l := newKey(t, "old"), newKey(t, "next"), startLogin(t)
	l.publish(t, old)
	v, oldToken := newVerifier(t, l.config), old.sign(t, nil)
	for range 2 { // The second time is sure to be cached under the loaded keys.
		require.Empty(t, codeFor(v, oldToken))
		v.cache.entries.Wait()
	}

	l.publish(t, next)
	assert.Empty(t, codeFor(v, next.sign(t, nil)))
	assert.Equal(t, sale.CodeUnauthorized, codeFor(v, oldToken))
}

func TestUnknownKeyIDsShareTheirFetches(t *testing.T) {
	t.Parallel()
	l := startLogin(t)
	l.publish(t, newKey(t, "1"))
	began, v := time.Now(), newVerifier(t, l.config)
	var requests sync.WaitGroup
	for i := range 200 {
		token := newKey(t, fmt.Sprint("unknown-", i)).sign(t, nil)
		requests.Go(func() { assert.Equal(t, sale.CodeUnauthorized, codeFor(v, token)) })
	}
	requests.Wait()
	assert.LessOrEqual(t, l.fetches.Load(), 1+int64(time.Since(began)/fetchSpacing))
}

func TestAnUnreachableKeySetIsUnavailableAndKnownKeysStay(t *testing.T) {
	t.Parallel()
	key, l := newKey(t, "1"), startLogin(t)
	v := newVerifier(t, l.config)
	assert.Equal(t, sale.CodeUnavailable, codeFor(v, key.sign(t, nil)))

	l.publish(t, key)
	assert.Empty(t, codeFor(v, key.sign(t, nil)))

	l.document.Store(new([]byte("<html>maintenance</html>")))
	assert.Equal(t, sale.CodeUnavailable, codeFor(v, newKey(t, "2").sign(t, nil)))
	assert.Empty(t, codeFor(v, key.sign(t, jwt.MapClaims{"sub": "b"})))
	assert.NoError(t, v.Ready())
}

func TestCertificateFieldsAreIgnored(t *testing.T) {
	t.Parallel()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	chain := fmt.Sprintf(`"x5c":[%q]`, base64.StdEncoding.EncodeToString(certificate))
	for _, fields := range []string{
		chain + fmt.Sprintf(`,"x5t":%q`, encode(fmt.Appendf(nil, "%X", sha1.Sum(certificate)))),
		chain + `,"x5t#S256":"AA=="`, `"x5c":"not a list"`, `"x5u":"certificates.pem"`,
	} {
		l := startLogin(t)
		l.document.Store(new(fmt.Appendf(nil, `{"keys":[{"kid":7},{"kty":"RSA","kid":"1","e":"AQAB","n":%q,%s}]}`, encode(private.N.Bytes()), fields)))
		assert.Empty(t, codeFor(newVerifier(t, l.config), signingKey{"1", jwt.SigningMethodRS256, private}.sign(t, nil)), fields)
	}
}

func TestReadySaysWhyThereIsNoKey(t *testing.T) {
	t.Parallel()
	assert.NoError(t, newVerifier(t, Config{Secret: secret}).Ready())
	for cause, document := range map[string]string{
		"502 Bad Gateway":        "",
		"not a JSON Web Key Set": "<html>Sign in</html>",
		"give its jwks_uri":      `{"issuer":"login","jwks_uri":"/keys"}`,
		"no public signing key":  `{"keys":[{"kty":"oct","k":"AAAA"}]}`,
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			l := startLogin(t)
			if document != "" {
				l.document.Store(new([]byte(document)))
			}
			v := newVerifier(t, l.config)
			require.Error(t, v.Ready())
			require.EventuallyWithT(t, func(t *assert.CollectT) { assert.ErrorContains(t, v.Ready(), cause) }, time.Minute, time.Millisecond)
			l.publish(t, newKey(t, "1"))
			require.Eventually(t, func() bool { return v.Ready() == nil }, time.Minute, time.Millisecond)
		})
	}
}

func TestARefusalNamesTheClaim(t *testing.T) {
	t.Parallel()
	key, l := newKey(t, "1"), startLogin(t)
	l.publish(t, key)
	v := newVerifier(t, l.config)
	for detail, claims := range map[string]jwt.MapClaims{
		`the token has no aud, and --jwt-audience is "shop"`:         {"aud": nil},
		`the token's aud is "account", but --jwt-audience is "shop"`: {"aud": "account"},
		`the token's aud is ["a","b"], but --jwt-audience is "shop"`: {"aud": []string{"a", "b"}},
		`the token has no iss, and --jwt-issuer is "login"`:          {"iss": nil},
		`the token's iss is "login/", but --jwt-issuer is "login"`:   {"iss": "login/"},
		`the token's iss is ["login"], but --jwt-issuer is "login"`:  {"iss": []string{"login"}},
		`the token's sub must be a string: "42", not 42`:             {"sub": 42},
		`the token has no sub, which must be the shopper's id`:       {"sub": nil},
		`the token's exp and nbf must be numbers, in Unix seconds`:   {"exp": "2040-01-01"},
	} {
		_, err := v.Verify(key.sign(t, claims), time.Now())
		assert.EqualError(t, err, detail)
	}
}
