package beacon_test

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cloudflare/circl/ecc/bls12381"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/draw/beacon/beacontest"
)

// Quicknet's round 1000, as the League of Entropy published it.
const (
	publishedSignature  = "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39"
	publishedRandomness = "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd"
)

func TestAPublishedRoundOfQuicknetIsAcceptedInOneSpellingOnly(t *testing.T) {
	quicknet := beacon.Quicknet()
	require.NoError(t, quicknet.Usable())
	assert.Equal(t, quicknet.Hash, quicknet.Sum())
	randomness, err := quicknet.Randomness(1000, publishedSignature)
	require.NoError(t, err)
	assert.Equal(t, publishedRandomness, randomness)

	_, err = quicknet.Randomness(1001, publishedSignature)
	assert.EqualError(t, err, "the signature of round 1001 is not the chain's")

	var point bls12381.G1
	signed, _ := hex.DecodeString(publishedSignature)
	require.NoError(t, point.SetBytes(signed))
	for _, other := range []string{"", "zz", publishedSignature[2:], publishedSignature + "00", hex.EncodeToString(point.Bytes()), "c0" + strings.Repeat("0", 94)} {
		_, err = quicknet.Randomness(1000, other)
		assert.Error(t, err, other)
	}
}

func TestRoundFromIsTheFirstRoundThatIsNotEarlier(t *testing.T) {
	quicknet := beacon.Quicknet()
	due := time.Unix(1692803367+999*3, 0).UTC()
	assert.Equal(t, due, quicknet.Due(1000))
	for offset, round := range map[time.Duration]uint64{
		-3 * time.Second: 999, -2999 * time.Millisecond: 1000, 0: 1000, time.Millisecond: 1001, -24 * time.Hour: 1,
	} {
		assert.Equal(t, round, quicknet.RoundFrom(due.Add(offset)), offset)
	}
}

func TestARelayIsBelievedOnlyWithTheChainsSignature(t *testing.T) {
	own := beacontest.Start()
	defer own.Close()
	relay, err := beacon.NewRelay(own.URL + "/")
	require.NoError(t, err)
	chain, err := relay.Chain(t.Context())
	require.NoError(t, err)
	require.Equal(t, own.Chain, chain)
	signature, _, err := relay.Round(t.Context(), chain, 7)
	require.NoError(t, err)
	assert.Equal(t, own.Sign(7), signature)

	_, _, err = relay.Round(t.Context(), chain, 1_000_000)
	assert.EqualError(t, err, "the beacon answers /public/1000000 with status 425")

	own.Lying.Store(true)
	again, err := relay.Chain(t.Context())
	require.NoError(t, err)
	assert.Equal(t, chain, again)
	_, _, err = relay.Round(t.Context(), chain, 7)
	assert.ErrorContains(t, err, "is not the chain's")

	own.Away.Store(true)
	_, _, err = relay.Round(t.Context(), chain, 7)
	assert.ErrorAs(t, err, new(beacon.Unreachable))
}

func TestWhatARelaySaysOfItsChainIsChecked(t *testing.T) {
	own := beacontest.Start()
	own.Close()
	ask := func(path string, change func(*beacon.Chain)) (beacon.Chain, error) {
		said := own.Chain
		change(&said)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(said) }))
		defer server.Close()
		relay, err := beacon.NewRelay(server.URL + path)
		require.NoError(t, err)
		return relay.Chain(t.Context())
	}
	chain, err := ask("", func(c *beacon.Chain) { c.Hash = beacon.Quicknet().Hash })
	require.NoError(t, err)
	assert.Equal(t, beacon.Quicknet(), chain, "nobody else's key passes for quicknet's")

	_, err = ask("/"+strings.Repeat("0", 64), func(*beacon.Chain) {})
	assert.ErrorContains(t, err, "another chain than its address names")
	for refusal, change := range map[string]func(*beacon.Chain){
		"not those of its chain's hash": func(c *beacon.Chain) { c.PublicKey = beacon.Quicknet().PublicKey },
		"is understood":                 func(c *beacon.Chain) { c.Scheme = "pedersen-bls-chained" },
		"lacks a hash, a period":        func(c *beacon.Chain) { c.Period = 0; c.Hash = c.Sum() },
		"not a key":                     func(c *beacon.Chain) { c.PublicKey = "00"; c.Hash = c.Sum() },
		"does not answer":               func(c *beacon.Chain) { c.GroupHash = strings.Repeat("0", 20_000) },
	} {
		_, err := ask("", change)
		assert.ErrorContains(t, err, refusal)
	}
	for _, address := range []string{"", "quicknet", own.Hash, own.URL + "/public/latest"} {
		_, err := beacon.NewRelay(address)
		assert.ErrorContains(t, err, "a chain's address", address)
	}
}
