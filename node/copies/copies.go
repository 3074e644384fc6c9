// Package copies keeps a node's copy of each win until the ledger has it.
//
// Until then a win is in up to three places: the gate's outbox, this memory and
// the broker. Whichever two are lost, the third gets it to the ledger before
// the gate opens again. A rebuild sends its marker behind all that the broker
// has, resends the outbox, and waits for the copies of every node that is there.
package copies

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/loop"
)

// Config is what the copies work with.
type Config struct {
	Gates     *gate.Gates
	Publisher *queue.Publisher
	// AfterBroker makes answers wait for the broker's confirm, unless it is away.
	AfterBroker bool
	// MaxWins is how many wins may be kept before Full says so.
	MaxWins int
	// Resent hears how many wins were published again.
	Resent func(wins int)
	Log    *slog.Logger
}

// Copies is safe for concurrent use.
type Copies struct {
	Config
	wake loop.Signal
	wins atomic.Int64

	mu   sync.Mutex
	byID map[string]*Copy
	// A copy is either watched, by activity and oldest first, or in a parcel.
	watched map[string][]*Copy
	parcels []*parcel
}

// Copy is one message in the node's memory.
type Copy struct {
	activityID string
	// epoch is one at which the message was in the outbox.
	epoch   int64
	message queue.Message

	// Guarded by Copies.mu. confirmed is nil until this node publishes the message.
	confirmed      <-chan struct{}
	packed, stored bool
}

// New returns copies that are let go once they run.
func New(config Config) *Copies {
	return &Copies{Config: config, wake: loop.NewSignal(), byID: map[string]*Copy{}, watched: map[string][]*Copy{}}
}

// Wins counts the wins that are kept.
func (c *Copies) Wins() int { return int(c.wins.Load()) }

// Full reports whether the node must take no more claims for now.
func (c *Copies) Full() bool {
	full := c.Wins() >= c.MaxWins
	if full {
		c.wake.Send() // Some may have been stored since the last look.
	}
	return full
}

// Publish keeps a message that is in the outbox at that epoch, and hands it to
// the publisher unless this node has done so before.
func (c *Copies) Publish(activityID string, epoch int64, outgoing gate.Outgoing) *Copy {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.keep(activityID, epoch, outgoing)
	if kept.confirmed == nil {
		kept.confirmed = c.Publisher.Publish(kept.message)
	}
	return kept
}

// keep needs mu.
func (c *Copies) keep(activityID string, epoch int64, outgoing gate.Outgoing) *Copy {
	kept := c.byID[outgoing.CorrelationID]
	if kept == nil {
		kept = &Copy{activityID: activityID, epoch: epoch, message: outgoing.Message()}
		c.byID[outgoing.CorrelationID] = kept
		c.watched[activityID] = append(c.watched[activityID], kept)
		c.wins.Add(int64(kept.message.Claims))
	}
	return kept
}

// forget needs mu. The caller takes the copy off its list.
func (c *Copies) forget(kept *Copy) {
	kept.stored = true
	delete(c.byID, kept.message.CorrelationID)
	c.wins.Add(-int64(kept.message.Claims))
}
