package queue

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"flashsale/internal/loop"
)

const (
	redialEvery  = 250 * time.Millisecond
	dialTimeout  = 2 * time.Second
	greetTimeout = 3 * time.Second
	// declareTimeout is long because a new quorum queue first elects a leader.
	declareTimeout = 15 * time.Second
	closeTimeout   = time.Second
)

// ErrDisconnected says that no broker answers.
var ErrDisconnected = errors.New("not connected to RabbitMQ")

// Config locates the broker.
type Config struct {
	// URLs are amqp:// or amqps:// URLs of a cluster's members, tried in turn.
	URLs []string
	// TLS is used for amqps:// URLs. With nil, the system's authorities are trusted.
	TLS *tls.Config
	Log *slog.Logger
}

func (c Config) check() error {
	if len(c.URLs) == 0 {
		return errors.New("--amqp-url: name at least one broker")
	}
	for i, url := range c.URLs {
		uri, err := amqp.ParseURI(url)
		if err != nil { // The error would show the password.
			return fmt.Errorf("--amqp-url: entry %d is not amqp://USER:PASSWORD@HOST:PORT/VHOST; percent-encode any special character of the password", i+1)
		}
		if uri.CertFile+uri.KeyFile+uri.CACertFile+uri.ServerName != "" {
			cmp.Or(c.Log, slog.Default()).Warn("the certificate options in --amqp-url are ignored; use --tls-ca-file, --tls-cert-file and --tls-key-file")
		}
	}
	return nil
}

// link keeps one connection to the broker, for one job.
type link struct {
	config    Config
	job       string
	heartbeat time.Duration
	log       *slog.Logger
	connected atomic.Bool
	// failed is set from a lost connection or a failed dial until the next connection.
	failed      atomic.Bool
	lastFailure atomic.Pointer[failure]
}

// failure is why a connection last ended, or could not be opened.
type failure struct {
	err error
	at  time.Time
}

// trouble is nil once a connection has lasted. One that the broker ends again
// and again, as for a missing permission, is no better than none.
func (l *link) trouble() error {
	switch last, connected := l.lastFailure.Load(), l.connected.Load(); {
	case last != nil && (!connected || time.Since(last.at) < 4*redialEvery):
		return last.err
	case !connected:
		return ErrDisconnected
	default:
		return nil
	}
}

func newLink(config Config, job string, heartbeat time.Duration) *link {
	return &link{config: config, job: job, heartbeat: heartbeat, log: cmp.Or(config.Log, slog.Default()).With("job", job)}
}

// connection has the topology declared and a channel open.
type connection struct {
	*amqp.Connection
	channel *amqp.Channel
	socket  net.Conn
}

// keep runs work on one connection after another until ctx ends. Work's context
// also ends when its connection or channel does.
func (l *link) keep(ctx context.Context, work func(context.Context, *connection) error) {
	var reported time.Time
	for turn := 0; ; turn++ {
		conn, err := l.open(ctx, l.config.URLs[turn%len(l.config.URLs)])
		if err == nil {
			err = l.serve(ctx, conn, work)
		}
		l.failed.Store(true)
		l.lastFailure.Store(&failure{err, time.Now()})
		if ctx.Err() == nil && time.Since(reported) > 10*time.Second {
			reported = time.Now()
			l.log.Warn("reconnecting to RabbitMQ", "cause", err)
		}
		if loop.Sleep(ctx, redialEvery) != nil {
			return
		}
	}
}

func (l *link) serve(ctx context.Context, conn *connection, work func(context.Context, *connection) error) error {
	defer conn.close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	closed := conn.channel.NotifyClose(make(chan *amqp.Error, 1))
	l.connected.Store(true)
	l.failed.Store(false)
	defer l.connected.Store(false)
	l.log.Info("connected to RabbitMQ", "server", conn.socket.RemoteAddr().String())

	finished := make(chan error, 1)
	go func() { finished <- work(ctx, conn) }()
	select {
	case err := <-finished:
		return err
	case reason := <-closed:
		l.connected.Store(false)
		cancel(cmp.Or(reason, amqp.ErrClosed))
	case <-ctx.Done():
	}
	// The library's calls ignore contexts; only closing the socket ends one that hangs.
	hangUp := time.AfterFunc(closeTimeout, func() { _ = conn.socket.Close() })
	defer hangUp.Stop()
	<-finished //nolint:errcheck // It only echoes the cause.
	return context.Cause(ctx)
}

func (l *link) open(ctx context.Context, url string) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, declareTimeout)
	defer cancel()
	conn := &connection{}
	keepOpen := func() bool { return true }
	config := amqp.Config{
		Heartbeat:       l.heartbeat,
		TLSClientConfig: l.config.TLS.Clone(), // The library writes the host's name into it.
		Properties:      amqp.NewConnectionProperties(),
		Dial: func(network, addr string) (net.Conn, error) {
			socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			conn.socket = socket
			keepOpen = context.AfterFunc(ctx, func() { _ = socket.Close() })
			return closingSocket{socket}, socket.SetDeadline(time.Now().Add(greetTimeout))
		},
	}
	config.Properties.SetClientConnectionName("flashsale " + l.job)
	var err error
	if conn.Connection, err = amqp.DialConfig(url, config); err != nil {
		return nil, err
	}
	if conn.channel, err = conn.Channel(); err == nil {
		err = declare(conn.channel)
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	if !keepOpen() {
		return nil, ctx.Err()
	}
	return conn, nil
}

// close says goodbye, unless the broker is frozen or has stopped reading.
func (c *connection) close() {
	hangUp := time.AfterFunc(closeTimeout, func() { _ = c.socket.Close() })
	defer hangUp.Stop()
	_ = c.Close()
	_ = c.socket.Close()
}

// closingSocket closes itself when a read fails, as after missed heartbeats. The
// library's own shutdown first waits for a write, which may be stuck for good.
type closingSocket struct{ net.Conn }

func (s closingSocket) Read(into []byte) (int, error) {
	n, err := s.Conn.Read(into)
	if err != nil {
		_ = s.Close()
	}
	return n, err
}
