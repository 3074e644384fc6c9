package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	pollInterval = 25 * time.Millisecond
	readyTimeout = 3 * time.Minute
	probeTimeout = 3 * time.Second
	stopTimeout  = 15 * time.Second

	// A child that keeps dying young is restarted ever more slowly, up to a bound.
	firstRestartDelay = 20 * time.Millisecond
	maxRestartDelay   = time.Second
	healthyLifetime   = 2 * time.Second
)

type child struct {
	Spec
	supervisor *Supervisor
	pid        atomic.Int64 // 0 while it is down
	wasReady   atomic.Bool
	stopping   chan struct{}
	done       chan struct{}
	failure    error // why it never became ready; set before done is closed
}

func startChild(s *Supervisor, spec Spec) *child {
	c := &child{Spec: spec, supervisor: s, stopping: make(chan struct{}), done: make(chan struct{})}
	// A hold is for one run of the supervisor.
	_ = os.Remove(s.folder.Hold(spec.Name))
	go c.keepRunning()
	return c
}

func (c *child) keepRunning() {
	defer close(c.done)
	delay := firstRestartDelay
	for {
		born := time.Now()
		err := c.runOnce()
		if !c.wasReady.Load() {
			c.failure = err
			return
		}
		if time.Since(born) > healthyLifetime {
			delay = firstRestartDelay
		}
		if !c.awaitRestart(delay) {
			return
		}
		_, _ = fmt.Fprintf(c.supervisor.report, "Restarting %s (%v).\n", c.Name, err)
		delay = min(2*delay, maxRestartDelay)
	}
}

// awaitRestart waits out the delay and any hold. It is false if the child is to stop.
func (c *child) awaitRestart(delay time.Duration) bool {
	for {
		select {
		case <-c.stopping:
			return false
		case <-time.After(delay):
		}
		if _, err := os.Stat(c.supervisor.folder.Hold(c.Name)); err != nil {
			return true
		}
		delay = pollInterval
	}
}

// runOnce returns how the child ended, which is never nil.
func (c *child) runOnce() error {
	cmd, err := c.Command(func(setup *exec.Cmd) error { return c.execute(setup, func(int) {}) })
	if err != nil {
		return err
	}
	err = c.execute(cmd, func(pid int) { c.supervisor.Started(c.Name, pid) })
	return cmp.Or(err, errors.New("exit status 0"))
}

// execute runs cmd in a process group of its own, which keeps a terminal's
// Ctrl-C from it and lets its descendants be ended with it.
func (c *child) execute(cmd *exec.Cmd, started func(pid int)) error {
	folder := c.supervisor.folder
	log, err := openLog(folder.Log(c.Name))
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = string(folder), log, log
	cmd.SysProcAttr = ChildAttributes()
	if c.CoarseTimers {
		err = startWithCoarseTimers(cmd)
	} else {
		err = cmd.Start()
	}
	_ = log.Close()
	if err != nil {
		return err
	}
	pid := cmd.Process.Pid
	c.pid.Store(int64(pid))
	if err := writeRecord(folder, c.Name, pid); err != nil {
		_, _ = fmt.Fprintf(c.supervisor.report, "Could not record the pid of %s: %v\n", c.Name, err)
	}
	started(pid)

	err = c.wait(cmd)
	c.pid.Store(0)
	// The workers of a killed nginx would keep its port.
	endGroup(pid)
	removeRecord(folder, c.Name)
	return err
}

func (c *child) wait(cmd *exec.Cmd) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-c.stopping:
	}
	if c.wasReady.Load() { // A server that is still starting may ignore the signal.
		_ = cmd.Process.Signal(cmp.Or(c.StopSignal, syscall.SIGTERM))
		select {
		case err := <-exited:
			return err
		case <-time.After(stopTimeout):
			_, _ = fmt.Fprintf(c.supervisor.report, "Killing %s, which did not stop within %v.\n", c.Name, stopTimeout)
		}
	}
	_ = cmd.Process.Kill()
	return <-exited
}

func (c *child) awaitReady(ctx context.Context) error {
	log := c.supervisor.folder.Log(c.Name)
	deadline := time.After(readyTimeout)
	for {
		probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		err := c.Ready(probeCtx)
		cancel()
		if err == nil {
			c.wasReady.Store(true)
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.done:
			return fmt.Errorf("%s did not start (%w): %s (see %s)", c.Name, c.failure, lastComplaint(log), log)
		case <-deadline:
			return fmt.Errorf("%s was not ready within %v: %w (see %s)", c.Name, readyTimeout, err, log)
		case <-time.After(2 * pollInterval):
		}
	}
}

func (c *child) signalGroup(signal syscall.Signal) {
	if pid := int(c.pid.Load()); pid != 0 {
		_ = syscall.Kill(-pid, signal)
	}
}

func (c *child) stop() {
	close(c.stopping)
	<-c.done
}
