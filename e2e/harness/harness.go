// Package harness runs `flashsale up` for end-to-end tests, and talks to it.
//
// A package's TestMain calls Main. Its tests share a cluster, each with an
// activity of its own:
//
//	t.Parallel()
//	c := harness.Shared(t)
//	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 5)))
//	id := c.Win(t, shop.Items[0].ClaimURL, "alice")
//	order := c.Stored(t, id)
//	c.RequireCleanAudit(t, shop.ID)
//
// A test that disturbs a process begins with harness.Alone(t) in place of
// t.Parallel; what it did is undone when it ends. Start, which costs ten
// seconds of CPU, is only for a cluster of another shape.
//
// The environment can change how a run goes:
//
//	GOFLAGS=-race         give the binary the race detector too, as CI does
//	FLASHSALE_E2E_BINARY  use this binary instead of building one
//	FLASHSALE_E2E_DIR     share the cluster that already runs from this folder
//	FLASHSALE_PREFIX      prefer the servers of this installation
package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/stacktest"
)

// Patience and Tick suit require.Eventually and its like.
const (
	Patience = stacktest.Patience
	Tick     = stacktest.Tick
)

// maxTestsAtOnce caps the default of -parallel, the number of cores, as each test may need a
// cluster. More clusters than cores finish no sooner, and starve each other into timeouts.
const maxTestsAtOnce = 4

// run is the state of one test binary.
var run struct {
	// dir holds the binary and the clusters' folders. A failed run keeps it.
	dir     string
	options Options
}

// Main runs a package's tests and exits. The options are those of the shared clusters.
func Main(m interface{ Run() int }, options Options) {
	dir, err := os.MkdirTemp("", "flashsale-e2e-")
	testsAtOnce := strconv.Itoa(min(runtime.GOMAXPROCS(0), maxTestsAtOnce))
	// A program with the race detector would otherwise sleep for a second at each exit.
	err = errors.Join(err, os.Setenv("GORACE", "atexit_sleep_ms=0"), flag.Set("test.parallel", testsAtOnce))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	run.dir, run.options = dir, options
	code := m.Run()
	if err := errors.Join(stopLanes(), findRaces(dir), findLeaks(dir)); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		code = 1
	}
	if code == 0 {
		_ = os.RemoveAll(dir)
	} else {
		discardAllButLogs(dir)
		fmt.Fprintln(os.Stderr, "The clusters' logs are kept in", dir)
	}
	os.Exit(code)
}

func discardAllButLogs(dir string) {
	data, _ := filepath.Glob(filepath.Join(dir, "*", "data"))
	for _, path := range append(data, filepath.Join(dir, "flashsale")) {
		_ = os.RemoveAll(path)
	}
}

// Binary returns the path of the flashsale program, which is built once.
func Binary(t testing.TB) string {
	t.Helper()
	require.NotEmpty(t, run.dir, "this package's TestMain must call harness.Main")
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("FLASHSALE_E2E_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path := filepath.Join(run.dir, "flashsale")
	// Unlike go build, go run keeps what it links in the build cache, so all
	// packages and runs share one binary until the source changes.
	output, err := exec.Command("go", "run", "-exec", "cp", "flashsale/cmd/flashsale", path).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build flashsale: %w\n%s", err, output)
	}
	return path, nil
})
