package stacktest

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Background runs a job until stop is called or the test ends, and waits for it to return.
func Background(t testing.TB, job func(context.Context)) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// Eventually is WaitFor for a condition that has no error to tell.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, Patience, Tick, "waited %v for %s", Patience, what)
}
