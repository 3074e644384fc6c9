package health_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/health"
)

func TestATroubleLastsFromTheFirstFailureToTheNextSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		monitor := health.New(slog.New(slog.DiscardHandler))
		monitor.Watch(health.MySQL, func(context.Context) error { return nil })
		monitor.Watch(health.MySQL, func(ctx context.Context) error {
			switch age := time.Since(began); {
			case age < 10*time.Second:
				return fmt.Errorf("try a write: %w", errors.New("read-only"))
			case age < 20*time.Second:
				<-ctx.Done()
				return ctx.Err()
			default:
				return nil
			}
		})
		go monitor.Run(t.Context())
		metrics := prometheus.NewRegistry()
		metrics.MustRegister(monitor)
		seconds := func() float64 {
			families, err := metrics.Gather()
			require.NoError(t, err)
			return families[0].GetMetric()[0].GetGauge().GetValue()
		}

		time.Sleep(5 * time.Second)
		require.EqualError(t, monitor.Check(health.Redis, health.MySQL), "mysql: read-only")
		require.NoError(t, monitor.Check(health.Redis))
		time.Sleep(10 * time.Second)
		assert.Equal(t, map[string]string{"mysql": "no answer in time"}, monitor.Troubles())
		assert.InDelta(t, 15, seconds(), 0, "other words do not restart the clock")
		time.Sleep(10 * time.Second)
		assert.Empty(t, monitor.Troubles())
		assert.Zero(t, seconds())
	})
}

func TestWhatWasSaidIsShortAndHoldsNoAddress(t *testing.T) {
	refused := &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1}, Err: syscall.ECONNREFUSED}
	assert.Equal(t, "connection refused", health.Said(fmt.Errorf("reach it: %w", refused)))
	assert.Equal(t, "?"+strings.Repeat("é", 199), health.Said(errors.New("\xff"+strings.Repeat("é", 500))))
}

func TestMembersAreGroupedByWhatTheyTell(t *testing.T) {
	full := map[string]string{"redis": "OOM"}
	assert.Equal(t, []sale.Trouble{
		{About: "redis", Members: []string{"a", "b"}, Detail: "OOM"},
		{About: "--jwt-audience", Members: []string{"c"}, Detail: "differs between members: not set"},
		{About: "--jwt-audience", Members: []string{"a", "b"}, Detail: `differs between members: "shop"`},
	}, health.OfMembers([]sale.Member{
		{Name: "a", Troubles: full, Settings: map[string]string{"--jwt-audience": "shop", "--claim-rate": "5"}},
		{Name: "b", Troubles: full, Settings: map[string]string{"--jwt-audience": "shop", "--claim-rate": "5"}},
		{Name: "c", Settings: map[string]string{"--jwt-audience": ""}},
		{Name: "of an earlier release"},
	}))
}
