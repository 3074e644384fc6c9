// Package stack runs a private cluster of the real servers and the services
// from one folder:
//
//	stack.json   how to reach it, while it runs
//	state.json   generated secrets and ports, kept for the next run
//	data/NAME    a server's data; emptied, the server starts afresh
//	logs/        a log for each process
//	run/NAME     generated configuration
//	hold/NAME    while such a file exists, that process is not restarted
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"flashsale/internal/tools/stack/supervisor"
)

// Config describes a cluster.
type Config struct {
	Dir string
	// Port is nginx's. With 0, a free one is picked.
	Port int
	// AddressRate limits one client address's requests a second. 0 is no limit.
	AddressRate int

	// Binary is the flashsale program that runs the services.
	Binary                         string
	Node, CouponSync, OrderService Service
	// Secrets that are empty are generated, and kept in the folder.
	Secrets Secrets
	// Profile makes each service serve Go profiles.
	Profile bool

	// Prefix is an installation whose servers are preferred to the system's.
	Prefix string
	// Only, if not empty, names the only processes to start.
	Only []string
	// External names servers that run elsewhere. The services find them by
	// this process's FLASHSALE_ variables.
	External []string
	// Via maps SERVER, or SERVICE/SERVER, to a proxy's address to dial in its place.
	Via map[string]string

	// Starting, if set, is called once the checks have passed and the wait begins.
	Starting func()
	// Report gets a line for each restart. It may be nil.
	Report io.Writer
}

// Service says how to run the processes of one role.
type Service struct {
	Count int
	// Env holds their flags, as FLASHSALE_NAME=value.
	Env []string
}

// Stack is a running cluster.
type Stack struct {
	supervisor *supervisor.Supervisor
	report     io.Writer

	mu        sync.Mutex
	info      Info
	published bool
}

// Start returns once every process is ready. On failure nothing is left
// running, and the error is one line that names the cause.
func Start(ctx context.Context, config Config) (*Stack, error) {
	s := &Stack{report: cmp.Or(config.Report, io.Discard)}
	var err error
	s.supervisor, err = supervisor.Open(config.Dir, s.report)
	if errors.Is(err, supervisor.ErrBusy) {
		return nil, fmt.Errorf("another `flashsale up` is already running from %s; stop it, or choose another --dir", config.Dir)
	}
	if err != nil {
		return nil, err
	}
	s.supervisor.Started = s.started
	s.unpublish()
	if err := s.start(ctx, config); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context, config Config) error {
	plan, err := newPlan(s.supervisor.Folder(), config)
	if err != nil {
		return err
	}
	s.info = plan.info
	if config.Starting != nil {
		config.Starting()
	}
	for n, tier := range plan.tiers {
		err := s.supervisor.Start(ctx, tier...)
		if err != nil && n == tierNginx { // Its port was free before the servers started.
			return cmp.Or(checkFrontPort(plan.frontPort), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Info returns how to reach the cluster.
func (s *Stack) Info() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	info := s.info
	info.Processes = slices.Clone(info.Processes)
	return info
}

// Publish writes stack.json, and keeps it current from now on.
func (s *Stack) Publish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.published = true
	return writeJSON(s.supervisor.Folder().Path(infoFile), s.info)
}

func (s *Stack) unpublish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.published = false
	_ = os.Remove(s.supervisor.Folder().Path(infoFile))
}

func (s *Stack) started(name string, pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := range s.info.Processes {
		if s.info.Processes[n].Name == name {
			s.info.Processes[n].PID = pid
		}
	}
	if !s.published {
		return
	}
	if err := writeJSON(s.supervisor.Folder().Path(infoFile), s.info); err != nil {
		_, _ = fmt.Fprintf(s.report, "Could not update %s: %v\n", infoFile, err)
	}
}

// Close removes stack.json, stops everything and gives up the folder.
func (s *Stack) Close() {
	s.unpublish()
	s.supervisor.Close()
}
