package zk

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
)

const leaderPath = electionsPath + "/coupon-sync"

// Election picks one leader among its candidates. It only avoids double work: a
// leader that is cut off carries on, so two may lead at once.
type Election struct {
	client *Client
	// ballot is the seat's content while this candidate leads: a random word, a space and the name.
	ballot string
	seat   atomic.Pointer[string] // as last seen; nil while empty or unknown
}

// NewElection returns a candidacy under the name that Leader reports.
func (c *Client) NewElection(name string) *Election {
	return &Election{client: c, ballot: rand.Text() + " " + name}
}

// Run stands for election until ctx ends, and then gives up the seat.
func (e *Election) Run(ctx context.Context) {
	defer e.seat.Store(nil)
	e.client.keep(ctx, "election", e.stand, func(s *session) { s.release(leaderPath) })
}

// Leading reports whether this candidate led when ZooKeeper last answered.
func (e *Election) Leading() bool {
	seat := e.seat.Load()
	return seat != nil && *seat == e.ballot
}

// Leader returns the name of the last known leader.
func (e *Election) Leader() (name string, ok bool) {
	seat := e.seat.Load()
	if seat == nil {
		return "", false
	}
	_, name, ok = strings.Cut(*seat, " ")
	return name, ok
}

// stand goes by the ballot and not the session, so a seat that an abandoned
// session of ours still holds counts as ours.
func (e *Election) stand(ctx context.Context, s *session) error {
	for {
		if _, err := s.hold(leaderPath, []byte(e.ballot)); err != nil {
			return err
		}
		data, _, changed, err := s.GetW(leaderPath)
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
		led := e.Leading()
		e.seat.Store(new(string(data)))
		if e.Leading() != led {
			leader, _ := e.Leader()
			e.client.log.Info("the leader has changed", "leader", leader, "leading", !led)
		}
		if !fired(ctx, changed) {
			return nil
		}
	}
}
