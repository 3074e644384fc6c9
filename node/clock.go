package node

import (
	"sync/atomic"
	"time"
)

// skewTolerance is the difference that a heartbeat cannot tell from its own delay.
const skewTolerance = 250 * time.Millisecond

// clock follows Redis's, which decides windows and deadlines. A node whose host
// has the wrong time then neither leaks a code early nor has every batch late.
type clock struct {
	offset atomic.Int64
}

func (c *clock) redisTime(local time.Time) time.Time {
	return local.Add(time.Duration(c.offset.Load()))
}

func (c *clock) now() time.Time { return c.redisTime(time.Now()) }

// observe takes in what Redis's clock showed at some moment between two local times.
func (c *clock) observe(sent, received, redis time.Time) {
	if received.Sub(sent) > skewTolerance {
		return
	}
	offset := redis.Sub(sent.Add(received.Sub(sent) / 2))
	if offset.Abs() < skewTolerance {
		offset = 0
	}
	c.offset.Store(int64(offset))
}
