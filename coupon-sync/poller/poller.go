// Package poller makes the catalog follow the upstream coupon service. A poll
// first applies every stop that it can read, then the entries as a whole, and
// last reports on those that need an admin's eye.
package poller

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"flashsale/coupon-sync/catalog"
	"flashsale/coupon-sync/upstream"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

// Poller has one caller at a time.
type Poller struct {
	Upstream *upstream.Client
	Catalog  *catalog.Catalog
	// DisableMissing stops an activity that two polls in a row have not listed.
	DisableMissing bool
	Log            *slog.Logger

	refused map[string]refusal
	// unlisted has the deleted activities with kept controls that the last poll did not list.
	unlisted map[string]bool
	// logged has what the log was told of the last poll.
	logged map[remark]bool
}

// poll is one poll under way.
type poll struct {
	*Poller
	result  sale.Poll
	entries []upstream.Entry
	review  catalog.Reviewer
	listed  map[string]bool
	// missing names the polled activities that are not listed.
	missing []string
	// stored has the rows of what is listed or missing, with those that are being deleted.
	stored map[string]*ledger.Activity
	// before has the reports of the last poll, and reports those of this one.
	before, reports map[string]sale.Upstream
	changed         map[string]bool
}

// Poll reads the list and applies it. If the list cannot be read whole, nothing changes.
func (p *Poller) Poll(ctx context.Context) (sale.Poll, error) {
	ctx = staff.Acting(ctx, staff.Poll)
	this := &poll{
		Poller: p, result: sale.Poll{At: time.Now().UTC(), Skipped: []sale.SkippedEntry{}},
		listed: map[string]bool{}, reports: map[string]sale.Upstream{}, changed: map[string]bool{},
	}
	var err error
	if this.entries, err = p.Upstream.Fetch(ctx); err != nil {
		this.result.Error = err.Error()
		return this.result, err
	}
	this.result.Seen, this.review = len(this.entries), p.Catalog.Reviewer(ctx)
	for _, step := range []func(context.Context) error{this.readCatalog, this.applyStops, this.applyEntries, this.report} {
		if err := step(ctx); err != nil {
			this.result.Error = "the catalog could not be read or written"
			return this.result, err
		}
	}
	this.result.OK, this.result.Changed = true, len(this.changed)
	return this.result, nil
}

func (p *poll) readCatalog(ctx context.Context) error {
	var ids []string
	for _, entry := range p.entries {
		ids, p.listed[entry.ID] = append(ids, entry.ID), true
	}
	polled, err := p.Catalog.Ledger.PolledIDs(ctx)
	if err != nil {
		return err
	}
	p.missing = slices.DeleteFunc(polled, func(id string) bool { return p.listed[id] })
	ids = append(ids, p.missing...)
	var reportsErr error
	p.stored, err = p.Catalog.Rows(ctx, ids)
	p.before, reportsErr = p.Catalog.Ledger.UpstreamReports(ctx, ids)
	return errors.Join(err, reportsErr)
}

// polled returns the activity if it exists and is the coupon service's, or else nil.
func (p *poll) polled(id string) *ledger.Activity {
	if a := p.stored[id]; a != nil && a.Source == sale.SourcePoll && !a.Spec.Deleted {
		return a
	}
	return nil
}

// running reports whether the activity is polled and not over.
func (p *poll) running(id string) bool {
	a := p.polled(id)
	return a != nil && a.ArchivedAt == nil && a.Spec.Phase(p.result.At) != sale.StateEnded
}

// applyStops disables what the list takes off sale, whatever else is wrong with its entry.
func (p *poll) applyStops(ctx context.Context) error {
	var edits []catalog.Edit
	stop := func(a *ledger.Activity, stopsOf func(sale.Definition) sale.Stops) {
		for _, spec := range []*sale.Spec{a.Spec, a.Pending} {
			if spec == nil {
				continue
			}
			if _, isNew := spec.Stopped(stopsOf(spec.Definition)); isNew {
				edits = append(edits, catalog.Disable(a.ID, stopsOf))
				return
			}
		}
	}
	for _, entry := range p.entries {
		if a := p.polled(entry.ID); a != nil && a.ArchivedAt == nil {
			stop(a, entry.Stops)
		}
	}
	for _, id := range p.missing {
		if p.DisableMissing && p.before[id].MissingSince != nil && p.running(id) {
			stop(p.stored[id], func(sale.Definition) sale.Stops { return sale.Stops{Activity: true} })
		}
	}
	for n, result := range p.Catalog.Offer(ctx, edits...) {
		if id := edits[n].ID; result.Err != nil {
			p.Log.Warn("a stop from the coupon service is not in force yet", "activity", id, "error", result.Err)
		} else {
			p.Log.Info("the coupon service took something off sale", "activity", id, "listed", p.listed[id])
			p.stored[id], p.changed[id] = result.Activity, true
		}
	}
	return nil
}
