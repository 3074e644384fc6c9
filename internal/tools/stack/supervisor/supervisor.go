// Package supervisor keeps a set of child processes running from one folder:
// it restarts those that die, stops them in order, and ends the ones that a
// killed predecessor left behind.
package supervisor

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// Spec describes one child.
type Spec struct {
	Name string
	// Command prepares each start and returns what to execute. It may execute
	// one-off programs first, through run.
	Command func(run func(*exec.Cmd) error) (*exec.Cmd, error)
	// Ready returns nil once the child does its job.
	Ready func(context.Context) error
	// StopSignal asks the child to stop. The default is SIGTERM.
	StopSignal syscall.Signal
	// CoarseTimers lets the child's timers fire up to a millisecond late. A busy
	// Go program otherwise wakes its monitor thread ten thousand times a second.
	CoarseTimers bool
}

// Supervisor owns a folder and the children started from it.
type Supervisor struct {
	// Started, if set before the first Start, is told each new pid.
	Started func(name string, pid int)

	folder Folder
	lock   *flock.Flock
	report io.Writer
	tiers  [][]*child
}

// Open takes the folder, creating it if need be, or fails with ErrBusy. Deaths
// and restarts are reported, a line each.
func Open(dir string, report io.Writer) (*Supervisor, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	s := &Supervisor{folder: Folder(path), report: report, Started: func(string, int) {}}
	if s.lock, err = s.folder.lock(); err != nil {
		return nil, err
	}
	if err := s.reset(); err != nil {
		_ = s.lock.Close()
		return nil, err
	}
	return s, nil
}

func (s *Supervisor) reset() error {
	if err := endLeftovers(s.folder); err != nil {
		return err
	}
	for _, name := range []string{"logs", "hold", recordsDir} {
		if err := os.MkdirAll(s.folder.Path(name), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Folder returns the supervisor's folder.
func (s *Supervisor) Folder() Folder { return s.folder }

// Start starts a tier of children together, and returns once all are ready. A
// child that dies before that is an error, which quotes its log.
func (s *Supervisor) Start(ctx context.Context, specs ...Spec) error {
	group, ctx := errgroup.WithContext(ctx)
	var tier []*child
	for _, spec := range specs {
		c := startChild(s, spec)
		tier = append(tier, c)
		group.Go(func() error { return c.awaitReady(ctx) })
	}
	s.tiers = append(s.tiers, tier)
	return group.Wait()
}

// Close stops the tiers, last first, and gives up the folder once nothing is left running.
func (s *Supervisor) Close() {
	// A frozen server would keep the tiers above it from draining.
	for _, c := range slices.Concat(s.tiers...) {
		c.signalGroup(syscall.SIGCONT)
	}
	for _, tier := range slices.Backward(s.tiers) {
		var stopped sync.WaitGroup
		for _, c := range tier {
			stopped.Go(c.stop)
		}
		stopped.Wait()
	}
	s.tiers = nil
	_ = s.lock.Close()
}
