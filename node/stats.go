package node

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flashsale/internal/core/sale"
)

const outcomeWon sale.Code = "won"

var outcomes = []sale.Code{
	outcomeWon, sale.CodeSoldOut, sale.CodeInsufficientStock, sale.CodeAlreadyClaimed, sale.CodePriceChanged,
	sale.CodeNotStarted, sale.CodeEnded, sale.CodePaused, sale.CodeWrongCode, sale.CodeCaptchaFailed, sale.CodeRateLimited,
	sale.CodeUnauthorized, sale.CodeInvalid, sale.CodeTooLarge, sale.CodeNotFound, sale.CodeUnavailable,
	sale.CodeLimitReached, sale.CodeNotEligible,
}

var latencyBoundsMS = [...]float64{0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000}

// stats counts answers to claims with three atomic additions each. The console
// and Prometheus read the same counters.
type stats struct {
	outcomes  map[sale.Code]*atomic.Uint64 // Never changed after newStats.
	latencies [len(latencyBoundsMS) + 1]atomic.Uint64
	totalTime atomic.Int64
	relayed   prometheus.Counter
	// entered is the count of entries for the outcome that most have.
	entries *prometheus.CounterVec
	entered prometheus.Counter
}

func newStats() *stats {
	s := &stats{outcomes: map[sale.Code]*atomic.Uint64{}, relayed: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "flashsale_relayed_messages_total", Help: "Overdue messages that this node's relay took from the outbox.",
	})}
	s.entries = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "flashsale_entries_total", Help: "Answers to entries."}, []string{"outcome"})
	s.entered = s.entries.WithLabelValues("entered")
	for _, outcome := range outcomes {
		s.outcomes[outcome] = &atomic.Uint64{}
	}
	return s
}

func (s *stats) count(outcome sale.Code, took time.Duration) {
	if counter := s.outcomes[outcome]; counter != nil {
		counter.Add(1)
	}
	bucket, ms := 0, float64(took)/float64(time.Millisecond)
	for bucket < len(latencyBoundsMS) && ms > latencyBoundsMS[bucket] {
		bucket++
	}
	s.latencies[bucket].Add(1)
	s.totalTime.Add(int64(took))
}

func (s *stats) report() *sale.ClaimStats {
	report := &sale.ClaimStats{At: time.Now().UTC(), Outcomes: map[string]uint64{}, LatencyBoundsMS: latencyBoundsMS[:]}
	for outcome, counter := range s.outcomes {
		report.Outcomes[string(outcome)] = counter.Load()
	}
	for bucket := range s.latencies {
		report.LatencyCounts = append(report.LatencyCounts, s.latencies[bucket].Load())
	}
	return report
}

var (
	claimsDesc   = prometheus.NewDesc("flashsale_claims_total", "Answers to claims.", []string{"outcome"}, nil)
	durationDesc = prometheus.NewDesc("flashsale_claim_duration_seconds", "Time from a claim's arrival to its answer.", nil, nil)
)

func (s *stats) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, descs) }

func (s *stats) Collect(metrics chan<- prometheus.Metric) {
	report := s.report()
	for outcome, count := range report.Outcomes {
		metrics <- prometheus.MustNewConstMetric(claimsDesc, prometheus.CounterValue, float64(count), outcome)
	}
	var total uint64
	buckets := map[float64]uint64{}
	for bucket, count := range report.LatencyCounts {
		if total += count; bucket < len(latencyBoundsMS) {
			buckets[latencyBoundsMS[bucket]/1000] = total
		}
	}
	metrics <- prometheus.MustNewConstHistogram(durationDesc, total, time.Duration(s.totalTime.Load()).Seconds(), buckets)
}

func (n *Node) registerMetrics() {
	n.Metrics.MustRegister(n.stats, n.stats.relayed, n.stats.entries,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "flashsale_unconfirmed_claims", Help: "Wins that the broker has not confirmed to this node.",
		}, func() float64 { return float64(n.Publisher.Unconfirmed()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "flashsale_breaker_open", Help: "1 while this node refuses claims, for any activity, because Redis does not answer.",
		}, func() float64 {
			if n.batcher.BreakerOpen() {
				return 1
			}
			return 0
		}),
	)
}
