// Package demand counts what the crowd was told. A node's Counter keeps running
// totals, which pass through Redis to the ledger. Being totals, they may be
// sent twice, late or not at all: the next one makes up for it.
package demand

import (
	"fmt"
	"time"

	"github.com/axiomhq/hyperloglog"

	"flashsale/internal/core/sale"
)

// Subject is the item that a claim is for.
type Subject struct {
	ActivityID string `json:"activity_id"`
	// Code is the activity's, and tells it from a deleted one with the same id.
	Code   string `json:"code"`
	ItemID string `json:"item_id"`
}

// Tally is all that one source has counted for an item so far.
type Tally struct {
	Subject
	// Source is never used for another tally, by this node or any other.
	Source  string              `json:"source"`
	Answers map[sale.Code]int64 `json:"answers"`
	// Sketch is an encoded HyperLogLog of the claims' tokens.
	Sketch    []byte     `json:"sketch"`
	SoldOutAt *time.Time `json:"sold_out_at"`
}

// Sum is the tallies of all sources together.
type Sum struct {
	BySource  map[string]map[sale.Code]int64
	Sketch    []byte
	Visitors  int64
	SoldOutAt *time.Time
}

// Add takes in tallies. One that it has seen, or has seen a later state of, changes nothing.
func (s *Sum) Add(tallies ...Tally) error {
	sketches := [][]byte{s.Sketch}
	for _, tally := range tallies {
		sketches = append(sketches, tally.Sketch)
		s.SoldOutAt = earlier(s.SoldOutAt, tally.SoldOutAt)
		for outcome, count := range tally.Answers {
			if s.BySource == nil {
				s.BySource = map[string]map[sale.Code]int64{}
			}
			if s.BySource[tally.Source] == nil {
				s.BySource[tally.Source] = map[sale.Code]int64{}
			}
			s.BySource[tally.Source][outcome] = max(s.BySource[tally.Source][outcome], count)
		}
	}
	union, err := unite(sketches)
	if err == nil {
		s.Visitors = int64(union.Estimate())
		s.Sketch, err = union.MarshalBinary()
	}
	if err != nil {
		return fmt.Errorf("add up visitors: %w", err)
	}
	return nil
}

// Turnout adds up the sources' answers.
func (s *Sum) Turnout() sale.Turnout {
	turnout := sale.Turnout{Answers: map[sale.Code]int64{}, Visitors: s.Visitors}
	for _, answers := range s.BySource {
		for outcome, count := range answers {
			turnout.Answers[outcome] += count
		}
	}
	return turnout
}

func unite(sketches [][]byte) (*hyperloglog.Sketch, error) {
	union := hyperloglog.New()
	for _, encoded := range sketches {
		if encoded == nil {
			continue
		}
		var sketch hyperloglog.Sketch
		if err := sketch.UnmarshalBinary(encoded); err != nil {
			return nil, err
		}
		if err := union.Merge(&sketch); err != nil {
			return nil, err
		}
	}
	return union, nil
}

func earlier(a, b *time.Time) *time.Time {
	if a == nil || b != nil && b.Before(*a) {
		return b
	}
	return a
}
