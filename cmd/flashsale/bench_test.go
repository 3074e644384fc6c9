package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

func TestBenchFailsUnlessEveryWinIsAccountedFor(t *testing.T) {
	clean := sale.Audit{OK: true}
	assert.NoError(t, benchResult{Wins: 5, Stored: 5, Audit: clean}.verdict())
	for want, result := range map[string]benchResult{
		"the audit failed":      {Wins: 5, Stored: 5},
		"told of: 5; stored: 4": {Wins: 5, Stored: 4, Audit: clean},
		"never learnt":          {Wins: 5, Stored: 6, Audit: clean, Outcomes: map[load.Outcome]int{load.Unknown: 1}},
		"no claim won, of 9":    {Claims: 9, Audit: clean},
	} {
		assert.ErrorContains(t, result.verdict(), want)
	}
}
