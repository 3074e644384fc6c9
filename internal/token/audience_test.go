package token

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func TestAnAudienceMatchesAClaimAsText(t *testing.T) {
	signed := signText(secret, `{"alg":"HS256"}`, `{"sub":"a","tier":"gold","student":true,"level":3,"id":9007199254740993,"none":null,
		"groups":["x",7,["deep"]],"https://shop.example/t*":"vip","realm":{"roles":["staff"],"a/b~":"y"},"text":"{\"k\":\"v\"}","city":"\u4e0a\u6d77"}`)
	for _, c := range []struct {
		claim, value string
		want         bool
	}{
		{"tier", "gold", true}, {"tier", "Gold", false}, {"tier", "gol", false}, {"Tier", "gold", false}, {"t*", "gold", false},
		{"student", "true", true}, {"student", "false", false}, {"level", "3", true},
		{"id", "9007199254740993", true}, {"id", "9007199254740992", false},
		{"none", "null", false}, {"missing", "", false}, {"city", "上海", true},
		{"groups", "x", true}, {"groups", "7", true}, {"groups", "deep", false}, {"/groups/0", "x", true}, {"/groups/#", "3", false},
		{"https://shop.example/t*", "vip", true}, {"realm.roles", "staff", false},
		{"/realm/roles", "staff", true}, {"/realm/a~1b~0", "y", true}, {"/realm", "y", false}, {"/text/k", "v", false},
	} {
		assert.Equal(t, c.want, InAudience(signed, &sale.Audience{Claim: c.claim, AnyOf: []string{"other", c.value}}), "%+v", c)
	}
	assert.True(t, InAudience(signed, nil))
}

func TestSignedClaimsAreFoundAgain(t *testing.T) {
	signed := Config{Secret: secret}.SignWith("a", time.Now().Add(time.Hour), map[string][]string{"tier": {`g"old`}, "groups": {"x", "y"}, "/realm/roles": {"staff"}, "/realm/a~1b": {"z"}})
	_, err := newVerifier(t, Config{Secret: secret}).Verify(signed, time.Now())
	require.NoError(t, err)
	assert.True(t, InAudience(signed, &sale.Audience{Claim: "tier", AnyOf: []string{`g"old`}}))
	assert.True(t, InAudience(signed, &sale.Audience{Claim: "/groups/1", AnyOf: []string{"y"}}))
	assert.True(t, InAudience(signed, &sale.Audience{Claim: "/realm/roles", AnyOf: []string{"staff"}}))
	assert.True(t, InAudience(signed, &sale.Audience{Claim: "/realm/a~1b", AnyOf: []string{"z"}}))
}
