package sale

import "time"

// Demand says how many came to an activity, and what they were told.
type Demand struct {
	ActivityID string       `json:"activity_id"`
	Rehearsal  bool         `json:"rehearsal,omitempty"`
	Items      []ItemDemand `json:"items"`
	Total      Turnout      `json:"total"`
}

// Turnout counts claims.
type Turnout struct {
	// Answers counts claims by outcome: "won", or the refusal's code.
	Answers map[Code]int64 `json:"answers"`
	// Visitors estimates the distinct tokens among the claims.
	Visitors int64 `json:"visitors"`
}

// ItemDemand is the turnout for one item.
type ItemDemand struct {
	ID string `json:"id"`
	Turnout
	// SoldOutAt is when the item first had no unit available, or null.
	SoldOutAt *time.Time `json:"sold_out_at"`
}
