// Package zk coordinates the services through ZooKeeper: membership, leader
// election, leases on worker ids, and announcements of changes. Selling goes on while
// ZooKeeper is down, so nothing here makes a request wait for it.
package zk

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	sessionTimeout = 5 * time.Second
	// abandonAfter is how long a session is sought before a new one is opened. A
	// wiped ensemble never reports expiry: it hangs up on clients of its past.
	abandonAfter = 3 * time.Second
	retryEvery   = 200 * time.Millisecond
	// leaveTimeout bounds tidying up, as the library's calls take no context.
	leaveTimeout = time.Second
)

// ErrDisconnected says that no ZooKeeper server answers.
var ErrDisconnected = errors.New("not connected to ZooKeeper")

// Config locates the ensemble.
type Config struct {
	// Servers are HOST:PORT addresses, resolved anew at every dial.
	Servers []string
	// Auth is USER:PASSWORD. With it, nobody else may read or write our znodes.
	Auth string
	// TLS is nil for plain TCP.
	TLS *tls.Config
	Log *slog.Logger
}

// Client keeps a session with the ensemble, opening a new one whenever needed.
type Client struct {
	config Config
	log    *slog.Logger
	acl    []zk.ACL
	stop   context.CancelFunc
	done   chan struct{}
	// turn takes the servers in turn, across sessions, so that a frozen one is passed over.
	turn atomic.Int64

	mu      sync.Mutex
	session *session // nil while disconnected
	// link ends when the session connects, loses its connection or is replaced.
	link    context.Context
	endLink context.CancelFunc
	failure error // why the last session ended, or could not be opened
}

// Connect returns at once, and connects in the background until Close.
func Connect(config Config) (*Client, error) {
	if len(config.Servers) == 0 {
		return nil, errors.New("--zookeeper: name at least one server")
	}
	config.Servers = zk.FormatServers(config.Servers)
	for _, server := range config.Servers {
		if host, _, err := net.SplitHostPort(server); err != nil || host == "" || strings.Contains(server, "/") {
			return nil, fmt.Errorf("--zookeeper: %q is not HOST:PORT", server)
		}
	}
	acl := zk.WorldACL(zk.PermAll)
	if config.Auth != "" {
		user, password, _ := strings.Cut(config.Auth, ":")
		if user == "" || password == "" {
			return nil, errors.New("--zookeeper-auth must be USER:PASSWORD")
		}
		acl = zk.DigestACL(zk.PermAll, user, password)
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{config: config, log: cmp.Or(config.Log, slog.Default()), acl: acl, stop: stop, done: make(chan struct{})}
	c.turn.Store(rand.Int64N(int64(len(config.Servers)))) //nolint:gosec // It only spreads the load.
	c.link, c.endLink = context.WithCancel(context.Background())
	go c.run(ctx)
	return c, nil
}

// Close ends the session, which removes its znodes at once.
func (c *Client) Close() {
	c.stop()
	<-c.done
}

// Connected reports whether a server answers.
func (c *Client) Connected() bool {
	current, _ := c.current()
	return current != nil
}

// Trouble returns why there is no session, or nil if there is one.
func (c *Client) Trouble(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		return nil
	}
	return cmp.Or(c.failure, ErrDisconnected)
}

func (c *Client) current() (_ *session, link context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session, c.link
}

// setLink starts a link on the session, or with nil only ends the current one.
func (c *Client) setLink(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLink()
	c.session = s
	c.link, c.endLink = context.WithCancel(context.Background())
}

func (c *Client) run(ctx context.Context) {
	defer close(c.done)
	var reported string
	for ctx.Err() == nil {
		linked, err := c.holdSession(ctx)
		c.mu.Lock()
		c.failure = err
		c.mu.Unlock()
		if ctx.Err() == nil && (linked || err.Error() != reported) {
			reported = err.Error()
			c.log.Warn("opening a new ZooKeeper session", "cause", err)
		}
		pause(ctx, retryEvery)
	}
}

// holdSession opens a session and follows it over reconnections until it is
// lost. It reports whether the session was ever usable.
func (c *Client) holdSession(ctx context.Context) (linked bool, err error) {
	s, err := c.openSession(ctx)
	if err != nil {
		return false, err
	}
	defer s.close()
	defer c.setLink(nil)
	abandon := time.After(abandonAfter)
	for seen := int64(0); ; {
		select {
		case <-ctx.Done():
			return linked, ctx.Err()
		case <-abandon:
			return linked, s.whyDisconnected()
		case <-s.stateChanged:
		}
		if s.expired.Load() {
			return linked, zk.ErrSessionExpired
		}
		flips := s.flips.Load()
		if flips == seen {
			continue
		}
		if seen = flips; c.Connected() {
			c.setLink(nil)
			c.log.Warn("lost the connection to ZooKeeper")
			abandon = time.After(abandonAfter)
		}
		if flips%2 == 0 {
			continue
		}
		if !linked {
			if _, err := await(ctx, func() (struct{}, error) { return struct{}{}, s.prepare(c.config.Auth) }); err != nil {
				return false, err
			}
		}
		linked, abandon = true, nil
		c.setLink(s)
		c.log.Info("connected to ZooKeeper", "server", s.Server())
	}
}

// keep runs work whenever there is a link, again after each failure and each
// reconnection, until ctx ends. Then it runs leave, if there is a link. Work's
// context ends with the link. Work and leave never overlap.
func (c *Client) keep(ctx context.Context, job string, work func(context.Context, *session) error, leave func(*session)) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		c.repeat(ctx, job, work)
		if current, _ := c.current(); current != nil && leave != nil {
			leave(current)
		}
	}()
	<-ctx.Done()
	select {
	case <-finished:
	case <-time.After(leaveTimeout):
	}
}

func (c *Client) repeat(ctx context.Context, job string, work func(context.Context, *session) error) {
	var reported string
	for ctx.Err() == nil {
		current, link := c.current()
		if current == nil {
			fired(ctx, link.Done())
			continue
		}
		linkCtx, cancel := context.WithCancel(ctx)
		unlink := context.AfterFunc(link, cancel)
		err := work(linkCtx, current)
		if errors.Is(err, zk.ErrNoNode) { // Somebody has deleted our folders.
			err = current.makeFolders()
		}
		if pause(linkCtx, retryEvery) && err != nil && err.Error() != reported {
			reported = err.Error()
			c.log.Warn("a ZooKeeper job failed and is retried", "job", job, "error", err)
		}
		unlink()
		cancel()
	}
}

// await gives a call of the library a context. An abandoned call ends with its session at the latest.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	return fired(ctx, time.After(length))
}

// fired waits for a timer or a watch, and reports whether it came before ctx ended.
func fired[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
