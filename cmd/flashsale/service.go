package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/httpapi"
	"flashsale/internal/loop"
)

const (
	drainTimeout = 5 * time.Second
	// warmUpTimeout bounds how long a service that is not ready keeps its port shut.
	warmUpTimeout = 5 * time.Second
	warmUpPoll    = 10 * time.Millisecond
)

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
func runService(ctx context.Context, role string, flags serviceFlags, settings map[string]string, build func(*process) (service, error)) error {
	p, err := newProcess(role, flags, settings)
	if err != nil {
		return err
	}
	defer p.close()
	s, err := build(p)
	if err != nil {
		return err
	}
	// A taken port is reported before any work starts.
	listener, err := listen(flags.Listen)
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	_ = listener.Close()
	httpapi.MountProbes(s.App(), p.metrics, p.readiness(s), p.health.Troubles)
	p.log.Info("started", "listen", address, "version", version)

	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// The background work outlives the signal, since the last requests need it.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		p.work(working, s, fail)
	}()
	err = serveOnceReady(serving, s, address)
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

// serveOnceReady keeps the port shut while the service starts. nginx passes
// over a shut port, but would hand a 503 on to the shopper. If a server is away,
// the port opens all the same, so that the probes can say so.
func serveOnceReady(ctx context.Context, s service, address string) error {
	warming, cancel := context.WithTimeout(ctx, warmUpTimeout)
	defer cancel()
	for waiting := true; waiting; {
		waiting = s.Ready(warming) != nil && loop.Sleep(warming, warmUpPoll) == nil
	}
	listener, err := listen(address)
	if err != nil {
		return err
	}
	return httpapi.Serve(ctx, s.App(), listener)
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}
