// Package beacon reads a drand chain: random numbers that a group of strangers
// publishes in rounds, and that nobody knows before their time.
package beacon

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/cloudflare/circl/sign/bls"
)

// Scheme is the one way of signing that is understood, which is quicknet's.
const Scheme = "bls-unchained-g1-rfc9380"

// Chain is what a beacon says of itself, in drand's own spelling.
type Chain struct {
	Hash      string `json:"hash"`
	PublicKey string `json:"public_key"`
	// Period is the seconds between rounds, and Genesis the Unix time of the first.
	Period    uint32 `json:"period"`
	Genesis   int64  `json:"genesis_time"`
	Scheme    string `json:"schemeID"`
	GroupHash string `json:"groupHash,omitempty"`
	Metadata  struct {
		Name string `json:"beaconID"`
	} `json:"metadata,omitzero"`
}

// Quicknet returns the League of Entropy's chain. No relay is asked about it.
func Quicknet() Chain {
	chain := Chain{
		Hash: "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
		PublicKey: "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451" +
			"0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
		Period: 3, Genesis: 1692803367, Scheme: Scheme,
		GroupHash: "f477d5c89f21a17c863a7f937c6a6d15859414d2be09cd448d4279af331c5d3e",
	}
	chain.Metadata.Name = "quicknet"
	return chain
}

// IsHash reports whether text is a SHA-256 in lower-case hex.
func IsHash(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size && hex.EncodeToString(sum) == text
}

// Sum returns the hash that drand names a chain with these values by.
func (c Chain) Sum() string {
	content := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, c.Period), uint64(c.Genesis))
	content, _ = hex.AppendDecode(content, []byte(c.PublicKey+c.GroupHash)) // What is not hex gives another hash.
	if c.Metadata.Name != "default" {
		content = append(content, c.Metadata.Name...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// Usable says why the chain's rounds could not be checked, or returns nil.
func (c Chain) Usable() error {
	switch {
	case c.Scheme != Scheme:
		return fmt.Errorf("the chain signs by %.40q, and only %s is understood", c.Scheme, Scheme)
	case !IsHash(c.Hash) || c.Period == 0 || c.Genesis <= 0:
		return errors.New("the chain lacks a hash, a period or a genesis_time")
	}
	_, err := c.key()
	return err
}

func (c Chain) key() (*bls.PublicKey[bls.KeyG2SigG1], error) {
	key := new(bls.PublicKey[bls.KeyG2SigG1])
	encoded, err := hex.DecodeString(c.PublicKey)
	if err != nil || key.UnmarshalBinary(encoded) != nil || !key.Validate() {
		return nil, errors.New("the chain's public_key is not a key")
	}
	return key, nil
}

// Due returns the time at which a round is published.
func (c Chain) Due(round uint64) time.Time {
	return time.Unix(c.Genesis+int64(round-1)*int64(c.Period), 0).UTC()
}

// RoundFrom returns the first round that is not due before t.
func (c Chain) RoundFrom(t time.Time) uint64 {
	round := uint64(max(t.Unix()-c.Genesis, 0))/uint64(c.Period) + 1
	if c.Due(round).Before(t) {
		round++
	}
	return round
}

// Message returns what the chain signs for a round.
func Message(round uint64) []byte {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(nil, round))
	return sum[:]
}

// signatureBytes is the size of a compressed point. The same signature can also be
// written at twice the length, which would give a second randomness to choose from.
const signatureBytes = 48

// Randomness returns the randomness of a round, if the signature is the chain's for it.
func (c Chain) Randomness(round uint64, signature string) (string, error) {
	key, err := c.key()
	if err != nil {
		return "", err
	}
	signed, err := hex.DecodeString(signature)
	if err != nil || len(signed) != signatureBytes || !bls.Verify(key, Message(round), signed) {
		return "", fmt.Errorf("the signature of round %d is not the chain's", round)
	}
	return fmt.Sprintf("%x", sha256.Sum256(signed)), nil
}
