package couponsync

import (
	"context"
	"errors"
	"time"

	"flashsale/coupon-sync/catalog"
	"flashsale/internal/core/sale"
)

const (
	// refusalMemory spaces out the tries of an entry that the gate refused. Each
	// is a write, and only returned stock can change the answer.
	refusalMemory = time.Minute
	maxSkipped    = 100
)

// poller copies the upstream coupon service's activities into the catalog.
type poller struct {
	*Service
	refused map[string]refusedEntry
}

type refusedEntry struct {
	etag  string
	cause error
	at    time.Time
}

func (p *poller) round(ctx context.Context) error {
	if !p.leading() {
		return nil
	}
	poll := sale.Poll{At: time.Now().UTC(), Skipped: []sale.SkippedEntry{}}
	definitions, invalid, err := p.Upstream.Fetch(ctx)
	if err != nil {
		poll.Error = err.Error()
	} else {
		poll.Seen, poll.Skipped = len(definitions)+len(invalid), append(poll.Skipped, invalid...)
		if err = p.apply(ctx, definitions, &poll); err != nil {
			poll.Error = "the catalog could not be read"
		}
	}
	if poll.OK = err == nil; poll.OK {
		p.metrics.pollsOK.Inc()
	} else {
		p.metrics.pollsFailed.Inc()
	}
	poll.Skipped = poll.Skipped[:min(len(poll.Skipped), maxSkipped)]
	return errors.Join(err, p.Gates.NotePoll(ctx, poll))
}

func (p *poller) apply(ctx context.Context, definitions []sale.Definition, poll *sale.Poll) error {
	ids := make([]string, len(definitions))
	for n, definition := range definitions {
		ids[n] = definition.ID
	}
	stored, err := p.catalog.Find(ctx, ids)
	if err != nil {
		return err
	}
	skip := func(id string, cause error) {
		poll.Skipped = append(poll.Skipped, sale.SkippedEntry{ID: id, Cause: cause.Error()})
	}
	var edits []catalog.Edit
	etags, refused := map[string]string{}, map[string]refusedEntry{}
	for _, definition := range definitions {
		id, current := definition.ID, stored[definition.ID]
		etags[id] = definition.ETag()
		edit := catalog.Define(id, sale.SourcePoll, func(*sale.Definition) (sale.Definition, error) { return definition, nil })
		if _, err := edit.Preview(current); err != nil {
			skip(id, err)
		} else if current != nil && current.Spec.ETag() == etags[id] {
			poll.Unchanged++
		} else if last := p.refused[id]; last.etag == etags[id] && time.Since(last.at) < refusalMemory {
			refused[id] = last
			skip(id, last.cause)
		} else {
			edits = append(edits, edit)
		}
	}
	for n, result := range p.catalog.Apply(ctx, edits...) {
		switch id, code := edits[n].ID, sale.CodeOf(result.Err); {
		case result.Err == nil:
			poll.Changed++
		case code == "" || code == sale.CodeUnavailable:
			skip(id, errors.New("a server is not answering; the next poll tries again"))
		default:
			refused[id] = refusedEntry{etag: etags[id], cause: result.Err, at: time.Now()}
			skip(id, result.Err)
		}
	}
	p.refused = refused
	return nil
}
