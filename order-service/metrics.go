package orderservice

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

type metrics struct {
	orders, payments         *prometheus.CounterVec
	duplicates, dropped      prometheus.Counter
	webhookOK, webhookFailed prometheus.Counter
	webhookLag               prometheus.Gauge
	deadLetters, refundsDue  prometheus.Gauge
	lastRejection            prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	register := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return register.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return register.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	// Every label value starts at 0, so that an alert sees its first increase.
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vector := register.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		return vector
	}
	deliveries := counters("flashsale_webhook_deliveries_total", "Tries to push an event.", "result")
	return metrics{
		orders: counters("flashsale_orders_stored_total", "Wins that became orders, by their first status.", "status",
			string(sale.StatusUnpaid), string(sale.StatusConfirmed), string(sale.StatusRejected)),
		payments: counters("flashsale_payments_total", "Payment notices, not counting repeats.", "outcome",
			string(sale.OutcomeConfirmed), string(sale.OutcomeIgnored), string(sale.OutcomeRefundDue)),
		duplicates: counter("flashsale_duplicate_claims_total", "Wins that arrived again after they were stored."),
		dropped:    counter("flashsale_dropped_wins_total", "Wins that nobody was told of, and that arrived after their gate was rebuilt."),
		webhookOK:  deliveries.WithLabelValues("ok"), webhookFailed: deliveries.WithLabelValues("error"),
		webhookLag:    gauge("flashsale_webhook_lag_seconds", "Age of the oldest event that the webhook has not taken."),
		deadLetters:   gauge("flashsale_dead_letters", "Messages that could not be stored and are no longer tried."),
		lastRejection: gauge("flashsale_last_rejection_timestamp_seconds", "When this process last stored a win as rejected, or 0."),
		refundsDue:    gauge("flashsale_refunds_due", "Payments that are due back and not settled."),
	}
}

func (s *Service) stored(result ledger.Stored) {
	for status, count := range result.Orders {
		s.metrics.orders.WithLabelValues(string(status)).Add(float64(count))
	}
	s.metrics.duplicates.Add(float64(result.Duplicates))
	s.metrics.dropped.Add(float64(result.Dropped))
	if rejected := result.Orders[sale.StatusRejected]; rejected > 0 {
		s.metrics.lastRejection.SetToCurrentTime()
		s.Log.Error("the ledger rejected wins that Redis had granted; their gates will be rebuilt", "count", rejected)
	}
}

func (s *Service) measure(ctx context.Context) error {
	attention, err := s.Ledger.Attention(ctx)
	if err == nil {
		s.metrics.deadLetters.Set(float64(attention.DeadLetters))
		s.metrics.refundsDue.Set(float64(attention.RefundsDue))
	}
	return err
}
