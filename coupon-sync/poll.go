package couponsync

import (
	"context"
	"errors"

	"flashsale/coupon-sync/poller"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// maxRemarks bounds each list in the cluster view's last poll.
const maxRemarks = 100

// keepPolling polls the upstream coupon service while this process leads.
func (s *Service) keepPolling(ctx context.Context) {
	p := &poller.Poller{Upstream: s.Upstream, Catalog: s.catalog, DisableMissing: s.DisableMissing, Log: s.Log}
	loop.Loop{Name: "poll upstream", Log: s.Log, Every: s.PollInterval, Timeout: importTimeout}.Run(ctx, func(ctx context.Context) error {
		if !s.leading() {
			s.metrics.showEntries(sale.Poll{})
			return nil
		}
		poll, err := p.Poll(ctx)
		if poll.OK {
			s.metrics.pollsOK.Inc()
			s.metrics.showEntries(poll)
		} else {
			s.metrics.pollsFailed.Inc()
		}
		poll.Skipped, poll.Warnings, poll.Missing = firstRemarks(poll.Skipped), firstRemarks(poll.Warnings), firstRemarks(poll.Missing)
		return errors.Join(err, s.Gates.NotePoll(ctx, poll))
	})
}

func firstRemarks[T any](remarks []T) []T { return remarks[:min(len(remarks), maxRemarks)] }
