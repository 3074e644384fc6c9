package zk

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"flashsale/internal/loop"
)

// The folders. Only those and the high-water times are persistent.
const (
	rootPath          = "/flashsale"
	membersPath       = rootPath + "/members"
	electionsPath     = rootPath + "/elections"
	leasesPath        = rootPath + "/worker-leases"
	highWaterPath     = rootPath + "/worker-high-water"
	announcementsPath = rootPath + "/notices"
)

var folders = []string{rootPath, membersPath, electionsPath, leasesPath, highWaterPath, announcementsPath}

// session is a connection that serves exactly one ZooKeeper session. The library
// would open another after expiry, and send it requests meant for the first; here
// a call that succeeds proves that the session's ephemeral znodes still stand.
type session struct {
	*zk.Conn
	client       *Client
	acl          []zk.ACL
	stateChanged loop.Signal
	flips        atomic.Int64 // Counts connections and disconnections, so it is odd while connected.
	expired      atomic.Bool
	closing      context.Context //nolint:containedctx // The library's dialer takes none.
	beginClosing context.CancelFunc
	events       <-chan zk.Event

	mu        sync.Mutex
	socket    net.Conn
	dials     int // since the last success
	dialError error
}

func (c *Client) openSession(ctx context.Context) (*session, error) {
	s := &session{client: c, acl: c.acl, stateChanged: loop.NewSignal()}
	s.closing, s.beginClosing = context.WithCancel(ctx)
	var err error
	s.Conn, s.events, err = zk.Connect(c.config.Servers, sessionTimeout,
		zk.WithHostProvider(sessionHosts{s}), zk.WithDialer(s.dial), zk.WithEventCallback(s.onEvent),
		zk.WithLogger(libraryLog{c.log}), zk.WithLogInfo(false))
	if err != nil {
		s.beginClosing()
		return nil, err
	}
	return s, nil
}

// onEvent runs on the library's reader, and must not block.
func (s *session) onEvent(event zk.Event) {
	if event.Type != zk.EventSession {
		return
	}
	if event.State == zk.StateExpired {
		s.expired.Store(true)
	}
	if up := event.State == zk.StateHasSession; up != (s.flips.Load()%2 == 1) {
		s.flips.Add(1)
	}
	s.stateChanged.Send()
}

// prepare logs in and makes the folders. The library repeats the login on reconnecting.
func (s *session) prepare(auth string) error {
	if auth != "" {
		if err := s.AddAuth("digest", []byte(auth)); err != nil {
			return fmt.Errorf("log in: %w", err)
		}
	}
	err := s.makeFolders()
	if errors.Is(err, zk.ErrNoAuth) {
		return fmt.Errorf("%s belongs to other credentials than --zookeeper-auth: %w", rootPath, err)
	}
	if err != nil || auth == "" {
		return err
	}
	return s.protect()
}

func (s *session) makeFolders() error {
	for _, folder := range folders {
		_, _, err := s.Get(folder)
		if errors.Is(err, zk.ErrNoNode) {
			_, err = s.Create(folder, nil, zk.FlagPersistent, s.acl)
		}
		if err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return fmt.Errorf("make %s: %w", folder, err)
		}
	}
	return nil
}

// protect closes the persistent znodes that were made before there were credentials.
func (s *session) protect() error {
	acl, _, err := s.GetACL(rootPath)
	if err != nil || len(acl) == 1 && acl[0] == s.acl[0] {
		return err
	}
	workers, _, err := s.Children(highWaterPath)
	if err != nil {
		return err
	}
	var paths []string
	for _, worker := range workers {
		paths = append(paths, highWaterPath+"/"+worker)
	}
	// The root goes last, as it marks the job done.
	for _, path := range append(append(paths, folders[1:]...), rootPath) {
		if _, err := s.SetACL(path, s.acl, -1); err != nil {
			return fmt.Errorf("protect %s: %w", path, err)
		}
	}
	return nil
}

// hold makes an ephemeral znode, and reports whether it is this session's now.
func (s *session) hold(path string, data []byte) (bool, error) {
	_, err := s.Create(path, data, zk.FlagEphemeral, s.acl)
	if errors.Is(err, zk.ErrNodeExists) {
		return s.holds(path)
	}
	return err == nil, err
}

func (s *session) holds(path string) (bool, error) {
	exists, stat, err := s.Exists(path)
	return err == nil && exists && stat.EphemeralOwner == s.SessionID(), err
}

// release deletes a znode of this session. If that fails, it goes with the session.
func (s *session) release(path string) {
	if ours, _ := s.holds(path); ours {
		_ = s.Delete(path, -1)
	}
}

func (s *session) close() {
	s.beginClosing()
	if s.State() != zk.StateHasSession {
		s.closeSocket() // The library waits half a minute for a frozen server's greeting.
	}
	go func() {
		s.Close()
		s.closeSocket()
	}()
	for range s.events { // The library closes the channel as its last act.
	}
}

func (s *session) closeSocket() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		_ = s.socket.Close()
	}
}

// dial pauses after each round of the servers, for less than the library's full second.
func (s *session) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	s.closeSocket() // After an expiry, the library leaves it open.
	s.mu.Lock()
	roundDone := s.dials > 0 && s.dials%len(s.client.config.Servers) == 0
	s.dials++
	s.mu.Unlock()
	if roundDone && !pause(s.closing, retryEvery) || s.expired.Load() {
		return nil, zk.ErrClosing
	}
	dialer := &net.Dialer{Timeout: timeout}
	dial := dialer.DialContext
	if s.client.config.TLS != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: s.client.config.TLS}).DialContext
	}
	socket, err := dial(s.closing, network, address)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.socket, s.dialError = socket, err
	return socket, err
}

func (s *session) whyDisconnected() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dialError != nil {
		return fmt.Errorf("%w: %w", ErrDisconnected, s.dialError)
	}
	return ErrDisconnected
}

// sessionHosts is a zk.HostProvider that leaves names to the dialer. The library's own resolves them only once.
type sessionHosts struct{ s *session }

func (sessionHosts) Init([]string) error { return nil }

func (h sessionHosts) Len() int { return len(h.s.client.config.Servers) }

// Next reports the start of a round only to a finished session, as that is when the library looks whether it is closed.
func (h sessionHosts) Next() (server string, retryStart bool) {
	c := h.s.client
	return c.config.Servers[c.turn.Add(1)%int64(h.Len())], h.s.closing.Err() != nil || h.s.expired.Load()
}

func (h sessionHosts) Connected() {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	h.s.dials = 0
}

type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Printf(format string, args ...any) {
	l.log.Debug("ZooKeeper client", "says", fmt.Sprintf(format, args...))
}
