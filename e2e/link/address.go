package link

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
)

// Address is a provider's one address for a server that can move. The connections
// that were made before a move stay where they are, which toxiproxy cannot do.
type Address struct {
	Addr     string
	upstream atomic.Pointer[string]
}

// NewAddress forwards a free loopback port to upstream until the test ends.
func NewAddress(t testing.TB, upstream string) *Address {
	t.Helper()
	a := &Address{Addr: servers.Addr(stack.FreePort())}
	a.Move(upstream)
	listener, err := net.Listen("tcp", a.Addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go a.forward(client)
		}
	}()
	return a
}

// Move sends new connections to another server.
func (a *Address) Move(upstream string) { a.upstream.Store(&upstream) }

func (a *Address) forward(client net.Conn) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", *a.upstream.Load())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
