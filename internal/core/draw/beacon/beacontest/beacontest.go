// Package beacontest runs a drand chain of a test's own, on loopback.
package beacontest

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cloudflare/circl/sign/bls"

	"flashsale/internal/core/draw/beacon"
)

// Beacon has a round each second.
type Beacon struct {
	beacon.Chain
	// URL is the chain's address.
	URL string
	// While Away it hangs up. While Lying it hands out another key, and signs with that.
	Away, Lying atomic.Bool

	key, otherKey *bls.PrivateKey[bls.KeyG2SigG1]
	server        *httptest.Server
}

// Start returns a beacon with a new key, for the caller to close.
func Start() *Beacon {
	b := &Beacon{key: newKey(), otherKey: newKey()}
	b.Chain = beacon.Chain{PublicKey: public(b.key), Period: 1, Genesis: time.Now().Unix() - 1000, Scheme: beacon.Scheme, GroupHash: "00"}
	b.Hash = b.Sum()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /"+b.Hash+"/info", b.info)
	routes.HandleFunc("GET /"+b.Hash+"/public/{round}", b.round)
	b.server = httptest.NewServer(routes)
	b.URL = b.server.URL + "/" + b.Hash
	return b
}

// Close stops the beacon.
func (b *Beacon) Close() { b.server.Close() }

// Sign returns the true signature of a round, due or not.
func (b *Beacon) Sign(round uint64) string { return sign(b.key, round) }

func (b *Beacon) info(w http.ResponseWriter, _ *http.Request) {
	chain := b.Chain
	chain.PublicKey = public(b.keyInUse())
	_ = json.NewEncoder(w).Encode(chain)
}

func (b *Beacon) round(w http.ResponseWriter, r *http.Request) {
	key := b.keyInUse()
	round, err := strconv.ParseUint(r.PathValue("round"), 10, 64)
	if err != nil || time.Now().Before(b.Due(round)) {
		w.WriteHeader(http.StatusTooEarly)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"round": round, "signature": sign(key, round)})
}

func (b *Beacon) keyInUse() *bls.PrivateKey[bls.KeyG2SigG1] {
	switch {
	case b.Away.Load():
		panic(http.ErrAbortHandler)
	case b.Lying.Load():
		return b.otherKey
	default:
		return b.key
	}
}

func newKey() *bls.PrivateKey[bls.KeyG2SigG1] {
	key, _ := bls.KeyGen[bls.KeyG2SigG1]([]byte(rand.Text()+rand.Text()), nil, nil) // It refuses only a short input.
	key.PublicKey()                                                                 // The first call writes, so it must not race.
	return key
}

func public(key *bls.PrivateKey[bls.KeyG2SigG1]) string {
	encoded, _ := key.PublicKey().MarshalBinary()
	return hex.EncodeToString(encoded)
}

func sign(key *bls.PrivateKey[bls.KeyG2SigG1], round uint64) string {
	return hex.EncodeToString(bls.Sign(key, beacon.Message(round)))
}
