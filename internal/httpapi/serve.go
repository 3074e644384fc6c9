package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

const (
	// leaveTimeout is how long a proxy gets to use up its kept-alive connections.
	leaveTimeout = 500 * time.Millisecond
	drainTimeout = 10 * time.Second
)

// Serve answers on the listener until ctx ends, and returns once the requests
// under way are answered.
//
// Closing a kept-alive connection fails a request that is just being sent on it,
// and nginx does not repeat a claim. So connections are first ended by their
// replies, and only those that stay idle are closed.
func Serve(ctx context.Context, app *fiber.App, listener net.Listener) error {
	var leaving atomic.Bool
	server, handle := app.Server(), app.Server().Handler
	server.Handler = func(request *fasthttp.RequestCtx) {
		handle(request)
		if leaving.Load() {
			request.SetConnectionClose()
		}
	}
	door := &entrance{Listener: listener, close: sync.OnceValue(listener.Close)}
	ended := make(chan error, 1)
	go func() { ended <- app.Listener(door) }()
	select {
	case err := <-ended:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}

	leaving.Store(true)
	_ = door.Close() // The shutdown reports the error.
	acceptErr := <-ended
	// The count takes off one for the listener, which is gone.
	for giveUp := time.Now().Add(leaveTimeout); server.GetOpenConnectionsCount()+1 > 0 && time.Now().Before(giveUp); {
		time.Sleep(leaveTimeout / 50)
	}
	if err := cmp.Or(app.ShutdownWithTimeout(drainTimeout), acceptErr); err != nil {
		return fmt.Errorf("drain HTTP: %w", err)
	}
	return nil
}

// entrance is a listener that the shutdown can close a second time.
type entrance struct {
	net.Listener
	close func() error
}

func (l *entrance) Close() error { return l.close() }
