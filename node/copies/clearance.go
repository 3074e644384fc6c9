package copies

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrTooFew says that an order must not be named, as it has too few copies. It
// may be stored all the same.
var ErrTooFew = errors.New("the order has too few copies to be named")

// Clearance is a wait that many answers share, and that holds up nothing else.
// A nil one needs no waiting.
type Clearance struct {
	done chan struct{}
	err  error
}

func clearAfter(deadline time.Time, wait func(context.Context) error) *Clearance {
	c := &Clearance{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		if err := wait(ctx); err != nil {
			// The cause is not wrapped: gate.ErrNotOpen, for one, would say that nothing was taken.
			c.err = fmt.Errorf("%w: %s", ErrTooFew, err.Error())
		}
	}()
	return c
}

// Await returns nil once the orders may be named, or else ErrTooFew by the deadline.
func (c *Clearance) Await() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}
