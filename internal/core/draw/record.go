package draw

import (
	"time"

	"flashsale/internal/core/draw/beacon"
)

// State is how far a draw has come. It never goes back.
type State string

// The states.
const (
	Entering State = "entering"
	Sealed   State = "sealed"
	Drawn    State = "drawn"
)

// Record is all that anyone may know of a draw, admins included.
type Record struct {
	ActivityID string  `json:"activity_id"`
	State      State   `json:"state"`
	Commitment string  `json:"commitment"`
	Beacon     *Beacon `json:"beacon"`
	Rehearsal  bool    `json:"rehearsal,omitempty"`
	// Delay says how the beacon holds the draw up, while it does.
	Delay string `json:"delay,omitempty"`

	// From the sealing on.
	Entries       *int64    `json:"entries,omitempty"`
	EntriesSHA256 string    `json:"entries_sha256,omitempty"`
	SealedAt      time.Time `json:"sealed_at,omitzero"`

	// Once drawn.
	Secret  string    `json:"secret,omitempty"`
	Seed    string    `json:"seed,omitempty"`
	DrawnAt time.Time `json:"drawn_at,omitzero"`
}

// Beacon is the round of public randomness that a draw depends on.
type Beacon struct {
	// Chain is the chain's hash, and Info what that is the hash of. Either is
	// missing until the beacon has answered once, unless its address tells.
	Chain string        `json:"chain"`
	Info  *beacon.Chain `json:"info,omitempty"`

	// From the sealing on.
	Round uint64    `json:"round,omitempty"`
	DueAt time.Time `json:"due_at,omitzero"`

	// Once drawn.
	Signature  string `json:"signature,omitempty"`
	Randomness string `json:"randomness,omitempty"`
}

// WitnessTime is how long the list's hash is public before the beacon's round.
const WitnessTime = 10 * time.Second

// RoundFor returns the round that decides a draw that was sealed at that time.
func RoundFor(chain beacon.Chain, sealedAt time.Time) uint64 {
	return chain.RoundFrom(sealedAt.Add(WitnessTime))
}

// Randomness returns the beacon's part of the seed, which is empty with no beacon.
func (r Record) Randomness() string {
	if r.Beacon == nil {
		return ""
	}
	return r.Beacon.Randomness
}
