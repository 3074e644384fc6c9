package gate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/batch"
	"flashsale/internal/core/message"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
)

var (
	takeOverdueScript = script("take_overdue")
	clearScript       = script("clear")
)

// Outgoing is a message in the outbox.
type Outgoing struct {
	CorrelationID string
	Body          string
}

// Message returns it as the publisher takes it.
func (o Outgoing) Message() queue.Message {
	return queue.Message{CorrelationID: o.CorrelationID, Body: []byte(o.Body), Claims: message.CountWins(o.Body)}
}

// WithOverdue returns those of the activities that have a message which was last
// sent by the cutoff. It runs no script, as every node asks about every busy gate.
func (g *Gates) WithOverdue(ctx context.Context, activityIDs []string, cutoff time.Time) (overdue []string) {
	counts, pipe := make([]*redis.IntCmd, len(activityIDs)), g.redis.Pipeline()
	for n, id := range activityIDs {
		counts[n] = pipe.ZCount(ctx, gatePrefix(id)+"sent", "-inf", strconv.FormatInt(cutoff.UnixMilli(), 10))
	}
	_, _ = pipe.Exec(ctx) // A gate that cannot be read now has nothing to hand out.
	for n, count := range counts {
		if count.Val() > 0 {
			overdue = append(overdue, activityIDs[n])
		}
	}
	return overdue
}

// TakeOverdue returns up to limit messages that were last sent by the cutoff,
// and counts them as sent now.
func (g *Gates) TakeOverdue(ctx context.Context, activityID string, cutoff time.Time, limit int) ([]Outgoing, error) {
	reply, err := takeOverdueScript.Run(ctx, g.redis, gateKeys(activityID), cutoff.UnixMilli(), limit).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("take overdue messages of %s: %w", activityID, err)
	}
	outbox := make([]Outgoing, len(reply)/2)
	for n := range outbox {
		outbox[n] = Outgoing{CorrelationID: reply[2*n], Body: reply[2*n+1]}
	}
	return outbox, nil
}

// OutboxIDs names the messages that are in an activity's outbox now.
func (g *Gates) OutboxIDs(ctx context.Context, activityID string) ([]string, error) {
	return g.redis.ZRange(ctx, gatePrefix(activityID)+"ids", 0, -1).Result()
}

// Clear removes messages from the outbox. The ledger must have them.
func (g *Gates) Clear(ctx context.Context, messages []message.Message) error {
	var calls []call
	position := map[string]int{}
	for _, m := range messages {
		n, seen := position[m.ActivityID]
		if !seen {
			n, position[m.ActivityID] = len(calls), len(calls)
			calls = append(calls, call{activityID: m.ActivityID})
		}
		calls[n].args = append(calls[n].args, m.CorrelationID(), m.Len())
	}
	_, err := g.runAllChecked(ctx, clearScript, calls)
	return err
}

// FindQueued seeks an order in the outboxes of the busy activities. It fails
// rather than deny an order that a lost or closed gate might have held.
// Searches that wait at the same time share their calls, as every winner polls.
func (g *Gates) FindQueued(ctx context.Context, id sale.OrderID) (order sale.Order, found bool, err error) {
	order, err = g.searches.Do(ctx, "", id)
	return order, order.ID != 0, err
}

// search is an order that is sought. The reply stays empty unless it is queued.
type search = batch.Call[sale.OrderID, sale.Order]

func (g *Gates) runSearches(ctx context.Context, _ string, searches []*search) error {
	before, err := g.Catalog(ctx)
	if err != nil {
		return err
	}
	missing := make(map[sale.OrderID][]*search, len(searches))
	for _, s := range searches {
		missing[s.Request] = append(missing[s.Request], s)
	}
	doubt := g.searchOutboxes(ctx, missing)
	if doubt == nil && len(missing) > 0 {
		// A wipe empties the busy list. It was whole only if one index stood throughout.
		var after Catalog
		if after, doubt = g.Catalog(ctx); doubt == nil && (after.Generation == "" || after.Generation != before.Generation) {
			doubt = ErrNotOpen
		}
	}
	for _, s := range searches {
		if missing[s.Request] != nil {
			s.Err = doubt
		}
	}
	return nil
}

// searchOutboxes answers and removes the searches whose orders it finds. Its error
// says why the others may be queued all the same.
func (g *Gates) searchOutboxes(ctx context.Context, missing map[sale.OrderID][]*search) (doubt error) {
	busy, err := g.Busy(ctx)
	if err != nil {
		return err
	}
	names := make([]any, 0, len(missing))
	for id := range missing {
		names = append(names, message.CorrelationID(id))
	}
	for _, command := range g.runAll(ctx, findMessagesScript, callsFor(busy, names...)) {
		reply, err := command.StringSlice()
		if err != nil {
			doubt = fmt.Errorf("find queued orders: %w", err)
			continue
		}
		if State(reply[0]) != StateOpen {
			doubt = ErrNotOpen
		}
		for at := 3; at < len(reply); at += 2 {
			m, _ := message.Decode(reply[at]) // One that cannot be read has no wins.
			for _, win := range m.Wins {
				for _, s := range missing[win.OrderID] {
					s.Reply = m.Order(win)
				}
				delete(missing, win.OrderID)
			}
		}
	}
	return doubt
}

// NoteConsumed records when the latest stored message was published.
func (g *Gates) NoteConsumed(ctx context.Context, publishedAt time.Time) error {
	return g.redis.Set(ctx, keyConsumed, publishedAt.UnixMilli(), time.Minute).Err()
}

// ConsumedThrough returns the time of NoteConsumed. The queue keeps its order,
// so a message that was sent well before it, and is still here, has been lost.
func (g *Gates) ConsumedThrough(ctx context.Context) (time.Time, error) {
	ms, err := g.redis.Get(ctx, keyConsumed).Int64()
	if errors.Is(err, redis.Nil) {
		err = nil
	}
	return time.UnixMilli(ms), err
}

// NoteMarker records that all that was queued before a marker is in the ledger.
func (g *Gates) NoteMarker(ctx context.Context, marker string) error {
	return g.redis.Set(ctx, keyMarker+marker, 1, time.Minute).Err()
}

// MarkersPassed reports, for each of at least one marker, whether NoteMarker has been called.
func (g *Gates) MarkersPassed(ctx context.Context, markers ...string) ([]bool, error) {
	keys := make([]string, len(markers))
	for n, marker := range markers {
		keys[n] = keyMarker + marker
	}
	notes, err := g.redis.MGet(ctx, keys...).Result()
	if err != nil {
		return nil, fmt.Errorf("look for markers: %w", err)
	}
	passed := make([]bool, len(notes))
	for n, note := range notes {
		passed[n] = note != nil
	}
	return passed, nil
}
