package poller

import (
	"context"
	"slices"
	"time"

	"flashsale/coupon-sync/catalog"
	"flashsale/coupon-sync/upstream"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// refusalMemory spaces out the tries of an entry that the gate refused. Each is
// a write, and only returned stock can change the answer.
const refusalMemory = time.Minute

type refusal struct {
	etag, cause string
	at          time.Time
}

// change is an entry on its way into the catalog.
type change struct {
	edit     catalog.Edit
	etag     string
	warnings []sale.Warning
}

// applyEntries applies the valid entries. One that is skipped does not hold up the others.
func (p *poll) applyEntries(ctx context.Context) error {
	// Read after the rows, this has the controls of whatever they lack.
	kept, err := p.keptControls(ctx)
	if err != nil {
		return err
	}
	var changes []change
	var edits []catalog.Edit
	remembered := p.refused
	p.refused = map[string]refusal{}
	for _, entry := range p.entries {
		c, err := p.plan(ctx, entry, kept[entry.ID])
		if err != nil {
			return err
		}
		if c == nil {
			continue
		}
		if last := remembered[entry.ID]; last.etag == c.etag && time.Since(last.at) < refusalMemory {
			p.refused[entry.ID] = last
			p.skip(entry.ID, last.cause)
		} else {
			changes, edits = append(changes, *c), append(edits, c.edit)
		}
	}
	for n, result := range p.Catalog.Offer(ctx, edits...) {
		switch id, code := edits[n].ID, sale.CodeOf(result.Err); {
		case result.Err == nil:
			p.stored[id], p.changed[id], p.reports[id] = result.Activity, true, sale.Upstream{Warnings: changes[n].warnings}
		case code == sale.CodeNotFound: // It was deleted meanwhile, and the next poll creates it again.
		case code == "":
			p.skip(id, "a server is not answering; the next poll tries again")
		case code == sale.CodeUnavailable:
			p.skip(id, "its edit waits for the gate, or for earlier wins to be stored; the next poll looks again")
			p.reports[id] = sale.Upstream{Error: p.reports[id].Error, Warnings: changes[n].warnings}
		default:
			p.refused[id] = refusal{etag: changes[n].etag, cause: result.Err.Error(), at: time.Now()}
			p.skip(id, result.Err.Error())
		}
	}
	return nil
}

// plan returns the change that an entry asks for, or nil once it has reported why there is none.
func (p *poll) plan(ctx context.Context, entry upstream.Entry, kept sale.Controls) (*change, error) {
	id, current := entry.ID, p.stored[entry.ID]
	switch {
	case entry.Fault != "":
		p.skip(id, entry.Fault)
		return nil, nil
	case current == nil:
		warnings := append(p.review(nil, entry.Definition, nil, p.result.At), sale.IgnoredFields(entry.Document, &sale.Spec{Definition: entry.Definition, Controls: kept})...)
		return &change{catalog.Create(entry.Definition, sale.SourcePoll, kept), entry.Definition.ETag(), warnings}, nil
	case current.Spec.Deleted: // The next poll creates it again.
		return nil, nil
	}
	next, warnings, err := p.keepWithdrawn(ctx, entry.Definition, current)
	if err != nil {
		return nil, err
	}
	warnings = append(warnings, sale.IgnoredFields(entry.Document, current.Spec)...)
	c := &change{edit: catalog.Replace(next, sale.SourcePoll), etag: next.ETag()}
	if _, err := c.edit.Preview(current); err != nil {
		p.skip(id, err.Error())
		return nil, nil
	}
	if current.Spec.ETag() == c.etag && current.Pending == nil {
		if !p.changed[id] {
			p.result.Unchanged++
		}
		p.reports[id] = sale.Upstream{Warnings: append(lasting(p.before[id].Warnings), warnings...)}
		return nil, nil
	}
	tallies, err := p.Catalog.Ledger.Tallies(ctx, id)
	c.warnings = append(p.review(current.Spec, next, tallies[id], p.result.At), warnings...)
	return c, err
}

// lasting returns the warnings that were about an edit, and so stand until the
// next one. The others are found anew in each poll.
func lasting(warnings []sale.Warning) []sale.Warning {
	return slices.DeleteFunc(slices.Clone(warnings), func(w sale.Warning) bool {
		return w.Code == sale.WarnIgnoredField || w.Code == sale.WarnItemWithdrawn
	})
}

// keepWithdrawn puts the items that have left the entry, but have orders, back in
// their places, disabled. They were stopped first, so no more orders can come.
func (p *poll) keepWithdrawn(ctx context.Context, next sale.Definition, current *ledger.Activity) (sale.Definition, []sale.Warning, error) {
	listed := make(map[string]bool, len(next.Items))
	for _, item := range next.Items {
		listed[item.ID] = true
	}
	if !slices.ContainsFunc(current.Spec.Items, func(item sale.Item) bool { return !listed[item.ID] }) {
		return next, nil, nil
	}
	ordered, err := p.Catalog.OrderedItems(ctx, current.ID)
	var ids []string
	for n, item := range current.Spec.Items {
		if !listed[item.ID] && ordered[item.ID] {
			// The entry may have dropped its pool too, and moved the window off its releases.
			if _, kept := next.Pool(item.Pool); item.Pool != "" && !kept {
				pool, _ := current.Spec.Pool(item.Pool)
				next.Pools = append(slices.Clone(next.Pools), pool)
			}
			item.Releases = nil
			ids, next.Items = append(ids, item.ID), slices.Insert(slices.Clone(next.Items), min(n, len(next.Items)), item)
		}
	}
	if len(ids) == 0 {
		return next, nil, err
	}
	next, _ = next.Stopped(sale.Stops{Items: ids})
	return next, []sale.Warning{sale.Warnf(sale.WarnItemWithdrawn,
		`left the entry but has orders, so it stays, disabled: %s; to say that this is meant, list it with "enabled": false`, sale.ListSome(ids))}, err
}

// keptControls returns the pauses and ends of deleted activities. They are
// dropped once two polls in a row have not listed the id, which is then free.
func (p *poll) keptControls(ctx context.Context) (map[string]sale.Controls, error) {
	kept, err := p.Catalog.Ledger.KeptControls(ctx)
	unlistedBefore := p.unlisted
	p.unlisted = map[string]bool{}
	for id := range kept {
		if p.unlisted[id] = !p.listed[id]; err == nil && p.unlisted[id] && unlistedBefore[id] {
			err = p.Catalog.Ledger.DropKeptControls(ctx, id)
		}
	}
	return kept, err
}
