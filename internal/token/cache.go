package token

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dgraph-io/ristretto/v2"
)

const (
	cacheBytes    = 32 << 20
	cacheCounters = 400_000 // Ten for each token of a usual size that fits.
	entryOverhead = 256
	longestCached = 10 * time.Minute
)

// verified is a token that passed every check.
type verified struct {
	token     string
	shopperID string
	expires   time.Time
	// generation is the key set's, so that withdrawing a key forgets its tokens.
	generation uint64
}

// cache remembers tokens that were costly to verify. A miss is harmless.
type cache struct {
	mu      sync.RWMutex // Ristretto must not be closed while in use.
	entries *ristretto.Cache[string, verified]
}

func newCache(ctx context.Context) (*cache, error) {
	entries, err := ristretto.NewCache(&ristretto.Config[string, verified]{
		NumCounters: cacheCounters, MaxCost: cacheBytes, BufferItems: 64, IgnoreInternalCost: true,
	})
	if err != nil {
		return nil, fmt.Errorf("make the token cache: %w", err)
	}
	c := &cache{entries: entries}
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		entries.Close()
	})
	return c, nil
}

func (c *cache) get(token string) (verified, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry, ok := c.entries.Get(token)
	return entry, ok && entry.token == token // Ristretto compares only hashes.
}

func (c *cache) put(entry verified, now time.Time) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if life := min(entry.expires.Sub(now), longestCached); life > 0 { // 0 would mean forever.
		c.entries.SetWithTTL(entry.token, entry, int64(len(entry.token)+entryOverhead), life)
	}
}
