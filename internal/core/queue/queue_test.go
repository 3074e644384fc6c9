package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	network "flashsale/e2e/link"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// broker is one real RabbitMQ, which the tests use in turn.
type broker struct {
	stacktest.Processes
	url string
}

func TestWithABroker(t *testing.T) {
	processes := stacktest.Start(t, stack.RabbitMQ)
	b := broker{processes, processes.Process(t, stack.RabbitMQ).URL}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"messages arrive once, in order and in bounded batches", b.testOrder},
		{"a message with no properties is delivered", b.testBareMessage},
		{"a returned message is resent", b.testReturn},
		{"a confirm that never comes is not awaited forever", b.testStall},
		{"a consumer outlives its queue", b.testDeletedQueue},
		{"the standby takes over what was not acknowledged", b.testStandby},
		{"the standby replaces a consumer that has fallen silent", b.testSilentConsumer},
		{"a message past its delivery limit comes back as dead", b.testDeadLetter},
		{"a refused login is named", b.testRefusedLogin},
		{"a resource alarm is named, and only delays", b.testAlarm},
		{"a broker that freezes and is wiped loses nothing unconfirmed", b.testWipe},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t)
			for _, queue := range []string{OrderQueue, DeadLetterQueue} {
				_, err := b.channel(t).QueueDelete(queue, false, false, false)
				require.NoError(t, err)
			}
		})
	}
}

func TestBadURLsAreRefusedWithoutTheirPassword(t *testing.T) {
	_, err := NewConsumer(Config{})
	require.ErrorContains(t, err, "at least one broker")
	_, err = NewPublisher(Config{URLs: []string{"amqp://localhost", "amqp://u:hunter2%zz@localhost"}})
	require.ErrorContains(t, err, "entry 2")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAWrongPartsHeaderLosesNoByte(t *testing.T) {
	for want, parts := range map[string]any{
		"ab|c|def": []any{int64(2), int64(1), int64(3)},
		"ab|cdef":  []any{int64(2), int64(9), int64(1)},
		"a|bcdef":  []any{int64(1), int64(-1), "x"},
		"abcdef":   "2,4",
	} {
		got := unbundle(nil, &amqp.Delivery{Body: []byte("abcdef"), Headers: amqp.Table{partsHeader: parts}}, false)
		assert.Equal(t, want, strings.Join(bodiesOf(got), "|"))
	}
}

func (b broker) config(t *testing.T) Config {
	t.Helper()
	// The first member refuses us, as it lacks that virtual host.
	return Config{URLs: []string{b.url + "missing", b.url}, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func (b broker) channel(t *testing.T) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(b.url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	require.NoError(t, err)
	return channel
}

func (b broker) publisher(t *testing.T) *Publisher {
	t.Helper()
	publisher, err := NewPublisher(b.config(t))
	require.NoError(t, err)
	stacktest.Background(t, publisher.Run)
	stacktest.Eventually(t, "the publisher to connect", publisher.Connected)
	return publisher
}

func (b broker) consumer(t *testing.T, handle func(context.Context, []Delivery) error) (stop func()) {
	t.Helper()
	consumer, err := NewConsumer(b.config(t))
	require.NoError(t, err)
	stop = stacktest.Background(t, func(ctx context.Context) { consumer.Run(ctx, handle) })
	stacktest.Eventually(t, "the consumer to connect", consumer.Connected)
	return stop
}

type inbox struct {
	mu      sync.Mutex
	batches [][]Delivery
}

func (i *inbox) handle(_ context.Context, batch []Delivery) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.batches = append(i.batches, batch)
	return nil
}

// await returns all deliveries, once the one with that body or marker is among them.
func (i *inbox) await(t *testing.T, id string) (all []Delivery) {
	t.Helper()
	stacktest.Eventually(t, "message "+id, func() bool {
		i.mu.Lock()
		defer i.mu.Unlock()
		all = slices.Concat(i.batches...)
		return slices.ContainsFunc(all, func(d Delivery) bool { return d.Marker == id || string(d.Body) == id })
	})
	return all
}

func bodiesOf(deliveries []Delivery) (bodies []string) {
	for _, delivery := range deliveries {
		bodies = append(bodies, string(delivery.Body))
	}
	return bodies
}

func message(id string) Message { return Message{CorrelationID: id, Body: []byte(id), Claims: 2} }

func flush(t *testing.T, publisher *Publisher) {
	t.Helper()
	stacktest.WaitFor(t, "the confirms", publisher.Flush)
	assert.Zero(t, publisher.Unconfirmed())
}

func requireStuck(t *testing.T, wait func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, wait(ctx), context.DeadlineExceeded)
}

func awaitReady(t *testing.T, publisher *Publisher, want int) {
	t.Helper()
	stacktest.Eventually(t, fmt.Sprint(want, " ready messages"), func() bool {
		ready, err := publisher.Ready(t.Context())
		return err == nil && ready == want
	})
}

func (b broker) testOrder(t *testing.T) {
	publisher, err := NewPublisher(b.config(t))
	require.NoError(t, err)
	const count, size = 3 * window, maxBundleBytes / 2
	var sent []string
	began := time.Now().Truncate(time.Millisecond)
	for i := range count {
		sent = append(sent, fmt.Sprint(i, strings.Repeat(" ", size-10)))
		for range 2 {
			publisher.Publish(Message{CorrelationID: fmt.Sprint(i), Body: []byte(sent[i]), Claims: 3})
		}
	}
	publisher.Publish(Message{CorrelationID: "end", Marker: true})
	assert.Equal(t, 3*count, publisher.Unconfirmed())
	_, err = publisher.Ready(t.Context())
	require.ErrorIs(t, err, ErrDisconnected)

	handedOver := time.Now()
	stacktest.Background(t, publisher.Run)
	flush(t, publisher)
	awaitReady(t, publisher, count/2+1) // Two fit a bundle, and the marker goes alone.

	var got inbox
	b.consumer(t, got.handle)
	all := got.await(t, "end")
	require.Len(t, all, count+1)
	assert.True(t, slices.Equal(sent, bodiesOf(all[:count])), "the bodies differ")
	assert.Equal(t, "end", all[count].Marker)
	assert.WithinRange(t, all[0].PublishedAt, began, handedOver)
	for _, batch := range got.batches {
		assert.LessOrEqual(t, len(batch)*size, maxBatchBytes+maxBundleBytes)
	}
	awaitReady(t, publisher, 0)
}

func (b broker) testBareMessage(t *testing.T) {
	var got inbox
	b.consumer(t, got.handle)
	require.NoError(t, b.channel(t).PublishWithContext(t.Context(), Exchange, RoutingKey, false, false, amqp.Publishing{Body: []byte("junk")}))
	assert.Equal(t, []Delivery{{Body: []byte("junk")}}, got.await(t, "junk"))
}

func (b broker) testReturn(t *testing.T) {
	publisher := b.publisher(t)
	// Once it has answered, the inspector will not declare the binding again.
	stacktest.Eventually(t, "an empty queue with no consumer to be doubted", func() bool {
		_, err := publisher.Ready(t.Context())
		return errors.Is(err, errLengthUnknown)
	})
	require.NoError(t, b.channel(t).QueueUnbind(OrderQueue, RoutingKey, Exchange, nil))
	publisher.Publish(message("1"))
	publisher.Publish(message("2"))
	flush(t, publisher)

	var got inbox
	b.consumer(t, got.handle)
	assert.Equal(t, []string{"1", "2"}, bodiesOf(got.await(t, "2")))
}

// through returns the broker as seen over a link that the test can disturb.
func (b broker) through(t *testing.T) (broker, *network.Link) {
	t.Helper()
	addr := b.Process(t, stack.RabbitMQ).Addr
	wire := network.New(t, addr)
	return broker{b.Processes, strings.Replace(b.url, addr, wire.Addr, 1)}, wire
}

func (b broker) testStall(t *testing.T) {
	far, wire := b.through(t)
	var got inbox
	b.consumer(t, got.handle)
	publisher, err := NewPublisher(Config{URLs: []string{far.url, b.url}, Log: b.config(t).Log})
	require.NoError(t, err)
	// With heartbeats this rare, only the missing confirm can end the first connection.
	publisher.link.heartbeat, publisher.stallTimeout = time.Hour, 500*time.Millisecond
	stacktest.Background(t, publisher.Run)
	publisher.Publish(message("1"))
	flush(t, publisher)

	wire.Drop(t, network.Requests)
	publisher.Publish(message("2"))
	flush(t, publisher)
	got.await(t, "2")
}

func (b broker) testDeletedQueue(t *testing.T) {
	var got inbox
	b.consumer(t, got.handle)
	publisher := b.publisher(t)
	publisher.Publish(message("before"))
	got.await(t, "before")

	_, err := b.channel(t).QueueDelete(OrderQueue, false, false, false)
	require.NoError(t, err)
	publisher.Publish(message("after"))
	got.await(t, "after")
}

func (b broker) testStandby(t *testing.T) {
	publisher := b.publisher(t)
	var holding atomic.Bool
	stopActive := b.consumer(t, func(ctx context.Context, _ []Delivery) error {
		holding.Store(true)
		<-ctx.Done()
		return ctx.Err()
	})
	publisher.Publish(message("1"))
	stacktest.Eventually(t, "the active consumer to hold a message", holding.Load)
	var standby inbox
	b.consumer(t, standby.handle)
	publisher.Publish(message("2"))
	publisher.Publish(message("3"))
	flush(t, publisher)

	stopActive()
	assert.Equal(t, []string{"1", "2", "3"}, bodiesOf(standby.await(t, "3")))
}

func (b broker) testSilentConsumer(t *testing.T) {
	far, wire := b.through(t)
	var active, standby inbox
	far.consumer(t, active.handle)
	publisher := b.publisher(t)
	publisher.Publish(message("1"))
	active.await(t, "1")
	b.consumer(t, standby.handle)

	wire.Drop(t, network.Requests)
	publisher.Publish(message("2"))
	standby.await(t, "2")
}

func (b broker) testDeadLetter(t *testing.T) {
	publisher := b.publisher(t)
	publisher.Publish(message("poison"))
	flush(t, publisher)
	for range deliveryLimit - 1 { // Quicker than failing that often.
		channel := b.channel(t)
		deliveries, err := channel.Consume(OrderQueue, "", false, false, false, false, nil)
		require.NoError(t, err)
		<-deliveries
		require.NoError(t, channel.Close())
	}

	var got inbox
	var deadTries atomic.Int64
	b.consumer(t, func(ctx context.Context, batch []Delivery) error {
		if !batch[0].Dead || deadTries.Add(1) == 1 {
			return errors.New("cannot store it")
		}
		return got.handle(ctx, batch)
	})
	assert.Equal(t, []string{"poison"}, bodiesOf(got.await(t, "poison")))
	awaitReady(t, publisher, 0)
}

func (b broker) prober(t *testing.T, url string) *Prober {
	t.Helper()
	prober, err := NewProber(Config{URLs: []string{url}, Log: b.config(t).Log})
	require.NoError(t, err)
	stacktest.Background(t, prober.Run)
	return prober
}

func awaitTrouble(t *testing.T, prober *Prober, said string) {
	t.Helper()
	stacktest.WaitFor(t, said, func(ctx context.Context) error {
		if err := prober.Trouble(ctx); !strings.Contains(fmt.Sprint(err), said) {
			return fmt.Errorf("the trouble is %w", err)
		}
		return nil
	})
}

func (b broker) testRefusedLogin(t *testing.T) {
	awaitTrouble(t, b.prober(t, strings.Replace(b.url, "@", "wrong@", 1)), "username or password not allowed")
}

func (b broker) testAlarm(t *testing.T) {
	publisher := b.publisher(t)
	publisher.Publish(message("before"))
	flush(t, publisher)
	prober := b.prober(t, b.url)
	stacktest.WaitFor(t, "the probe to pass", prober.Trouble)

	b.Rabbitmqctl(t, "set_vm_memory_high_watermark", "0")
	endAlarm := sync.OnceFunc(func() { b.Rabbitmqctl(t, "set_vm_memory_high_watermark", "0.9") })
	defer endAlarm()
	awaitTrouble(t, prober, "resource alarm: low on memory")
	const count = 100
	for i := range count { // More than the sockets' buffers take.
		publisher.Publish(Message{CorrelationID: fmt.Sprint(i), Body: make([]byte, 128<<10), Claims: 1})
	}
	requireStuck(t, publisher.Flush)
	publisher.Publish(message("after"))
	ready, err := publisher.Ready(t.Context())
	require.NoError(t, err)
	assert.Positive(t, ready)
	var got inbox
	b.consumer(t, got.handle)
	got.await(t, "before")

	endAlarm()
	flush(t, publisher)
	stacktest.WaitFor(t, "the probe to pass again", prober.Trouble)
	assert.Len(t, got.await(t, "after"), count+2)
}

func (b broker) testWipe(t *testing.T) {
	var got inbox
	b.consumer(t, got.handle)
	publisher := b.publisher(t)
	stopping, err := NewPublisher(b.config(t))
	require.NoError(t, err)
	stop := stacktest.Background(t, stopping.Run)
	stacktest.Eventually(t, "the publisher to connect", stopping.Connected)

	b.Freeze(t, stack.RabbitMQ)
	publisher.Publish(message("1"))
	publisher.Publish(message("2"))
	stopping.Publish(Message{Body: make([]byte, 32<<20)})
	requireStuck(t, publisher.Flush)
	requireStuck(t, func(ctx context.Context) error {
		_, err := publisher.Ready(ctx)
		return err
	})
	assert.Equal(t, 4, publisher.Unconfirmed())
	stop() // It returns, though stuck in a write.

	b.Wipe(t, stack.RabbitMQ)
	flush(t, publisher)
	assert.Equal(t, []string{"1", "2"}, bodiesOf(got.await(t, "2")))
}
