package harness

import (
	"errors"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// lane is a cluster that outlives its tests. The first of them starts it.
type lane struct {
	mu      sync.Mutex
	cluster *Cluster
	broken  error // why it did not start
}

// lanes are the package's clusters: a common one, and one for each test that is running Alone.
var lanes = struct {
	sync.Mutex
	common lane
	idle   []*lane
	byTest map[string]*lane
}{byTest: map[string]*lane{}}

// Alone is t.Parallel for a top-level test that disturbs a process, or counts
// what the whole cluster does: Shared then gives it a cluster that no other
// test uses meanwhile. Tests that -run picks take turns on the common cluster
// instead, which is quicker than starting more.
func Alone(t *testing.T) {
	if flag.Lookup("test.run").Value.String() != "" || os.Getenv("FLASHSALE_E2E_DIR") != "" {
		return
	}
	t.Parallel()
	lanes.Lock()
	defer lanes.Unlock()
	own := &lane{}
	if len(lanes.idle) > 0 {
		own, lanes.idle = lanes.idle[0], lanes.idle[1:]
	}
	lanes.byTest[t.Name()] = own
	t.Cleanup(func() {
		lanes.Lock()
		defer lanes.Unlock()
		delete(lanes.byTest, t.Name())
		lanes.idle = append(lanes.idle, own)
	})
}

func laneOf(t testing.TB) *lane {
	lanes.Lock()
	defer lanes.Unlock()
	topLevel, _, _ := strings.Cut(t.Name(), "/")
	if own := lanes.byTest[topLevel]; own != nil {
		return own
	}
	return &lanes.common
}

// Shared returns a cluster that other tests use too, with every process ready.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	l := laneOf(t)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cluster == nil {
		l.cluster = newCluster(t, run.options, os.Getenv("FLASHSALE_E2E_DIR"))
	}
	c := l.cluster
	if !c.borrowed && c.up == nil && l.broken == nil {
		l.broken = c.launch()
	}
	require.NoError(t, l.broken)
	for _, process := range c.Processes(t) {
		c.WaitReady(t, process.Name)
	}
	return c
}

// stopLanes is for when all tests have ended.
func stopLanes() error {
	all := append([]*lane{&lanes.common}, lanes.idle...)
	errs := make([]error, len(all))
	var stopping sync.WaitGroup
	for n, l := range all {
		if l.cluster != nil {
			stopping.Go(func() { errs[n] = l.cluster.stop() })
		}
	}
	stopping.Wait()
	return errors.Join(errs...)
}
