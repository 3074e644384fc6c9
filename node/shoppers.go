package node

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/ristretto/v2"
	"golang.org/x/time/rate"
)

const (
	rememberedShoppers = 50_000
	captchaRate        = 5
	captchaBurst       = 20
)

// shopperLimits is what a node remembers of single shoppers. There is no bound
// to their number and no harm in forgetting one, which suits ristretto.
type shopperLimits struct {
	// waits spares Redis the claims of a shopper whom it has just throttled.
	waits *ristretto.Cache[string, time.Time]
	// anyWaitUntil spares everyone else the look-up, in Unix nanoseconds.
	anyWaitUntil atomic.Int64
	drawings     *ristretto.Cache[string, *rate.Limiter]
}

func newShopperLimits() (*shopperLimits, error) {
	waits, err := newShopperCache[time.Time]()
	if err != nil {
		return nil, err
	}
	drawings, err := newShopperCache[*rate.Limiter]()
	return &shopperLimits{waits: waits, drawings: drawings}, err
}

func newShopperCache[V any]() (*ristretto.Cache[string, V], error) {
	cache, err := ristretto.NewCache(&ristretto.Config[string, V]{
		NumCounters: 10 * rememberedShoppers, MaxCost: rememberedShoppers, BufferItems: 64, IgnoreInternalCost: true,
	})
	if err != nil {
		return nil, fmt.Errorf("make the shopper cache: %w", err)
	}
	return cache, nil
}

func (s *shopperLimits) close() {
	s.waits.Close()
	s.drawings.Close()
}

func (s *shopperLimits) throttle(activityID, shopperID string, until time.Time) {
	s.waits.SetWithTTL(activityID+":"+shopperID, until, 1, time.Second)
	s.anyWaitUntil.Store(time.Now().Add(time.Second).UnixNano())
}

func (s *shopperLimits) throttled(activityID, shopperID string, now time.Time) bool {
	if now.UnixNano() > s.anyWaitUntil.Load() {
		return false
	}
	until, found := s.waits.Get(activityID + ":" + shopperID)
	return found && now.Before(until)
}

// mayDraw keeps one shopper from using up the time that captchas take to draw.
func (s *shopperLimits) mayDraw(shopperID string) bool {
	limiter, found := s.drawings.Get(shopperID)
	if !found {
		limiter = rate.NewLimiter(captchaRate, captchaBurst)
		s.drawings.SetWithTTL(shopperID, limiter, 1, time.Minute)
	}
	return limiter.Allow()
}
