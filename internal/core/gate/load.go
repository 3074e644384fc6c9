package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var (
	closeScript       = script("close")
	renewScript       = script("renew")
	loadHoldersScript = script("load_holders")
	openScript        = script("open")
	removeScript      = script("remove")
)

// LoadLease is how long a closed gate waits for a loader that has gone silent.
const LoadLease = 3 * time.Second

// MaxHolders bounds one call of LoadHolders, and so the stall of other gates.
const MaxHolders = 1000

// ErrTakenOver says that a loader no longer has a gate closed: Redis restarted,
// or another loader stepped in.
var ErrTakenOver = errors.New("the gate was lost while it was being loaded")

// Loader closes gates, fills them and opens them. Its token makes every step
// fail once anyone else has closed the same gate.
type Loader struct {
	gates *Gates
	token string
}

// NewLoader returns a loader for one attempt.
func (g *Gates) NewLoader() *Loader { return &Loader{gates: g, token: rand.Text()} }

// Closing asks for a gate to be closed, unless it is sound and has reached the
// ledger's Epoch. Force closes it even then.
type Closing struct {
	ActivityID string
	Epoch      int64
	Force      bool
}

// Close returns the ids of the gates that it closed, which are not those that
// another loader is working on.
func (l *Loader) Close(ctx context.Context, closings []Closing) ([]string, error) {
	calls := make([]call, len(closings))
	for n, c := range closings {
		calls[n] = call{c.ActivityID, []any{l.token, LoadLease.Milliseconds(), c.Epoch, flag(c.Force)}}
	}
	return l.gates.runAllChecked(ctx, closeScript, calls)
}

// Renew extends the leases, and returns the ids of the gates that it still has.
func (l *Loader) Renew(ctx context.Context, activityIDs []string) ([]string, error) {
	return l.gates.runAllChecked(ctx, renewScript, callsFor(activityIDs, l.token, LoadLease.Milliseconds()))
}

// Abandon ends the leases on gates that are still closed, so that the next
// loader need not wait for them to run out.
func (l *Loader) Abandon(ctx context.Context, activityIDs []string) {
	l.gates.runAll(ctx, renewScript, callsFor(activityIDs, l.token, 0))
}

// LoadHolders writes up to MaxHolders live claims into a closed gate.
func (l *Loader) LoadHolders(ctx context.Context, spec *sale.Spec, holders []sale.LiveClaim) error {
	args := make([]any, 0, 2+2*len(holders))
	args = append(args, l.token, flag(spec.HasAllowance()))
	for _, h := range holders {
		args = append(args,
			spec.HolderScope(h.ItemID)+":"+message.EscapeShopper(h.ShopperID),
			h.OrderID.String()+" "+strconv.FormatInt(h.Quantity, 10)+" "+sale.JoinKey(h.ItemID, h.Key))
	}
	return l.gates.runGuarded(ctx, loadHoldersScript, spec.ID, args, ErrTakenOver)
}

// Opening is what a gate opens with.
type Opening struct {
	Revision
	Tallies map[string]sale.Tally
	// Drawn says that the entries of its draw were loaded with their places.
	Drawn bool
}

// Open returns the ids of the gates that it opened.
func (l *Loader) Open(ctx context.Context, openings []Opening) ([]string, error) {
	calls := make([]call, len(openings))
	for n, o := range openings {
		calls[n] = call{o.Spec.ID, []any{l.token, o.Epoch, o.encode(o.Tallies), flag(o.Drawn)}}
	}
	return l.gates.runAllChecked(ctx, openScript, calls)
}

// Remove deletes the gates of activities that are gone, given their last epochs.
func (g *Gates) Remove(ctx context.Context, epochs map[string]int64) error {
	calls := make([]call, 0, len(epochs))
	for id, epoch := range epochs {
		calls = append(calls, call{id, []any{epoch}})
	}
	_, err := g.runAllChecked(ctx, removeScript, calls)
	return err
}
