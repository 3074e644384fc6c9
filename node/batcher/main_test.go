package batcher

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/node/copies"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

var lastOrderID atomic.Int64

func nextIDs(ids []sale.OrderID) error {
	for n := range ids {
		ids[n] = sale.OrderID(2136361859576569856 + lastOrderID.Add(1))
	}
	return nil
}

// shop is an open gate with the item "shoe", in a Redis of its own.
type shop struct {
	*testing.T
	redisURL string
	redis    redis.UniversalClient
	gates    *gate.Gates
	spec     sale.Spec
}

func openShop(t *testing.T) *shop {
	s := &shop{T: t, redisURL: stacktest.Start(t, stack.Redis).Process(t, stack.Redis).URL}
	s.redis = s.dial()
	s.gates = gate.New(s.redis)
	s.spec.Definition = sale.Definition{ID: rand.Text(), Header: sale.DefaultHeader(), Items: []sale.Item{{ID: "shoe", Stock: 10_000, MaxQuantity: 1}}}
	s.spec.Currency, s.spec.StartsAt, s.spec.EndsAt = "CNY", time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	s.load(1)
	return s
}

func (s *shop) dial() redis.UniversalClient {
	client, err := connect.Redis(s.redisURL, nil)
	require.NoError(s, err)
	s.Cleanup(func() { require.NoError(s, client.Close()) })
	return client
}

// load opens the gate at an epoch, with no holders and without waiting for any node.
func (s *shop) load(epoch int64) {
	loader := s.gates.NewLoader()
	_, err := loader.Close(s.Context(), []gate.Closing{{ActivityID: s.spec.ID, Force: true}})
	require.NoError(s, err)
	opened, err := loader.Open(s.Context(), []gate.Opening{{Revision: gate.Revision{Spec: &s.spec, Number: 1, Epoch: epoch}}})
	require.NoError(s, err)
	require.Len(s, opened, 1)
}

// node is a batcher whose calls to Redis the test can hold up. Its publisher and its copies do not run yet.
type node struct {
	*Batcher
	*shop
	batches, unwaited atomic.Int64
	// broken fails every call. Replies to batches wait while holding is locked.
	broken  atomic.Bool
	holding sync.RWMutex
}

func (s *shop) newNode(config copies.Config, brokerURL string) *node {
	n, client, log := &node{shop: s}, s.dial(), slog.New(slog.DiscardHandler)
	publisher, err := queue.NewPublisher(queue.Config{URLs: []string{brokerURL}, Log: log})
	require.NoError(s, err)
	config.Gates, config.Publisher, config.Resent, config.Log = gate.New(client), publisher, func(int) {}, log
	n.Batcher = New(Config{
		Node: rand.Text(), Gates: config.Gates, NextIDs: nextIDs, Copies: copies.New(config), Limits: gate.Limits{MaxBacklog: 10_000},
		RedisTime: func(local time.Time) time.Time { return local }, Decided: func(string, gate.Report) {},
		Unwaited: func(wins int) { n.unwaited.Add(int64(wins)) }, Log: log,
	})
	client.AddHook(n)
	return n
}

var errBroken = errors.New("the test broke the connection")

func (n *node) DialHook(next redis.DialHook) redis.DialHook { return next }

func (n *node) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		err := next(ctx, command)
		if err == nil && slices.ContainsFunc(command.Args(), func(arg any) bool { text, _ := arg.(string); return text == n.Node }) {
			n.batches.Add(1)
			n.holding.RLock()
			defer n.holding.RUnlock()
		}
		if n.broken.Load() {
			return errBroken
		}
		return err
	}
}

func (n *node) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if !n.broken.Load() {
			return next(ctx, commands)
		}
		for _, command := range commands {
			command.SetErr(errBroken)
		}
		return errBroken
	}
}

// outcome waits for a claim's answer.
type outcome func() (gate.Answer, error)

func (n *node) start(shopperID string) outcome { return n.startAt(shopperID, time.Now()) }

func (n *node) startAt(shopperID string, arrived time.Time) outcome {
	claim := sync.OnceValues(func() (gate.Answer, error) {
		return n.Claim(n.spec.ID, gate.Claim{ItemID: "shoe", ShopperID: shopperID, Quantity: 1}, arrived)
	})
	go func() { _, _ = claim() }()
	return claim
}

// startHeld returns once Redis has decided the claim. The node hears of that only after release.
func (n *node) startHeld(shopperID string) (claim outcome, release func()) {
	n.holding.Lock()
	release = sync.OnceFunc(n.holding.Unlock)
	n.Cleanup(release)
	before := n.batches.Load()
	claim = n.start(shopperID)
	stacktest.Eventually(n.T, "the batch to be decided", func() bool { return n.batches.Load() > before })
	return claim, release
}

func (n *node) awaitWaiting(claims int) {
	stacktest.Eventually(n.T, "the claims to wait", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		waiting := 0
		for _, b := range n.lanes[n.spec.ID].waiting {
			waiting += len(b.claims)
		}
		return waiting == claims
	})
}

func (o outcome) won(t testing.TB) sale.OrderID {
	t.Helper()
	answer, err := o()
	require.NoError(t, err)
	require.Equal(t, gate.Won, answer.Verdict)
	return answer.OrderID
}

func (o outcome) failed(t testing.TB, want error) {
	t.Helper()
	answer, err := o()
	require.ErrorIs(t, err, want)
	require.Zero(t, answer)
}
