// Package health keeps what each server last said when this process tried to
// use it. A server that answers but refuses writes is in trouble, like one that
// is away. Readiness, the cluster view, the audit and the alerts all read it here.
package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flashsale/internal/loop"
)

// The servers, by the names that admins see.
const (
	Redis     = "redis"
	RabbitMQ  = "rabbitmq"
	ZooKeeper = "zookeeper"
	MySQL     = "mysql"
)

const (
	probeTimeout = 3 * time.Second
	probeEvery   = time.Second
	// reprobeEvery is short, so that a process is ready soon after its server is.
	reprobeEvery = 200 * time.Millisecond
	// warnAfter keeps the moments of a start or a reconnection out of the log.
	warnAfter    = 2 * time.Second
	maxSaidRunes = 200
)

// Probe returns nil if a server takes this process's work now.
type Probe func(context.Context) error

// Monitor probes the servers of one process. It is safe for concurrent use.
type Monitor struct {
	log     *slog.Logger
	changed loop.Signal

	mu      sync.Mutex
	watches []*watch
}

type watch struct {
	server string
	probe  Probe
	// said is empty while the probe passes, and since is when it first failed.
	said   string
	since  time.Time
	warned bool
}

// New returns a monitor of no server yet.
func New(log *slog.Logger) *Monitor { return &Monitor{log: log, changed: loop.NewSignal()} }

// Watch adds a probe, before Run. Of one server's probes, the first that fails speaks for it.
func (m *Monitor) Watch(server string, probe Probe) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watches = append(m.watches, &watch{server: server, probe: probe})
}

// Run probes until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	var probing sync.WaitGroup
	for _, w := range m.watches {
		probing.Go(func() {
			for pause := time.Duration(0); loop.Sleep(ctx, pause) == nil; {
				if pause = probeEvery; m.probe(ctx, w) != nil {
					pause = reprobeEvery
				}
			}
		})
	}
	probing.Wait()
}

// Refresh probes those servers now, for a caller who cannot do with news of a second ago.
func (m *Monitor) Refresh(ctx context.Context, servers ...string) {
	var probing sync.WaitGroup
	for _, w := range m.watches {
		if slices.Contains(servers, w.server) {
			probing.Go(func() { _ = m.probe(ctx, w) })
		}
	}
	probing.Wait()
}

func (m *Monitor) probe(ctx context.Context, w *watch) error {
	attempt, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := w.probe(attempt)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if w.said == "" {
		w.since = time.Now()
	}
	if said := Said(err); said != w.said {
		w.said = said
		m.changed.Send()
	}
	switch {
	case err != nil && !w.warned && time.Since(w.since) > warnAfter:
		w.warned = true
		m.log.Warn("a server is away or refuses work", "server", w.server, "error", err)
	case err == nil && w.warned:
		w.warned = false
		m.log.Info("a server works again", "server", w.server)
	}
	return err
}

// Said returns an error's innermost cause, which is the server's own words or
// the network's. The layers around it hold ports that differ with every try, and
// addresses that /readyz must not show to shoppers.
func Said(err error) string {
	if err == nil {
		return ""
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "no answer in time"
	}
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		err = inner
	}
	return fmt.Sprintf("%.*s", maxSaidRunes, strings.ToValidUTF8(err.Error(), "?"))
}

// Changed signals its one reader when Troubles has changed.
func (m *Monitor) Changed() <-chan struct{} { return m.changed }

// Troubles returns what each server in trouble said, or nil if none is.
func (m *Monitor) Troubles() (troubles map[string]string) {
	for server, w := range m.speakers() {
		if w.said == "" {
			continue
		}
		if troubles == nil {
			troubles = map[string]string{}
		}
		troubles[server] = w.said
	}
	return troubles
}

// Check returns an error that names those of the servers that are in trouble.
func (m *Monitor) Check(servers ...string) error {
	var found []string
	troubles := m.Troubles()
	for _, server := range servers {
		if said := troubles[server]; said != "" {
			found = append(found, server+": "+said)
		}
	}
	if found == nil {
		return nil
	}
	return errors.New(strings.Join(found, "; "))
}

// speakers returns, for each server, a copy of the watch that speaks for it.
func (m *Monitor) speakers() map[string]watch {
	m.mu.Lock()
	defer m.mu.Unlock()
	speakers := map[string]watch{}
	for _, w := range m.watches {
		if speakers[w.server].said == "" {
			speakers[w.server] = *w
		}
	}
	return speakers
}

var troubleDesc = prometheus.NewDesc("flashsale_server_trouble_seconds",
	"How long a server has been away from this process, or has refused its work.", []string{"server", "said"}, nil)

// Describe is for Prometheus.
func (m *Monitor) Describe(descs chan<- *prometheus.Desc) { descs <- troubleDesc }

// Collect gives Prometheus one series for each server.
func (m *Monitor) Collect(metrics chan<- prometheus.Metric) {
	for server, w := range m.speakers() {
		var lasted time.Duration
		if w.said != "" {
			lasted = time.Since(w.since)
		}
		metrics <- prometheus.MustNewConstMetric(troubleDesc, prometheus.GaugeValue, lasted.Seconds(), server, w.said)
	}
}
