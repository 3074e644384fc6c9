package poller

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"flashsale/internal/core/sale"
)

// remark is a line of the log.
type remark struct {
	message, activityID, detail string
}

// skip reports an entry that is not applied. The warnings about the definition in force still stand.
func (p *poll) skip(id, cause string) {
	p.result.Skipped = append(p.result.Skipped, sale.SkippedEntry{ID: id, Cause: cause})
	p.reports[id] = sale.Upstream{Error: &cause, Warnings: p.before[id].Warnings}
}

// report tells admins of the entries that are skipped, warned about or missing.
// The last two are no trouble once the sale is over, and then show only on the sale.
func (p *poll) report(ctx context.Context) error {
	for _, id := range p.missing {
		report := p.before[id]
		report.MissingSince = cmp.Or(report.MissingSince, &p.result.At)
		p.reports[id] = report
	}
	news := map[string]sale.Upstream{}
	for _, id := range slices.Sorted(maps.Keys(p.reports)) {
		report, before := p.reports[id], p.before[id]
		for n := range report.Warnings {
			report.Warnings[n].ActivityID = id
		}
		if p.polled(id) != nil && (!report.Sound() || !before.Sound()) && !reflect.DeepEqual(report, before) {
			news[id] = report
		}
		switch {
		case !p.running(id):
		case report.MissingSince != nil:
			p.result.Missing = append(p.result.Missing, id)
		default:
			p.result.Warnings = append(p.result.Warnings, report.Warnings...)
		}
	}
	p.logNews()
	return p.Catalog.Ledger.SaveUpstreamReports(ctx, news)
}

// logNews logs each trouble once, not in every poll that finds it.
func (p *poll) logNews() {
	before := p.logged
	p.logged = map[remark]bool{}
	tell := func(r remark) {
		if p.logged[r] = true; !before[r] {
			p.Log.Warn(r.message, "activity", r.activityID, "detail", r.detail)
		}
	}
	for _, entry := range p.result.Skipped {
		tell(remark{"an upstream entry is skipped", entry.ID, entry.Cause})
	}
	for _, warning := range p.result.Warnings {
		tell(remark{"an upstream entry has a warning", warning.ActivityID, warning.Detail})
	}
	fate := "it stays as it is; --upstream-missing disable would stop it"
	if p.DisableMissing {
		fate = "it is disabled from the second poll that lacks it"
	}
	for _, id := range p.result.Missing {
		tell(remark{"a polled activity is missing upstream", id, fate})
	}
}
