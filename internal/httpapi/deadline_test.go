package httpapi

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// armedConn reports each deadline that reaches the real connection.
type armedConn struct {
	net.Conn
	armed chan time.Time
}

func (c armedConn) SetReadDeadline(t time.Time) error {
	c.armed <- t
	return c.Conn.SetReadDeadline(t)
}

func (c armedConn) SetWriteDeadline(t time.Time) error {
	c.armed <- t
	return c.Conn.SetWriteDeadline(t)
}

func lazyPipe(t *testing.T) (conn *lazyConn, peer net.Conn, armed chan time.Time) {
	near, peer := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	armed = make(chan time.Time, 8)
	return &lazyConn{Conn: armedConn{near, armed}}, peer, armed
}

func TestADeadlineThatMovedLaterDoesNotCutARead(t *testing.T) {
	for _, later := range []time.Time{time.Now().Add(time.Hour), {}} {
		conn, peer, _ := lazyPipe(t)
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(-time.Second)))
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		require.NoError(t, conn.SetReadDeadline(later))
		go func() { _, _ = peer.Write([]byte("x")) }()
		n, err := conn.Read(make([]byte, 1))
		require.NoError(t, err)
		require.Equal(t, 1, n)
	}
}

func TestOnlyAnEarlierDeadlineIsArmedAtOnce(t *testing.T) {
	conn, peer, armed := lazyPipe(t)
	go func() { _, _ = peer.Write([]byte("ab")) }()
	for _, wait := range []time.Duration{time.Hour, 2 * time.Hour} {
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(wait)))
		_, err := conn.Read(make([]byte, 1))
		require.NoError(t, err)
	}
	require.Len(t, armed, 1)

	require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, err := conn.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestAWriteGoesOnWhereAnOldDeadlineCutIt(t *testing.T) {
	conn, peer, armed := lazyPipe(t)
	require.NoError(t, conn.SetWriteDeadline(time.Now().Add(time.Hour)))
	received := make(chan string)
	go func() {
		text := make([]byte, 5)
		_, _ = io.ReadFull(peer, text[:3])
		_ = conn.Conn.(armedConn).Conn.SetWriteDeadline(time.Now()) // As if the hour had passed.
		<-armed
		<-armed
		_, _ = io.ReadFull(peer, text[3:])
		received <- string(text)
	}()
	_, err := conn.Write([]byte("a"))
	require.NoError(t, err)
	require.NoError(t, conn.SetWriteDeadline(time.Now().Add(2*time.Hour)))
	n, err := conn.Write([]byte("bcde"))
	require.NoError(t, err)
	require.Equal(t, 4, n)
	require.Equal(t, "abcde", <-received)
}
