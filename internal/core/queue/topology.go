// Package queue carries won claims through RabbitMQ, at least once and in order.
// Message bodies are opaque here. Both ends reconnect by themselves, and declare
// the topology each time, so a wiped broker needs no operator.
package queue

import (
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// The names in the broker.
const (
	Exchange        = "order-event-exchange"
	RoutingKey      = "order.flashsale.order"
	OrderQueue      = "stock.flashsale.order.queue"
	DeadLetterQueue = "stock.flashsale.order.dead.queue"
)

const (
	// deliveryLimit sets aside a message that consumers keep dying on.
	deliveryLimit = 20
	// deadDeliveryLimit stands for none. Without one RabbitMQ 4 drops a message
	// after 20 deliveries, and with -1 RabbitMQ 3.10 drops it after the first.
	deadDeliveryLimit = 1_000_000_000
)

// declare is idempotent while the arguments stay as they are: the broker
// refuses to declare an existing queue with others.
func declare(channel *amqp.Channel) error {
	if err := channel.ExchangeDeclare(Exchange, amqp.ExchangeTopic, true, false, false, false, nil); err != nil {
		return fmt.Errorf("declare %s: %w", Exchange, err)
	}
	if _, err := channel.QueueDeclare(DeadLetterQueue, true, false, false, false, amqp.Table{
		"x-queue-type":             "quorum",
		"x-single-active-consumer": true,
		"x-delivery-limit":         int32(deadDeliveryLimit),
	}); err != nil {
		return fmt.Errorf("declare %s: %w", DeadLetterQueue, err)
	}
	if _, err := channel.QueueDeclare(OrderQueue, true, false, false, false, amqp.Table{
		"x-queue-type":              "quorum",
		"x-single-active-consumer":  true,
		"x-delivery-limit":          int32(deliveryLimit),
		"x-dead-letter-exchange":    "",
		"x-dead-letter-routing-key": DeadLetterQueue,
		"x-dead-letter-strategy":    "at-least-once",
		"x-overflow":                "reject-publish", // Without it, dead-lettering is lossy after all.
	}); err != nil {
		return fmt.Errorf("declare %s: %w", OrderQueue, err)
	}
	if err := channel.QueueBind(OrderQueue, RoutingKey, Exchange, false, nil); err != nil {
		return fmt.Errorf("bind %s: %w", OrderQueue, err)
	}
	return nil
}
