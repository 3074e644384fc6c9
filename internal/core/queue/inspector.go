package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const inspectTimeout = 5 * time.Second

var errLengthUnknown = errors.New("the queue has no consumer, or its leader is slow")

type queueLength struct {
	messages int
	err      error
}

// inspect answers the questions of Ready. It has a connection of its own, since
// during a resource alarm the broker reads nothing from one that publishes.
func (p *Publisher) inspect(ctx context.Context, conn *connection) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case answer := <-p.questions:
			state, err := conn.channel.QueueDeclarePassive(OrderQueue, true, false, false, false, nil)
			if err != nil {
				answer <- queueLength{err: err}
				return err
			}
			answer <- lengthOf(state)
		}
	}
}

// lengthOf distrusts an empty queue with no consumer, since that is also what a
// quorum queue reports when its leader takes over 250 ms to answer. If it is true,
// nobody would store what is sent again, so nothing is lost by waiting.
func lengthOf(state amqp.Queue) queueLength {
	if state.Messages == 0 && state.Consumers == 0 {
		return queueLength{err: errLengthUnknown}
	}
	return queueLength{messages: state.Messages}
}

// Ready returns how many messages wait in the queue, not counting those that a
// consumer has and has not acknowledged. It needs Run.
func (p *Publisher) Ready(ctx context.Context) (int, error) {
	if !p.Connected() {
		return 0, ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	answer := make(chan queueLength, 1)
	for ask := p.questions; ; ask = nil {
		select {
		case ask <- answer:
		case length := <-answer:
			if length.err != nil {
				return 0, fmt.Errorf("ask for the queue's length: %w", length.err)
			}
			return length.messages, nil
		case <-ctx.Done():
			return 0, fmt.Errorf("ask for the queue's length: %w", ctx.Err())
		}
	}
}
