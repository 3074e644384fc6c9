package batcher

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/queue"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/node/copies"
)

var (
	afterRedis  = copies.Config{MaxWins: 100}
	afterBroker = copies.Config{MaxWins: 100, AfterBroker: true}
)

// runNode returns a node that is connected to the broker over a link.
func (s *shop) runNode(config copies.Config) (*node, *link.Link) {
	broker := stacktest.Shared(s, stack.RabbitMQ)
	toBroker := link.New(s, broker.Addr)
	n := s.newNode(config, strings.Replace(broker.URL, broker.Addr, toBroker.Addr, 1))
	stacktest.Background(s, n.Copies.Publisher.Run)
	stacktest.Background(s, n.Copies.Run)
	stacktest.Eventually(s, "the publisher to connect", n.Copies.Publisher.Connected)
	return n, toBroker
}

// receiver takes the shop's messages from the queue.
type receiver struct {
	// Unless it is storing, what it takes is lost, as with a wiped broker.
	storing atomic.Bool
	markers atomic.Int64
	// The messages by order.
	taken, stored sync.Map
}

func (s *shop) receive() *receiver {
	consumer, err := queue.NewConsumer(queue.Config{URLs: []string{stacktest.Shared(s, stack.RabbitMQ).URL}})
	require.NoError(s, err)
	r := &receiver{}
	handle := func(ctx context.Context, deliveries []queue.Delivery) (err error) {
		storing := r.storing.Load()
		for _, delivery := range deliveries {
			m, _ := message.Decode(string(delivery.Body))
			for _, win := range m.Wins {
				if r.taken.Store(win.OrderID, m); storing {
					r.stored.Store(win.OrderID, m)
					err = errors.Join(err, s.gates.Clear(ctx, []message.Message{m}))
				}
			}
			if delivery.Marker != "" {
				if r.markers.Add(1); storing {
					err = errors.Join(err, s.gates.NoteMarker(ctx, delivery.Marker))
				}
			}
		}
		return err
	}
	stacktest.Background(s, func(ctx context.Context) { consumer.Run(ctx, handle) })
	return r
}

func (r *receiver) await(t *testing.T, order sale.OrderID) (m message.Message) {
	stacktest.Eventually(t, "the broker to deliver the win", func() bool {
		taken, ok := r.taken.Load(order)
		m, _ = taken.(message.Message)
		return ok
	})
	return m
}

func (n *node) awaitNoCopies() {
	stacktest.Eventually(n.T, "the copies to go", func() bool { return n.Copies.Wins() == 0 })
}

func TestACopyStaysUntilItsWinIsStored(t *testing.T) {
	s := openShop(t)
	n, _ := s.runNode(copies.Config{MaxWins: 2})
	r := s.receive()
	first, second := r.await(t, n.start("ann").won(t)), r.await(t, n.start("bob").won(t))
	assert.False(t, first.Waits)
	require.NoError(t, n.Copies.Publisher.Flush(t.Context()))
	n.start("cy").failed(t, ErrBacklogFull)

	require.NoError(t, s.gates.Clear(t.Context(), []message.Message{second}))
	stacktest.Eventually(t, "only the stored copy to go", func() bool { return n.Copies.Wins() == 1 })
	n.start("cy").won(t)
}

func TestACopyOutlivesRedisAndTheBroker(t *testing.T) {
	for name, reopened := range map[string]bool{"the gate is missing": false, "the gate is open at a new epoch": true} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			n, _ := s.runNode(afterRedis)
			r := s.receive()
			claim, release := n.startHeld("ann")
			require.NoError(t, s.redis.FlushAll(t.Context()).Err())
			if reopened {
				s.load(2)
			}
			release()
			order := claim.won(t)

			r.await(t, order)
			before := r.markers.Load()
			stacktest.Eventually(t, "a parcel to be lost too", func() bool { return r.markers.Load() > before })
			assert.Equal(t, 1, n.Copies.Wins())
			r.storing.Store(true)
			require.NoError(t, n.Copies.AwaitStored(t.Context()))
			_, stored := r.stored.Load(order)
			assert.True(t, stored)
			assert.Zero(t, n.Copies.Wins())
		})
	}
}

func TestABarrierDoesNotRelyOnTheOutbox(t *testing.T) {
	s := openShop(t)
	n, _ := s.runNode(afterRedis)
	r := s.receive()
	r.await(t, n.start("ann").won(t))
	r.storing.Store(true)
	n.Copies.ResendAll()
	n.awaitNoCopies()
}

func TestAWinIsToldOnlyAfterTheConfirm(t *testing.T) {
	s := openShop(t)
	n, toBroker := s.runNode(afterBroker)
	r := s.receive()
	assert.True(t, r.await(t, n.start("ann").won(t)).Waits)
	assert.Zero(t, n.Copies.Publisher.Unconfirmed())

	mend := toBroker.Drop(t, link.Replies)
	unconfirmed := n.start("bob")
	stacktest.Eventually(t, "the win to be published", func() bool { return n.Copies.Wins() == 2 })
	// The lane goes on meanwhile, and a refusal does not wait.
	refusal, err := n.Claim(s.spec.ID, gate.Claim{ItemID: "hat", ShopperID: "cy", Quantity: 1}, time.Now())
	require.NoError(t, err)
	assert.Equal(t, gate.UnknownItem, refusal.Verdict)
	unconfirmed.failed(t, copies.ErrTooFew)

	assert.False(t, r.await(t, n.start("dee").won(t)).Waits, "the broker is away")
	assert.EqualValues(t, 1, n.unwaited.Load())
	mend()
	stacktest.Eventually(t, "answers to wait again", n.Copies.Waits)
}

func TestAConfirmThatARebuildMayHaveOvertakenTellsNothing(t *testing.T) {
	for name, rebuilt := range map[string]bool{"merely slow": false, "overtaken": true} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			n, _ := s.runNode(afterBroker)
			claim, release := n.startHeld("ann")
			if rebuilt {
				s.load(2)
			}
			<-time.After(gate.AnswerWindow) // As a rebuild does.
			release()
			if rebuilt {
				claim.failed(t, copies.ErrTooFew)
			} else {
				claim.won(t)
			}
		})
	}
}

func TestANodeThatNamesAnOrderMakesItsOwnCopies(t *testing.T) {
	for name, config := range map[string]copies.Config{"after Redis": afterRedis, "after the broker": afterBroker} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			winner, _ := s.runNode(config)
			other, _ := s.runNode(config)
			r := s.receive()
			winner.startHeld("ann") // It never gets to publish.

			answer, err := other.start("ann")()
			require.NoError(t, err)
			assert.Equal(t, gate.AlreadyClaimed, answer.Verdict)
			assert.Equal(t, 1, other.Copies.Wins())
			if !config.AfterBroker {
				require.NoError(t, s.redis.FlushAll(t.Context()).Err())
			}
			r.await(t, answer.OrderID)
		})
	}
}

func TestAnOrderIsNotNamedOnceItsGateIsLost(t *testing.T) {
	s := openShop(t)
	winner, other := s.newNode(afterRedis, "amqp://127.0.0.1"), s.newNode(afterRedis, "amqp://127.0.0.1")
	winner.startHeld("ann")
	again, release := other.startHeld("ann")
	require.NoError(t, s.redis.FlushAll(t.Context()).Err())
	s.load(2)
	release()
	again.failed(t, copies.ErrTooFew)
}
