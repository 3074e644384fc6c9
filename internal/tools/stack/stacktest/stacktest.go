// Package stacktest starts real servers for the tests of one package. Tests
// share them through Main, Shared and Database, or get their own from Start.
package stacktest

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/supervisor"
)

// Patience bounds every wait for a condition. It is generous because only a
// failing test ever reaches it.
const Patience = 90 * time.Second

// Tick is how often a condition is looked at.
const Tick = 20 * time.Millisecond

// Prefix returns the installation whose servers the tests prefer, if any.
func Prefix() string { return os.Getenv("FLASHSALE_PREFIX") }

// Start runs the named servers (stack.Redis…) until the test ends.
func Start(t testing.TB, names ...string) Processes {
	t.Helper()
	processes, stop, err := Run(names...)
	require.NoError(t, err)
	t.Cleanup(stop)
	return processes
}

// Run is Start for a TestMain.
func Run(names ...string) (processes Processes, stop func(), err error) {
	dir, err := os.MkdirTemp("", "flashsale-test-")
	if err != nil {
		return Processes{}, nil, err
	}
	running, err := stack.Start(context.Background(), stack.Config{Dir: dir, Only: names, Prefix: Prefix()})
	if err != nil {
		return Processes{}, nil, err // The folder stays, for its logs.
	}
	stop = func() {
		running.Close()
		_ = os.RemoveAll(dir)
	}
	if err := running.Publish(); err != nil {
		stop()
		return Processes{}, nil, err
	}
	return Processes{Folder: supervisor.Folder(dir)}, stop, nil
}

// Processes reaches and disturbs the processes that run from a folder.
type Processes struct {
	Folder supervisor.Folder
	// probes are those of a group, which has no stack.json.
	probes map[string]func(context.Context) error
}

// Process returns the current entry of stack.json with that name.
func (p Processes) Process(t testing.TB, name string) stack.Process {
	t.Helper()
	info, err := stack.ReadInfo(string(p.Folder))
	require.NoError(t, err)
	process, ok := info.Process(name)
	require.True(t, ok, "the cluster has no process %q", name)
	return process
}

// WaitReady waits until each named process does its job.
func (p Processes) WaitReady(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		probe := p.probes[name]
		if probe == nil {
			probe = func(ctx context.Context) error { return p.probeListed(ctx, t, name) }
		}
		WaitFor(t, name+" to be ready", probe)
	}
}

// probeListed also fails while stack.json lags behind a restart.
func (p Processes) probeListed(ctx context.Context, t testing.TB, name string) error {
	listed := p.Process(t, name)
	if err := listed.Probe(ctx); err != nil {
		return err
	}
	if pid, running := p.Folder.Running(name); running && pid != listed.PID {
		return fmt.Errorf("stack.json lists pid %d instead of %d", listed.PID, pid)
	}
	return nil
}

// WaitFor waits until check returns nil, and fails with its last error if it never does.
func WaitFor(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err := check(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			require.NoError(t, err, "waited %v for %s", Patience, what)
		}
		time.Sleep(Tick)
	}
}

func (p Processes) pid(t testing.TB, name string) (pid int) {
	t.Helper()
	require.Eventually(t, func() (running bool) {
		pid, running = p.Folder.Running(name)
		return running
	}, Patience, time.Millisecond, "%s is not running", name)
	return pid
}

// Signal sends a signal that ends a process, and returns once it and its
// descendants are gone. Unless it is held, it is restarted at once.
func (p Processes) Signal(t testing.TB, name string, signal syscall.Signal) {
	t.Helper()
	pid := p.pid(t, name)
	require.NoError(t, syscall.Kill(pid, signal))
	require.Eventually(t, func() bool {
		recorded, _ := p.Folder.Running(name)
		return recorded != pid
	}, Patience, time.Millisecond, "%s outlived %v", name, signal)
}

// Kill sends SIGKILL, and returns without waiting for the restart.
func (p Processes) Kill(t testing.TB, name string) {
	t.Helper()
	p.Signal(t, name, syscall.SIGKILL)
}

// Restart stops a process with SIGTERM and waits until it is ready again.
func (p Processes) Restart(t testing.TB, name string) {
	t.Helper()
	p.Signal(t, name, syscall.SIGTERM)
	p.WaitReady(t, name)
}

// Down ends a process with the signal and keeps it down, until Resume or the
// end of the test. Meanwhile its data, at Folder.Data(name), may be changed.
func (p Processes) Down(t testing.TB, name string, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, os.WriteFile(p.Folder.Hold(name), nil, 0o600))
	t.Cleanup(func() {
		if os.Remove(p.Folder.Hold(name)) == nil {
			p.pid(t, name)
		}
	})
	p.Signal(t, name, signal)
}

// Release lets a process that is Down start again, without waiting for it.
func (p Processes) Release(t testing.TB, name string) {
	t.Helper()
	require.NoError(t, os.Remove(p.Folder.Hold(name)))
}

// Resume lets a process that is Down start again, and waits until it is ready.
func (p Processes) Resume(t testing.TB, name string) {
	t.Helper()
	p.Release(t, name)
	p.WaitReady(t, name)
}

// Wipe kills a server, deletes its data and waits until it is back, empty.
func (p Processes) Wipe(t testing.TB, name string) {
	t.Helper()
	p.Down(t, name, syscall.SIGKILL)
	require.NoError(t, os.RemoveAll(p.Folder.Data(name)))
	p.Resume(t, name)
}

// Rabbitmqctl runs rabbitmqctl against the broker and returns its output.
func (p Processes) Rabbitmqctl(t testing.TB, args ...string) string {
	t.Helper()
	cmd, err := stack.Rabbitmqctl(servers.Host{Folder: p.Folder, Prefix: Prefix()}, args...)
	require.NoError(t, err)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "rabbitmqctl %v: %s", args, output)
	return string(output)
}
