package batcher

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyABusyLaneThatSharesItsGatePauses(t *testing.T) {
	pauses := func(size int, versions ...int64) (count int) {
		var p pace
		for _, version := range versions {
			if p.after(size, version) > 0 {
				count++
			}
		}
		return count
	}
	assert.Equal(t, 3, pauses(30, 1, 3, 5, 7, 9), "in turns with another node")
	assert.Zero(t, pauses(30, 1, 2, 3, 4), "alone")
	assert.Zero(t, pauses(30, 1, 2, 4, 5, 7, 8), "alone, while the ledger reports its counts")
	assert.Zero(t, pauses(30, 7, 7, 7, 7), "while nobody wins")
	assert.Zero(t, pauses(smallestPaced-1, 1, 3, 5, 7), "with few claims")
	assert.Zero(t, pauses(largestPaced, 1, 3, 5, 7), "with large batches")
}
