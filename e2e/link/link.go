// Package link puts a faulty network between a service and a server, with
// toxiproxy running inside the test.
package link

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

// Way is one direction of a link.
type Way string

// The ways.
const (
	Requests Way = "upstream"
	Replies  Way = "downstream"
)

// Link forwards the connections made to Addr. Each fault returns the function
// that ends it, which also runs at the end of the test.
type Link struct {
	Addr   string
	proxy  *toxiproxy.Proxy
	toxics atomic.Int64
}

// New forwards a free loopback port to upstream until the test ends.
func New(t testing.TB, upstream string) *Link {
	t.Helper()
	l := &Link{Addr: servers.Addr(stack.FreePort())}
	l.proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), upstream, l.Addr, upstream)
	require.NoError(t, l.proxy.Start())
	t.Cleanup(l.proxy.Stop)
	return l
}

// Cut closes the connections and refuses new ones.
func (l *Link) Cut(t testing.TB) (mend func()) {
	l.proxy.Stop()
	return atLatestOnCleanup(t, func() { assert.NoError(t, l.proxy.Start()) })
}

// Drop discards all that travels one way, in silence. Mending closes the
// connections, since their streams have lost bytes.
func (l *Link) Drop(t testing.TB, way Way) (mend func()) {
	t.Helper()
	return l.add(t, "timeout", way, `{"timeout": 0}`)
}

// Delay holds back all that travels one way.
func (l *Link) Delay(t testing.TB, way Way, delay time.Duration) (mend func()) {
	t.Helper()
	return l.add(t, "latency", way, fmt.Sprintf(`{"latency": %d}`, delay.Milliseconds()))
}

func (l *Link) add(t testing.TB, kind string, way Way, attributes string) (mend func()) {
	t.Helper()
	name := fmt.Sprint(kind, l.toxics.Add(1))
	_, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(
		fmt.Sprintf(`{"name": %q, "type": %q, "stream": %q, "attributes": %s}`, name, kind, way, attributes)))
	require.NoError(t, err)
	return atLatestOnCleanup(t, func() { assert.NoError(t, l.proxy.Toxics.RemoveToxic(context.Background(), name)) })
}

func atLatestOnCleanup(t testing.TB, mend func()) func() {
	once := sync.OnceFunc(mend)
	t.Cleanup(once)
	return once
}
