package node

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// copyCounters each hear of a number of wins.
type copyCounters struct {
	resent, unwaited func(wins int)
}

func newCopyCounters(registry prometheus.Registerer) copyCounters {
	counter := func(name, help string) func(int) {
		count := promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
		return func(wins int) { count.Add(float64(wins)) }
	}
	return copyCounters{
		resent:   counter("flashsale_resent_wins_total", "Wins that this node published again from its own copies."),
		unwaited: counter("flashsale_unwaited_wins_total", "Wins answered with two copies in spite of --answer-after broker, as the broker was away."),
	}
}

func (n *Node) registerCopyGauges() {
	n.Metrics.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "flashsale_kept_wins", Help: "Wins of which this node keeps a copy until the ledger has them.",
		}, func() float64 { return float64(n.copies.Wins()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "flashsale_win_copies", Help: "Copies that a win has when this node answers it: 3 after the broker's confirm, else 2.",
		}, func() float64 {
			if n.copies.Waits() {
				return 3
			}
			return 2
		}),
	)
}
