package stacktest

import (
	"context"
	"errors"
	"sync"
	"testing"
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

// Eventually is WaitFor for a condition that has no error to tell. Unlike
// require.Eventually it stays on the test's goroutine, so the condition may use require.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	WaitFor(t, what, func(context.Context) error {
		if !condition() {
			return errors.New("it did not happen")
		}
		return nil
	})
}
