// Package gate owns every Redis key and runs the scripts of package lua.
//
// An activity's gate is its state in Redis. All its keys share one hash tag, so
// a script can touch them together on a Redis Cluster:
//
//	fs:{ID}:gate      hash   state, epoch, window, and the items and pools with their counts
//	fs:{ID}:holders   hash   each shopper's live orders
//	fs:{ID}:outbox    hash   messages that are not stored yet
//	fs:{ID}:sent      zset   when each of them was last sent
//	fs:{ID}:ids       zset   their ids in order, to find a queued order
//	fs:{ID}:replies   hash   each node's last batch, for replays
//	fs:{ID}:rate0, 1  hash   the rate limit, this second and the last
//	fs:{ID}:captchas  zset   spent captchas
//	fs:{ID}:entries   hash   each shopper's entries
//	fs:{ID}:line      hash   the counts of each item's line
//	fs:{ID}:line:…    list   those who wait for one quantity of an item, in order
//	fs:{ID}:gone      zset   the places that entries have left
//
// The keys under fs:{.catalog}: hold what spans activities: the index that
// nodes copy, the busy list, and the nodes' heartbeats and demand.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/batch"
	"flashsale/internal/core/sale"
	"flashsale/lua"
)

// ErrNotOpen says that a gate, or the index, is missing or being rebuilt.
var ErrNotOpen = errors.New("the gate is being rebuilt")

// IsNewerLayout reports whether err says that a later release wrote the keys.
func IsNewerLayout(err error) bool { return redis.HasErrorPrefix(err, "NEWERLAYOUT") }

// Gates is the way to all gates in Redis. It is safe for concurrent use.
type Gates struct {
	redis    redis.UniversalClient
	searches batch.Lanes[sale.OrderID, sale.Order]
}

// New returns the gates behind that client.
func New(client redis.UniversalClient) *Gates {
	g := &Gates{redis: client}
	g.searches.Run = g.runSearches
	return g
}

func gatePrefix(activityID string) string { return "fs:{" + activityID + "}:" }

// gateKeys are in the order that the prelude names them.
func gateKeys(activityID string) []string {
	p := gatePrefix(activityID)
	return []string{
		p + "gate", p + "holders", p + "outbox", p + "sent", p + "ids", p + "replies", p + "rate0", p + "rate1", p + "captchas",
		p + "line", p + "entries", p + "gone",
	}
}

// The dot keeps the tag apart from every activity id.
const catalogPrefix = "fs:{.catalog}:"

const (
	keyIndex    = catalogPrefix + "index"
	keyStamps   = catalogPrefix + "stamps"
	keyBusy     = catalogPrefix + "busy"
	keyBarrier  = catalogPrefix + "barrier"
	keyConsumed = catalogPrefix + "consumed"
	keyMarker   = catalogPrefix + "marker:"
	keyDemand   = catalogPrefix + "demand"
	keyPoll     = catalogPrefix + "poll"
)

// catalogKeys are in the order that the prelude names them.
var catalogKeys = []string{
	catalogPrefix + "meta", keyIndex, catalogPrefix + "listings", keyStamps, keyBusy, catalogPrefix + "nodes", keyBarrier, keyDemand,
}

func script(names ...string) *redis.Script { return redis.NewScript(lua.Source(names...)) }

// call is one run of a gate script.
type call struct {
	activityID string
	args       []any
}

func callsFor(activityIDs []string, args ...any) []call {
	calls := make([]call, len(activityIDs))
	for n, id := range activityIDs {
		calls[n] = call{id, args}
	}
	return calls
}

// runAll runs a script on many gates in one round trip. Each command carries
// its own error, since one shard of a cluster can fail alone.
func (g *Gates) runAll(ctx context.Context, script *redis.Script, calls []call) []*redis.Cmd {
	commands := make([]*redis.Cmd, len(calls))
	pipe := g.redis.Pipeline()
	for n, c := range calls {
		commands[n] = script.EvalSha(ctx, pipe, gateKeys(c.activityID), c.args...)
	}
	_, _ = pipe.Exec(ctx)

	// A pipeline cannot fall back by itself when a restart has lost the script.
	for n, c := range calls {
		if redis.HasErrorPrefix(commands[n].Err(), "NOSCRIPT") {
			commands[n] = script.Eval(ctx, pipe, gateKeys(c.activityID), c.args...)
		}
	}
	_, _ = pipe.Exec(ctx)
	return commands
}

// runAllChecked is runAll for scripts that answer 1 or 0.
func (g *Gates) runAllChecked(ctx context.Context, script *redis.Script, calls []call) (passed []string, err error) {
	for n, command := range g.runAll(ctx, script, calls) {
		if result, failure := command.Int(); failure != nil {
			err = fmt.Errorf("gate %s: %w", calls[n].activityID, failure)
		} else if result > 0 {
			passed = append(passed, calls[n].activityID)
		}
	}
	return passed, err
}

// runGuarded runs a script that answers 0, and does nothing, unless the gate is as the caller expects.
func (g *Gates) runGuarded(ctx context.Context, script *redis.Script, activityID string, args []any, otherwise error) error {
	done, err := script.Run(ctx, g.redis, gateKeys(activityID), args...).Bool()
	if err != nil {
		return fmt.Errorf("gate %s: %w", activityID, err)
	}
	if !done {
		return otherwise
	}
	return nil
}

func decodeReply[T any](command *redis.Cmd) (reply T, err error) {
	text, err := command.Text()
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal([]byte(text), &reply)
	return reply, err
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}
