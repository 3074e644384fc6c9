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

	"github.com/gofiber/fiber/v2"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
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

func request(method string, headers map[string]string) *fiber.Ctx {
	raw := &fasthttp.RequestCtx{}
	raw.Request.Header.SetMethod(method)
	raw.Request.Header.SetHost("shop.example")
	for name, value := range headers {
		raw.Request.Header.Set(name, value)
	}
	return fiber.New().AcquireCtx(raw)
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
		got, err := v.verify(token, time.Now())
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
	_, err := v.verify(signText(secret, header, good), now)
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
		_, err := v.verify(token, now)
		assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), name)
	}
}

func TestIssuerAndAudienceBindSharedSecretTokens(t *testing.T) {
	v, expires := newVerifier(t, Config{Secret: secret, Issuer: "login", Audience: "shop"}), time.Now().Add(time.Hour)
	for _, signer := range []Config{{}, {Issuer: "login"}, {Issuer: "login", Audience: "blog"}, {Issuer: "other", Audience: "shop"}} {
		signer.Secret = secret
		_, err := v.verify(signer.Sign("a", expires), time.Now())
		assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), "%+v", signer)
	}
}

func TestACachedTokenStillExpires(t *testing.T) {
	v := newVerifier(t, Config{Secret: secret})
	token := signText(secret, `{"alg":"HS256","kid":"1"}`, `{"sub":"a","exp":2000}`)
	_, err := v.verify(token, time.Unix(1000, 0))
	require.NoError(t, err)
	v.cache.entries.Wait()
	_, cached := v.cache.get(token)
	require.True(t, cached)

	_, err = v.verify(token, time.Unix(2000, 0))
	assert.ErrorContains(t, err, "expired")
}

func TestShopperTakesACookieOnlyFromTheShopsOwnPages(t *testing.T) {
	v, token := newVerifier(t, Config{Secret: secret}), Sign(secret, "a", time.Now().Add(time.Hour))
	cookie := CookieName + "=" + token
	for _, test := range []struct {
		method  string
		headers map[string]string
		passes  bool
	}{
		{"POST", nil, false},
		{"POST", map[string]string{"Authorization": "Basic " + token}, false},
		{"POST", map[string]string{"Authorization": "bearer " + token, "Sec-Fetch-Site": "cross-site"}, true},
		{"POST", map[string]string{"Authorization": "Bearer wrong", "Cookie": cookie}, false},
		{"POST", map[string]string{"Cookie": cookie}, true},
		{"POST", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "same-origin"}, true},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "http://shop.example"}, true},
		{"POST", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "same-site"}, false},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "http://other.example"}, false},
		{"POST", map[string]string{"Cookie": cookie, "Origin": "null"}, false},
		{"GET", map[string]string{"Cookie": cookie, "Sec-Fetch-Site": "cross-site"}, true},
	} {
		id, err := v.Shopper(request(test.method, test.headers))
		if test.passes {
			assert.Equal(t, "a", id, test)
		} else {
			assert.Equal(t, sale.CodeUnauthorized, sale.CodeOf(err), test)
		}
	}
}

func BenchmarkShopperWithANewTokenEachTime(b *testing.B) {
	v, c := newVerifier(b, Config{Secret: secret}), request("POST", nil)
	headers := make([]string, 1<<12)
	for i := range headers {
		headers[i] = "Bearer " + Sign(secret, fmt.Sprint("shopper-", i), time.Now().Add(time.Hour))
	}
	b.Run("shortcut", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			c.Request().Header.Set("Authorization", headers[i%len(headers)])
			if _, err := v.Shopper(c); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if _, err := v.parse(headers[i%len(headers)][len("Bearer "):], time.Now()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
