package accounts

import (
	"maps"
	"sync"
	"time"
)

const (
	freeTries   = 5
	tryInterval = 30 * time.Second
)

// throttle allows each username a few wrong passwords, and then one more every
// tryInterval. It ignores addresses, which shoppers share. A try is taken before
// the password is checked, so that guessing in parallel gains nothing.
//
// Each entry that stays cost one hash and lasts minutes, so the hasher's pace
// bounds their number.
type throttle struct {
	mu sync.Mutex
	// restoredAt is when a username has all its tries again.
	restoredAt map[string]time.Time
	sweptAt    time.Time
}

func newThrottle() *throttle { return &throttle{restoredAt: map[string]time.Time{}} }

// take uses up one try and returns 0, or returns the time until there is one.
func (t *throttle) take(username string, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.sweptAt) >= tryInterval {
		maps.DeleteFunc(t.restoredAt, func(_ string, at time.Time) bool { return !at.After(now) })
		t.sweptAt = now
	}
	owed := max(t.restoredAt[username].Sub(now), 0) + tryInterval
	if wait := owed - freeTries*tryInterval; wait > 0 {
		return wait
	}
	t.restoredAt[username] = now.Add(owed)
	return 0
}

// giveBack returns a try that was not a wrong guess.
func (t *throttle) giveBack(username string, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := t.restoredAt[username].Add(-tryInterval); at.After(now) {
		t.restoredAt[username] = at
	} else {
		delete(t.restoredAt, username)
	}
}
