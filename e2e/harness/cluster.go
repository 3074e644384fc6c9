package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/internal/tools/stack/supervisor"
)

// Options say how to run `up`.
type Options struct {
	// Flags are added to --dir and --port.
	Flags []string
	// Env is added to an environment that has no FLASHSALE_ variables.
	Env []string
	// Binary replaces the one that the harness builds.
	Binary string
}

// Cluster is a folder and the `up` that runs from it. Its addresses and
// secrets stay the same when it is stopped and started.
type Cluster struct {
	// processes gives Process, WaitReady, Freeze, Thaw, Kill, Restart, Down, Resume and Wipe.
	processes
	stack.Secrets
	// URL is nginx's.
	URL string
	Dir string
	// HTTP, if set, sends the requests in place of the default client.
	HTTP *http.Client
	// Options apply from the next Up on.
	Options Options
	// Outdated says that an older release is running, whose replies need not fit the OpenAPI document.
	Outdated bool

	up       *program
	borrowed bool
}

type processes = stacktest.Processes

// Start runs a cluster of the test's own.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := New(t, options)
	c.Up(t)
	return c
}

// New returns a cluster of the test's own that is not running yet.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := newCluster(t, options, "")
	t.Cleanup(func() {
		assert.NoError(t, c.stop())
		assert.NoError(t, os.RemoveAll(c.Folder.Path("data")))
	})
	return c
}

// newCluster makes a folder, or borrows that of a running cluster.
func newCluster(t testing.TB, options Options, borrow string) *Cluster {
	t.Helper()
	if options.Binary == "" {
		options.Binary = Binary(t)
	}
	c := &Cluster{Options: options, Dir: borrow, borrowed: borrow != ""}
	var err error
	if c.borrowed {
		err = c.readInfo()
	} else {
		c.Dir, err = os.MkdirTemp(run.dir, "cluster-")
	}
	require.NoError(t, err)
	c.Folder = supervisor.Folder(c.Dir)
	return c
}

func (c *Cluster) readInfo() error {
	info, err := stack.ReadInfo(c.Dir)
	if err == nil {
		c.URL, c.Secrets = info.URL, info.Secrets
		watchClusterSecrets(info)
	}
	return err
}

// Up starts `up` and waits for its stack.json.
func (c *Cluster) Up(t testing.TB) {
	t.Helper()
	require.False(t, c.borrowed, "the harness cannot start a cluster that it borrowed")
	require.NoError(t, c.launch())
}

func (c *Cluster) launch() error {
	stale, _ := stack.ReadInfo(c.Dir)
	args := slices.Concat([]string{"up", "--dir", c.Dir, "--port", "0", "--prefix", stacktest.Prefix()}, c.Options.Flags)
	up, err := startProgram(c.Options.Binary, args, c.Options.Env, c.Folder.Log("up"))
	if err != nil {
		return err
	}
	c.up = up
	err = up.await(3*Patience, func(context.Context) error {
		info, err := stack.ReadInfo(c.Dir)
		if err == nil && slices.Equal(info.Processes, stale.Processes) {
			return errors.New("stack.json is still that of the last run")
		}
		return cmp.Or(err, c.readInfo())
	})
	if err != nil {
		_ = c.stop()
	}
	return err
}

func (c *Cluster) stop() error {
	up := c.up
	if up == nil {
		return nil
	}
	c.up = nil
	if err := up.end(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop up: %w\n%s", err, supervisor.LogTail(up.log))
	}
	return nil
}

// Stop ends `up` with SIGTERM, and requires a clean exit.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, c.stop())
}

// SignalUp ends `up` itself with a signal, and returns how it exited.
func (c *Cluster) SignalUp(signal syscall.Signal) error {
	up := c.up
	c.up = nil
	return up.end(signal)
}

// Processes returns the current entries of stack.json.
func (c *Cluster) Processes(t testing.TB) []stack.Process {
	t.Helper()
	info, err := stack.ReadInfo(c.Dir)
	require.NoError(t, err)
	return info.Processes
}

// Nodes returns the base URL of each node, node-1 first.
func (c *Cluster) Nodes(t testing.TB) []string {
	t.Helper()
	var urls []string
	for _, process := range c.Processes(t) {
		if strings.HasPrefix(process.Name, "node-") {
			urls = append(urls, "http://"+process.Addr)
		}
	}
	return urls
}

// At returns the base URL of a service, to go round nginx.
func (c *Cluster) At(t testing.TB, name string) string {
	t.Helper()
	return "http://" + c.Process(t, name).Addr
}

// Log returns all that a process, or "up", has written.
func (c *Cluster) Log(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(c.Folder.Log(name))
	require.NoError(t, err)
	return string(content)
}
