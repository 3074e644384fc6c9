package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/httpapi"
)

const drainTimeout = 5 * time.Second

// service is what node, coupon-sync and order-service have in common.
type service interface {
	App() *fiber.App
	Ready(context.Context) error
	// Run does the background work until its context ends.
	Run(context.Context)
	// Drain is called after the last request, while Run still runs.
	Drain(context.Context) error
}

// serviceFlags are the flags of every service.
type serviceFlags struct {
	processFlags
	serverFlags
	logFlags
}

// runService wires a service with build, and runs it until ctx ends.
func runService(ctx context.Context, role string, flags serviceFlags, build func(*process) (service, error)) error {
	p, err := newProcess(role, flags)
	if err != nil {
		return err
	}
	defer p.close()
	s, err := build(p)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", flags.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	httpapi.MountProbes(s.App(), p.metrics, s.Ready)
	p.log.Info("started", "listen", listener.Addr().String(), "version", version)

	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// The background work outlives the signal, since the last requests need it.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		p.work(working, s, fail)
	}()
	err = httpapi.Serve(serving, s.App(), listener)
	if ctx.Err() == nil {
		err = cmp.Or(context.Cause(serving), err)
	}
	draining, cancel := context.WithTimeout(working, drainTimeout)
	defer cancel()
	if err := s.Drain(draining); err != nil {
		p.log.Warn("stopping with work left for other processes", "error", err)
	}
	stopWork()
	<-stopped
	return err
}
