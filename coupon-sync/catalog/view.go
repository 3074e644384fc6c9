package catalog

import (
	"context"
	"slices"
	"time"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

const gateReadTimeout = time.Second

// Views returns activities as admins read them. What is sold comes from the
// ledger, and what is taken from the gate, which knows of queued claims. Without
// an open gate the ledger answers for both.
func (c *Catalog) Views(ctx context.Context, activities ...*ledger.Activity) ([]sale.AdminActivity, error) {
	views := make([]sale.AdminActivity, 0, len(activities))
	for chunk := range slices.Chunk(activities, chunkSize) {
		ids := idsOf(chunk)
		tallies, err := c.Ledger.Tallies(ctx, ids...)
		if err != nil {
			return nil, err
		}
		reports, err := c.Ledger.UpstreamReports(ctx, idsOf(slices.DeleteFunc(slices.Clone(chunk), pushed)))
		if err != nil {
			return nil, err
		}
		entries, err := c.Ledger.EntryCounts(ctx, idsOf(slices.DeleteFunc(slices.Clone(chunk), lineless))...)
		if err != nil {
			return nil, err
		}
		reading, cancel := context.WithTimeout(ctx, gateReadTimeout)
		for n, status := range c.Gates.InspectItems(reading, ids...) {
			v := view(chunk[n], tallies[ids[n]], status.Items)
			if !lineless(chunk[n]) {
				showLine(&v, chunk[n], entries[v.ID], status.Items)
			}
			if !pushed(chunk[n]) {
				v.Upstream = new(reports[v.ID])
			}
			views = append(views, v)
		}
		cancel()
	}
	return views, nil
}

func pushed(a *ledger.Activity) bool { return a.Source == sale.SourcePush }

func lineless(a *ledger.Activity) bool { return !a.Spec.KeepsLine() }

// showLine adds the ledger's entries to a view, and the gate's word on who waits and what that keeps from claims.
func showLine(v *sale.AdminActivity, a *ledger.Activity, entries map[string]sale.EntryCounts, live map[string]gate.ItemReport) {
	now := time.Now()
	for n := range v.Items {
		item := &v.Items[n]
		item.Waiting, item.Entries = new(entries[item.ID][sale.EntryWaiting].Count), sale.EntryCounts{}
		for status, count := range entries[item.ID] {
			item.Entries[a.Spec.EntryStatus(status, now)] = count
		}
		report, known := live[item.ID]
		if known {
			item.Waiting = &report.Waiting
		}
		if report.State == sale.StateDrawing || !known && a.Spec.Draw != nil && a.Seed == "" {
			item.State = a.Spec.ItemState(item.Item, sale.StateDrawing, now)
		}
	}
}

// OrderedItems returns the items that have ever had an order or an entry, stored or queued.
func (c *Catalog) OrderedItems(ctx context.Context, id string) (map[string]bool, error) {
	ordered := map[string]bool{}
	reading, cancel := context.WithTimeout(ctx, gateReadTimeout)
	defer cancel()
	for itemID, report := range c.Gates.InspectItems(reading, id)[0].Items {
		ordered[itemID] = report.Wins > 0 || report.Entries > 0
	}
	tallies, err := c.Ledger.Tallies(ctx, id)
	for itemID, tally := range tallies[id] {
		ordered[itemID] = ordered[itemID] || tally.Used()
	}
	return ordered, err
}

func view(a *ledger.Activity, tallies map[string]sale.Tally, live map[string]gate.ItemReport) sale.AdminActivity {
	spec, now := a.Spec, time.Now()
	v := sale.AdminActivity{
		ID: a.ID, Header: spec.Header, State: spec.Phase(now), Paused: spec.Paused, EndedAt: spec.EndedAt,
		ArchivedAt: a.ArchivedAt, Source: a.Source, Revision: a.Revision,
	}
	counted := make(map[string]sale.Tally, len(tallies))
	for id, tally := range tallies {
		if report, ok := live[id]; ok {
			tally.Held, tally.Orders = max(report.Taken-tally.Sold, 0), max(report.Wins, tally.Orders)
		}
		counted[id] = tally
		v.HasOrders = v.HasOrders || tally.Used() || tally.Held > 0
	}
	v.Items, v.Pools = spec.AdminStock(counted, now)
	v.Enabled = new(!spec.Disabled()) // Admins read the default too.
	for n, item := range spec.Items {
		v.Items[n].Enabled = new(!item.Disabled())
	}
	return v
}

// Backlog describes the claims that are won and not yet stored.
type Backlog struct {
	Claims int64
	Age    time.Duration
	// Unsound counts the busy gates that cannot sell now.
	Unsound int
}

// Backlog adds up the outboxes.
func (c *Catalog) Backlog(ctx context.Context) (backlog Backlog, err error) {
	busy, err := c.Gates.Busy(ctx)
	for ids := range slices.Chunk(busy, chunkSize) {
		for _, status := range c.Gates.Inspect(ctx, ids...) {
			backlog.Claims += status.Backlog
			backlog.Age = max(backlog.Age, status.BacklogAge())
			if status.State != gate.StateOpen {
				backlog.Unsound++
			}
		}
	}
	return backlog, err
}
