package batcher

import "time"

const (
	// A lane is busy from smallestPaced claims a batch, and from largestPaced a call's fixed cost no longer counts.
	smallestPaced, largestPaced = 16, 128
	// pause saves a third of Redis's time for each win when three nodes share a rush.
	pause = 4 * time.Millisecond
)

// pace slows the calls of a lane that shares a busy gate with other nodes. They split the crowd, so each would
// send small batches, and a call costs Redis as much as 25 claims do. A node on its own has no need to.
type pace struct {
	version int64
	// shared counts the calls in a row that found the gate changed by others. One alone may be the ledger's doing.
	shared int
}

// after returns how long to pause after a batch of that size, which left the gate at that version.
func (p *pace) after(size int, version int64) time.Duration {
	if p.shared++; version <= p.version+1 {
		p.shared = 0
	}
	if p.version = version; p.shared < 2 || size < smallestPaced || size >= largestPaced {
		return 0
	}
	return pause
}
