package harness

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

// Service is a service process that the test runs itself, until it ends.
// Nothing restarts it.
type Service struct {
	Name, Addr string
	// URL is its base URL.
	URL string
	// Log is the path of its output.
	Log string

	binary    string
	args, env []string
	program   *program
}

var extraServices atomic.Int64

// StartService starts one more node, coupon-sync or order-service, and waits
// until it is ready. nginx does not know it. It has the flags of the cluster's
// own, except those given here.
func (c *Cluster) StartService(t testing.TB, role string, flags ...string) *Service {
	t.Helper()
	s := c.NewService(t, role, flags...)
	s.Start(t)
	s.WaitReady(t)
	return s
}

// NewService is StartService without the start.
func (c *Cluster) NewService(t testing.TB, role string, flags ...string) *Service {
	t.Helper()
	name := fmt.Sprintf("%s-extra%d", role, extraServices.Add(1))
	return c.newService(t, role, stack.ServiceName(role, 1), stack.Process{Name: name, Addr: servers.Addr(stack.FreePort())}, flags)
}

// Replace runs the named service with other flags, on its own address and so
// behind nginx. The original comes back when the test ends.
func (c *Cluster) Replace(t testing.TB, name string, flags ...string) *Service {
	t.Helper()
	c.Down(t, name, syscall.SIGTERM)
	s := c.newService(t, strings.TrimRight(name, "-0123456789"), name, c.Process(t, name), flags)
	s.Start(t)
	s.WaitReady(t)
	return s
}

func (c *Cluster) newService(t testing.TB, role, like string, process stack.Process, flags []string) *Service {
	t.Helper()
	env, err := stack.ServiceEnv(c.Dir, like)
	require.NoError(t, err)
	return c.NewBareService(t, role, process, env, flags...)
}

// NewBareService returns a service that is not started, and that has only these
// variables and flags besides its name and address.
func (c *Cluster) NewBareService(t testing.TB, role string, process stack.Process, env []string, flags ...string) *Service {
	s := &Service{
		Name: process.Name, Addr: process.Addr, URL: "http://" + process.Addr, Log: c.Folder.Log(process.Name),
		binary: c.Options.Binary, env: env,
		args: slices.Concat([]string{role, "--name", process.Name, "--listen", process.Addr}, flags),
	}
	t.Cleanup(s.Stop)
	return s
}

// Start starts the process, again if it was ended, and does not wait for it.
func (s *Service) Start(t testing.TB) {
	t.Helper()
	require.Nil(t, s.program, "%s is running", s.Name)
	var err error
	s.program, err = startProgram(s.binary, s.args, s.env, s.Log)
	require.NoError(t, err)
}

// WaitReady waits until /readyz is 200.
func (s *Service) WaitReady(t testing.TB) {
	t.Helper()
	require.NoError(t, s.program.await(Patience, stack.Process{Name: s.Name, Addr: s.Addr}.Probe))
}

// PID returns the pid of the running process.
func (s *Service) PID() int { return s.program.cmd.Process.Pid }

// Signal sends a signal, such as SIGSTOP or SIGCONT, and does not wait.
func (s *Service) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	require.NoError(t, s.program.cmd.Process.Signal(signal))
}

// Kill ends the process with SIGKILL.
func (s *Service) Kill() { s.end(syscall.SIGKILL) }

// Stop ends the process with SIGTERM.
func (s *Service) Stop() { s.end(syscall.SIGTERM) }

func (s *Service) end(signal syscall.Signal) {
	if s.program != nil {
		_ = s.program.end(signal)
		s.program = nil
	}
}
