package httpapi

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServeAnswersRequestsUnderWayAndEndsTheirConnections(t *testing.T) {
	entered, finish := make(chan struct{}), make(chan struct{})
	app := NewApp(Options{Log: slog.Default(), BodyLimit: ShopperBodyLimit})
	app.Get("/", func(c *fiber.Ctx) error {
		close(entered)
		<-finish
		return c.SendStatus(http.StatusOK)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, app, listener) }()

	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: shop\r\n\r\n")
	require.NoError(t, err)
	<-entered
	stop()
	require.Eventually(t, func() bool {
		another, err := net.Dial("tcp", listener.Addr().String())
		if err == nil {
			_ = another.Close()
		}
		return err != nil
	}, time.Minute, time.Millisecond, "new connections are still taken")
	close(finish)

	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusOK, reply.StatusCode)
	assert.True(t, reply.Close, "the reply lacks Connection: close")
	assert.NoError(t, <-served)
}

func TestARequestThatArrivesTooSlowlyMayBeSentAgain(t *testing.T) {
	app := NewApp(Options{Log: slog.Default(), BodyLimit: ShopperBodyLimit})
	app.Server().ReadTimeout = 100 * time.Millisecond
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		_ = app.Server().ServeConn(stalling{server, strings.NewReader("POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 9\r\n\r\n{")})
	}()

	reply, err := http.ReadResponse(bufio.NewReader(client), nil)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusServiceUnavailable, reply.StatusCode)
}

// stalling is a connection that has some bytes at once, and then none.
type stalling struct {
	net.Conn
	arrived *strings.Reader
}

func (s stalling) Read(p []byte) (int, error) { return io.MultiReader(s.arrived, s.Conn).Read(p) }
