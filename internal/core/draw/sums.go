// Package draw has the sums that give a draw's entries their order, the record
// that is published of it, and the check that anyone can make of that record.
package draw

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"

	"flashsale/internal/core/sale"
)

// NewSecret returns 256 random bits, in hex.
func NewSecret() string {
	var bits [32]byte
	_, _ = rand.Read(bits[:]) // crypto/rand does not fail.
	return hex.EncodeToString(bits[:])
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Commitment binds the operator to a secret without giving it away.
func Commitment(secret string) string { return hash(secret) }

// Seed is what a draw's order follows from. Randomness is empty with no beacon.
func Seed(secret, entriesSHA256, randomness string) string {
	return hash(secret + ":" + entriesSHA256 + ":" + randomness)
}

// Rank places an entry in its draw: the lowest is first in line. Ranks compare as text.
func Rank(seed string, id sale.EntryID) string { return hash(seed + ":" + id.String()) }

// Order returns the indexes of the ids, from the first in line to the last.
func Order(seed string, ids []sale.EntryID) []int32 {
	text := slices.Grow([]byte(seed+":"), len("9223372036854775807"))
	rank := func(index int32) [sha256.Size]byte {
		return sha256.Sum256(strconv.AppendInt(text, int64(ids[index]), 10))
	}
	// Only a rank's head is kept, so that a million take 8 MB. Ties are hashed again.
	type ranked struct {
		head  uint32
		index int32
	}
	line := make([]ranked, len(ids))
	for n := range line {
		whole := rank(int32(n))
		line[n] = ranked{binary.BigEndian.Uint32(whole[:]), int32(n)}
	}
	slices.SortFunc(line, func(a, b ranked) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		first, second := rank(a.index), rank(b.index)
		return bytes.Compare(first[:], second[:])
	})
	order := make([]int32, len(line))
	for n, entry := range line {
		order[n] = entry.index
	}
	return order
}
