package gate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var (
	inspectScript     = script("inspect")
	readHoldersScript = script("read_holders")
)

// State says whether a gate can be used.
type State string

// The states of a gate. A stale one was written by another run of Redis, and
// may have lost writes.
const (
	StateOpen    State = "open"
	StateClosed  State = "closed"
	StateMissing State = "missing"
	StateStale   State = "stale"
)

// Report is a gate at one moment, with the items that a script looked at.
type Report struct {
	State    State `json:"state"`
	Epoch    int64 `json:"epoch"`
	Version  int64 `json:"version"`
	Revision int64 `json:"revision"`
	// Backlog counts the claims in the outbox.
	Backlog int64                 `json:"backlog"`
	Items   map[string]ItemReport `json:"items"`
	// Due says that a draw, or an entry that fits one of the items, is yet to be served.
	Due bool `json:"due"`
}

// ItemReport is an item's counts, as if all its units were released. Wins counts every order ever won.
type ItemReport struct {
	Available int64      `json:"available"`
	State     sale.State `json:"state"`
	Taken     int64      `json:"taken"`
	Sold      int64      `json:"sold"`
	Wins      int64      `json:"wins"`
	Entries   int64      `json:"entries"`
	Waiting   int64      `json:"waiting"`
	// News says that the script changed whether a claim can win, which other nodes should hear.
	News bool `json:"news"`
}

// Stamp places the report among the gate's states.
func (r Report) Stamp() sale.Stamp { return sale.Stamp{Epoch: r.Epoch, Version: r.Version} }

// Mark returns the availability of one reported item.
func (r Report) Mark(activityID, itemID string) sale.Mark {
	item := r.Items[itemID]
	return sale.Mark{
		ActivityID: activityID, ItemID: itemID, Stamp: r.Stamp(),
		Available: item.Available, Taken: item.Taken, Waiting: item.Waiting, State: item.State,
	}
}

// News returns the marks of the items whose state the script changed.
func (r Report) News(activityID string) (marks []sale.Mark) {
	for id, item := range r.Items {
		if item.News {
			marks = append(marks, r.Mark(activityID, id))
		}
	}
	return marks
}

// Status is the result of inspecting a gate.
type Status struct {
	Report
	Holders int64 `json:"holders"`
	// NowMS is Redis's clock. OldestID names the message of the outbox that
	// was sent longest ago.
	NowMS    int64  `json:"now"`
	OldestID string `json:"oldest_id"`
	// Err is set if the gate could not be read.
	Err error `json:"-"`
}

// BacklogAge is roughly how long the oldest unstored claim has waited.
func (s Status) BacklogAge() time.Duration {
	if s.OldestID == "" {
		return 0
	}
	return max(time.UnixMilli(s.NowMS).Sub(message.WrittenAt(s.OldestID)), 0)
}

// Inspect reads gates without their items, in the order of the ids.
func (g *Gates) Inspect(ctx context.Context, activityIDs ...string) []Status {
	return g.inspect(ctx, activityIDs, false)
}

// InspectItems reads gates with the items of those that are open.
func (g *Gates) InspectItems(ctx context.Context, activityIDs ...string) []Status {
	return g.inspect(ctx, activityIDs, true)
}

func (g *Gates) inspect(ctx context.Context, activityIDs []string, withItems bool) []Status {
	statuses := make([]Status, len(activityIDs))
	for n, command := range g.runAll(ctx, inspectScript, callsFor(activityIDs, flag(withItems))) {
		status, err := decodeReply[Status](command)
		if err != nil {
			status = Status{Err: fmt.Errorf("read gate %s: %w", activityIDs[n], err)}
		}
		statuses[n] = status
	}
	return statuses
}

// Holdings are some holders of an open gate, at one moment.
type Holdings struct {
	// Holders has, for each wanted shopper and item, the shopper's live orders in
	// the item's sale.Header.HolderScope, which may be of other items.
	Holders [][]sale.LiveClaim
	Epoch   int64
	// AllStored says that the outbox was empty, so the ledger has all these orders.
	AllStored bool
}

// Holders returns only the holders of Holdings.
func (g *Gates) Holders(ctx context.Context, activityID string, wanted []sale.LiveClaim) ([][]sale.LiveClaim, error) {
	holdings, err := g.Holdings(ctx, activityID, wanted)
	return holdings.Holders, err
}

// Holdings looks up at most MaxHolders shoppers' live orders.
func (g *Gates) Holdings(ctx context.Context, activityID string, wanted []sale.LiveClaim) (Holdings, error) {
	args := make([]any, 0, 2*len(wanted))
	for _, holder := range wanted {
		args = append(args, holder.ItemID, message.EscapeShopper(holder.ShopperID))
	}
	reply, err := readHoldersScript.Run(ctx, g.redis, gateKeys(activityID), args...).StringSlice()
	if errors.Is(err, redis.Nil) {
		return Holdings{}, ErrNotOpen
	} else if err != nil {
		return Holdings{}, fmt.Errorf("read holders of %s: %w", activityID, err)
	}
	holdings := Holdings{Holders: make([][]sale.LiveClaim, len(wanted)), AllStored: reply[1] == "0"}
	holdings.Epoch, _ = strconv.ParseInt(reply[0], 10, 64)
	for n, value := range reply[2:] {
		for line := range strings.Lines(value) {
			if words := strings.Fields(line); len(words) == 3 {
				order := sale.LiveClaim{ShopperID: wanted[n].ShopperID}
				order.OrderID, _ = sale.ParseOrderID(words[0])
				order.Quantity, _ = strconv.ParseInt(words[1], 10, 64)
				order.ItemID, order.Key = sale.CutKey(words[2])
				holdings.Holders[n] = append(holdings.Holders[n], order)
			}
		}
	}
	return holdings, nil
}
