package couponsync

import (
	"context"

	"flashsale/internal/core/sale"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	backlog, backlogAge, leader prometheus.Gauge
	closedGates, lastRebuild    prometheus.Gauge
	drawOverdue                 prometheus.Gauge
	rebuilds                    prometheus.Counter
	pollsOK, pollsFailed        prometheus.Counter
	entries                     *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	register := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return register.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	polls := register.NewCounterVec(prometheus.CounterOpts{
		Name: "flashsale_upstream_polls_total", Help: "Polls of the upstream coupon service.",
	}, []string{"result"})
	m := metrics{
		backlog:     gauge("flashsale_backlog_claims", "Claims that are won and not yet stored."),
		backlogAge:  gauge("flashsale_backlog_age_seconds", "How long the oldest of those claims has waited."),
		leader:      gauge("flashsale_leader", "1 while this coupon-sync does the leader's work."),
		closedGates: gauge("flashsale_closed_gates", "Gates that cannot sell until they are rebuilt."),
		lastRebuild: gauge("flashsale_last_rebuild_timestamp_seconds", "When this process last rebuilt a gate, or 0."),
		drawOverdue: gauge("flashsale_draw_overdue_seconds", "How long the most delayed draw has been due to be sealed or drawn."),
		rebuilds: register.NewCounter(prometheus.CounterOpts{
			Name: "flashsale_rebuilds_total", Help: "Gates that were loaded again from the ledger.",
		}),
		entries: register.NewGaugeVec(prometheus.GaugeOpts{
			Name: "flashsale_upstream_entries", Help: "Entries that the last poll skipped, warned about or found missing.",
		}, []string{"trouble"}),
		pollsOK: polls.WithLabelValues("ok"), pollsFailed: polls.WithLabelValues("error"),
	}
	m.showEntries(sale.Poll{}) // Alerts need the series before the first poll.
	return m
}

func (m metrics) rebuilt(gates int) {
	m.rebuilds.Add(float64(gates))
	m.lastRebuild.SetToCurrentTime()
}

func (s *Service) measure(ctx context.Context) error {
	leader := 0.0
	if s.leading() {
		leader = 1
	}
	s.metrics.leader.Set(leader)
	backlog, err := s.catalog.Backlog(ctx)
	if err == nil {
		s.metrics.backlog.Set(float64(backlog.Claims))
		s.metrics.closedGates.Set(float64(backlog.Unsound))
		s.metrics.backlogAge.Set(backlog.Age.Seconds())
	}
	return err
}

func (m metrics) showEntries(poll sale.Poll) {
	warned := map[string]bool{}
	for _, warning := range poll.Warnings {
		warned[warning.ActivityID] = true
	}
	m.entries.WithLabelValues("skipped").Set(float64(len(poll.Skipped)))
	m.entries.WithLabelValues("warned").Set(float64(len(warned)))
	m.entries.WithLabelValues("missing").Set(float64(len(poll.Missing)))
}
