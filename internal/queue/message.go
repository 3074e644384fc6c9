package queue

import (
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	markerType = "marker"
	// The timestamp property has only whole seconds.
	publishedAtHeader = "published_at_ms"
	claimsHeader      = "claims"
)

// Message is a batch of won claims, or a marker.
type Message struct {
	CorrelationID string
	Body          []byte
	// Claims is how many claims Body holds. It is 0 in a delivery from another publisher.
	Claims int
	// Marker is a message without a body. Its arrival shows that all before it have arrived.
	Marker bool
}

// Delivery is a message as the consumer gets it.
type Delivery struct {
	Message
	// PublishedAt is when it was last sent, or zero if its publisher did not say.
	PublishedAt time.Time
	// Dead says that the broker had set it aside in the dead-letter queue.
	Dead bool
}

func (m Message) publishing(now time.Time) amqp.Publishing {
	publishing := amqp.Publishing{
		DeliveryMode:  amqp.Persistent,
		CorrelationId: m.CorrelationID,
		Timestamp:     now,
		Headers:       amqp.Table{publishedAtHeader: now.UnixMilli(), claimsHeader: int64(m.Claims)},
		Body:          m.Body,
	}
	if m.Marker {
		publishing.Type, publishing.Body = markerType, nil
	}
	return publishing
}

func readDelivery(raw *amqp.Delivery, dead bool) Delivery {
	claims, _ := raw.Headers[claimsHeader].(int64)
	delivery := Delivery{
		Message:     Message{CorrelationID: raw.CorrelationId, Body: raw.Body, Claims: int(claims), Marker: raw.Type == markerType},
		PublishedAt: raw.Timestamp,
		Dead:        dead,
	}
	if ms, ok := raw.Headers[publishedAtHeader].(int64); ok {
		delivery.PublishedAt = time.UnixMilli(ms)
	}
	return delivery
}
