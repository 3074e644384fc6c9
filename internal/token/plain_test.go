package token

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var usualTokens = [][2]string{
	{`{"alg":"HS256","typ":"JWT"}`, `{"sub":"a","exp":2000}`},
	{`{"typ":"JWT","alg":"HS256"}`, `{"sub": "张三", "exp": 2000, "iat": 900, "nbf": 1000}`},
	{`{"alg":"HS256"}`, `{"exp":2000,"iss":"login","aud":"shop","jti":"x","sub":"a"}`},
	{`{"alg":"HS256"}`, `{"sub":"a","exp":2000,"student":true,"vip":false,"groups":["x", 7],"roles":[]}`},
}

// requireAgreement reports whether the shortcut accepted the token.
func requireAgreement(t *testing.T, v *Verifier, token string) bool {
	t.Helper()
	now := time.Unix(1000, 0)
	shopperID, accepted := v.plain.verify(token, now)
	if accepted {
		found, err := v.parse(token, now)
		require.NoError(t, err, token)
		require.Equal(t, found.shopperID, shopperID, token)
	}
	return accepted
}

func TestTheShortcutTakesWhatCommonLibrariesSign(t *testing.T) {
	v := newVerifier(t, Config{Secret: secret})
	for _, parts := range usualTokens {
		assert.True(t, requireAgreement(t, v, signText(secret, parts[0], parts[1])), parts)
	}
}

func TestTheShortcutAcceptsNothingThatTheLibraryRefuses(t *testing.T) {
	verifiers := []*Verifier{newVerifier(t, Config{Secret: secret}), newVerifier(t, Config{Secret: secret, Issuer: "login", Audience: "shop"})}
	pieces := append(strings.Split(`{ } [ ] , : " \ - . 0 9 e null \u0062 "sub":"b", "sub":"", "sub":1, "SUB":"b", "exp":1000, ,"exp":999 ,"exp":9999999999999 ,"nbf":1010 ,"nbf":"1" ,"iat":"x" ,"iss":"x" ,"aud":"x" ,"sub":"c"`, " "), "", " ", "\n", "\xff")
	random := rand.New(rand.NewPCG(1, 2))
	mutate := func(text string) string {
		at := random.IntN(len(text))
		return text[:at] + pieces[random.IntN(len(pieces))] + text[at+random.IntN(2):]
	}
	accepted := 0
	for range 50_000 {
		parts := usualTokens[random.IntN(len(usualTokens))]
		claims := parts[1]
		for range random.IntN(3) {
			claims = mutate(claims)
		}
		token := signText(secret, parts[0], claims)
		if random.IntN(4) == 0 {
			token = mutate(token)
		}
		if requireAgreement(t, verifiers[random.IntN(2)], token) {
			accepted++
		}
	}
	assert.Greater(t, accepted, 5000, "too few accepted tokens to show anything")
}

func FuzzTheShortcutAgreesWithTheLibrary(f *testing.F) {
	for _, parts := range usualTokens {
		f.Add(parts[0], parts[1])
	}
	v := newVerifier(f, Config{Secret: secret})
	f.Fuzz(func(t *testing.T, header, claims string) { requireAgreement(t, v, signText(secret, header, claims)) })
}
