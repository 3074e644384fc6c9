package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"flashsale/internal/core/sale"
)

const secret = "0123456789abcdef0123456789abcdef"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newVerifier(tb testing.TB, config Config) *Verifier {
	tb.Helper()
	config.Log = slog.New(slog.DiscardHandler)
	v, err := NewVerifier(tb.Context(), config)
	require.NoError(tb, err)
	return v
}

// signText signs a header and claims exactly as they are written.
func signText(key, header, claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(header)) + "." + encode([]byte(claims))
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

func TestNewVerifierNamesTheMissingOrWeakKey(t *testing.T) {
	for want, config := range map[string]Config{
		"set --jwt-secret or --jwks-url": {},
		"at least 32 bytes":              {Secret: secret[1:]},
		"needs --jwt-issuer":             {JWKSURL: "http://127.0.0.1/keys", Audience: "shop"},
		"and --jwt-audience":             {JWKSURL: "http://127.0.0.1/keys", Issuer: "login"},
		"http:// or https://":            {JWKSURL: "keys.json", Issuer: "login", Audience: "shop"},
	} {
		_, err := NewVerifier(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}

func TestSignedTokensVerifyHereAndInTheLibrary(t *testing.T) {
	config := Config{Secret: secret, Issuer: "login", Audience: "shop"}
	v := newVerifier(t, config)
	for _, id := range []string{"a", "local:1", "张三", `<"quoted">\`, "trailing ", "\uFFFD", strings.Repeat("x", 128)} {
		token := config.Sign(id, time.Now().Add(time.Hour))
		got, err := v.Verify(token, time.Now())
		require.NoError(t, err, id)
		assert.Equal(t, id, got)
		_, err = jwt.Parse(token, func(*jwt.Token) (any, error) { return []byte(secret), nil },
			jwt.WithSubject(id), jwt.WithIssuer("login"), jwt.WithAudience("shop"))
		assert.NoError(t, err)
	}
}

func TestBadTokensAreUnauthorized(t *testing.T) {
	const header, good = `{"alg":"HS256","typ":"JWT"}`, `{"sub":"a","exp":2000}`
	v, now := newVerifier(t, Config{Secret: secret}), time.Unix(1000, 0)
	_, err := v.Verify(signText(secret, header, good), now)
	require.NoError(t, err)

	hs512, err := jwt.NewWithClaims(jwt.SigningMethodHS512, jwt.MapClaims{"sub": "a", "exp": 2000}).SignedString([]byte(secret))
	require.NoError(t, err)
	unsigned := signText(secret, `{"alg":"none"}`, good)
	for name, token := range map[string]string{
		"not a token":       "hello",
		"another key":       signText(secret+"x", header, good),
		"cut short":         signText(secret, header, good)[:80],
		"alg none":          unsigned[:strings.LastIndex(unsigned, ".")+1],
		"HS512":             hs512,
		"RS256 with no set": signText(secret, `{"alg":"RS256"}`, good),
		"no exp":            signText(secret, header, `{"sub":"a"}`),
		"exp as text":       signText(secret, header, `{"sub":"a","exp":"2000"}`),
		"expires now":       signText(secret, header, `{"sub":"a","exp":1000}`),
		"not valid yet":     signText(secret, header, `{"sub":"a","exp":2000,"nbf":1100}`),
		"no sub":            signText(secret, header, `{"exp":2000}`),
		"sub in capitals":   signText(secret, header, `{"SUB":"a","exp":2000}`),
		"sub as number":     signText(secret, header, `{"sub":7,"exp":2000}`),
		"sub too long":      Sign(secret, strings.Repeat("x", 129), time.Unix(2000, 0)),
		"sub not UTF-8":     signText(secret, header, "{\"sub\":\"a\xff\",\"exp\":2000}"),
		"half a surrogate":  signText(secret, header, `{"sub":"\ud800","exp":2000}`),
	} {
		_, err := v.Verify(token, now)
		assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), name)
	}
}

func TestIssuerAndAudienceBindSharedSecretTokens(t *testing.T) {
	v, expires := newVerifier(t, Config{Secret: secret, Issuer: "login", Audience: "shop"}), time.Now().Add(time.Hour)
	for _, signer := range []Config{{}, {Issuer: "login"}, {Issuer: "login", Audience: "blog"}, {Issuer: "other", Audience: "shop"}} {
		signer.Secret = secret
		_, err := v.Verify(signer.Sign("a", expires), time.Now())
		assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), "%+v", signer)
	}
}

func TestACachedTokenStillExpires(t *testing.T) {
	v := newVerifier(t, Config{Secret: secret})
	token := signText(secret, `{"alg":"HS256","kid":"1"}`, `{"sub":"a","exp":2000}`)
	_, err := v.Verify(token, time.Unix(1000, 0))
	require.NoError(t, err)
	v.cache.entries.Wait()
	_, cached := v.cache.get(token)
	require.True(t, cached)

	_, err = v.Verify(token, time.Unix(2000, 0))
	assert.ErrorContains(t, err, "expired")
}

func BenchmarkANewTokenEachTime(b *testing.B) {
	v, tokens := newVerifier(b, Config{Secret: secret}), make([]string, 1<<12)
	for i := range tokens {
		tokens[i] = Sign(secret, fmt.Sprint("shopper-", i), time.Now().Add(time.Hour))
	}
	b.Run("shortcut", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if _, err := v.Verify(tokens[i%len(tokens)], time.Now()); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if _, err := v.parse(tokens[i%len(tokens)], time.Now()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
