package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var (
	nextInLineScript   = script("entry", "turns", "next_in_line")
	readEntriesScript  = script("entry", "read_entries")
	loadEntriesScript  = script("entry", "load_entries")
	placeEntriesScript = script("entry", "place_entries")
)

const (
	// MaxEntries bounds one call that loads or places entries, and so the stall of other gates.
	MaxEntries = 1000
	maxTurns   = 256
)

// Turns are the shoppers who may be served next, in their order.
type Turns struct {
	Report
	ShopperIDs []string
	// Err is set if the gate could not be read.
	Err error
}

// NextInLine looks at the lines of activities, in one round trip.
func (g *Gates) NextInLine(ctx context.Context, activityIDs ...string) []Turns {
	all := make([]Turns, len(activityIDs))
	for n, command := range g.runAll(ctx, nextInLineScript, callsFor(activityIDs, maxTurns)) {
		turns := &all[n]
		turns.Report, turns.ShopperIDs, turns.Err = reportAndRest(command)
		for at, spelled := range turns.ShopperIDs {
			turns.ShopperIDs[at] = message.UnescapeShopper(spelled)
		}
	}
	return all
}

// reportAndRest reads a reply that starts with a report, which must be that of an open gate.
func reportAndRest(command *redis.Cmd) (report Report, rest []string, err error) {
	reply, err := command.StringSlice()
	if err == nil {
		err = json.Unmarshal([]byte(reply[0]), &report)
	}
	if err != nil {
		return report, nil, fmt.Errorf("read a line: %w", err)
	}
	if report.State != StateOpen {
		return report, nil, ErrNotOpen
	}
	return report, reply[1:], nil
}

// Entries returns the entries of each shopper, and the gate's state as they were read.
func (g *Gates) Entries(ctx context.Context, activityID string, shopperIDs []string) ([][]sale.ShopEntry, Report, error) {
	args := make([]any, len(shopperIDs))
	for n, id := range shopperIDs {
		args[n] = message.EscapeShopper(id)
	}
	report, texts, err := reportAndRest(readEntriesScript.Run(ctx, g.redis, gateKeys(activityID), args...))
	entries := make([][]sale.ShopEntry, len(texts))
	for n, text := range texts {
		for line := range strings.Lines(text) {
			entries[n] = append(entries[n], parseEntry(strings.Fields(line)))
		}
	}
	return entries, report, err
}

func parseEntry(words []string) (entry sale.ShopEntry) {
	entry.ID, _ = sale.ParseEntryID(words[0])
	entry.Status, entry.Reason = message.Standing(words[1][0]).Describe()
	entry.Quantity, _ = strconv.ParseInt(words[2], 10, 64)
	entry.ItemID = words[3]
	entry.Price, _ = strconv.ParseInt(words[4], 10, 64)
	if position, _ := strconv.ParseInt(words[5], 10, 64); position > 0 {
		entry.Position = &position
	}
	if order, won := sale.ParseOrderID(words[6]); won {
		entry.OrderID = &order
	}
	return entry
}

// LoadEntries writes up to MaxEntries entries into a closed gate, with no place yet. Serial is the highest of theirs.
func (l *Loader) LoadEntries(ctx context.Context, activityID string, entries []sale.AdminEntry, serial int64) error {
	args := append(make([]any, 0, 2+2*len(entries)), l.token, serial)
	for _, e := range entries {
		standing := message.StandingOf(&e.Entry)
		if standing == message.Joined {
			standing = message.ForDraw
		}
		text := fmt.Appendf(nil, "%d %c %d %s %d 0", e.ID, standing, e.Quantity, e.ItemID, e.Price)
		if e.OrderID != nil {
			text = fmt.Appendf(text, " %d", *e.OrderID)
		}
		args = append(args, message.EscapeShopper(e.ShopperID), text)
	}
	return l.gates.runGuarded(ctx, loadEntriesScript, activityID, args, ErrTakenOver)
}

// Place puts up to MaxEntries entries of a closed gate at the front of their lines, one after the other.
func (l *Loader) Place(ctx context.Context, activityID string, waiters []sale.Waiter) error {
	return l.gates.runGuarded(ctx, placeEntriesScript, activityID, appendWaiters([]any{l.token, 0, 0}, waiters), ErrTakenOver)
}

// PlaceDrawn is Place for a gate that is open at an epoch, and awaits its draw.
func (g *Gates) PlaceDrawn(ctx context.Context, activityID string, epoch int64, waiters []sale.Waiter) error {
	return g.runGuarded(ctx, placeEntriesScript, activityID, appendWaiters([]any{"", epoch, 0}, waiters), ErrNotOpen)
}

// FinishDraw says that PlaceDrawn has had every entry, so that the lines may be served.
func (g *Gates) FinishDraw(ctx context.Context, activityID string, epoch int64) error {
	return g.runGuarded(ctx, placeEntriesScript, activityID, []any{"", epoch, 1}, ErrNotOpen)
}

func appendWaiters(args []any, waiters []sale.Waiter) []any {
	for _, w := range waiters {
		args = append(args, message.EscapeShopper(w.ShopperID), int64(w.ID))
	}
	return args
}
