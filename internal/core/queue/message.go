package queue

import (
	"crypto/rand"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	markerType = "marker"
	// The timestamp property has only whole seconds.
	publishedAtHeader = "published_at_ms"
	claimsHeader      = "claims"
	// partsHeader lists the lengths of the bodies in a bundle.
	partsHeader = "parts"
	// markerHeader names the marker at the end of a parcel.
	markerHeader = "marker"

	maxBundleBytes = 128 << 10
	maxBundleParts = 1000
	// A busy publisher or consumer rests after each bundle or batch, so that the
	// next is larger. A lone claim costs the next one a millisecond at most.
	restPerClaim = time.Millisecond
	longestRest  = 50 * time.Millisecond
)

// Message is a batch of won claims, or a marker.
type Message struct {
	CorrelationID string
	Body          []byte
	// Claims is how many claims Body holds.
	Claims int
	// Marker is a message without a body. Its arrival shows that all before it have arrived.
	Marker bool

	// carried is the messages of a parcel.
	carried     bundle
	publishedAt time.Time
	confirmed   chan struct{}
}

// NewParcel returns a marker that carries as many of the leading messages as
// fit a bundle, and how many those are. A plain marker can arrive although a
// wiped broker has lost what went before it. This one arrives only behind them.
func NewParcel(messages []Message) (parcel Message, count int) {
	carried := slices.Clone(firstBundle(messages))
	return Message{CorrelationID: rand.Text(), Marker: true, carried: carried}, len(carried)
}

// Delivery is a message as the consumer gets it.
type Delivery struct {
	Body []byte
	// Marker is a marker's correlation id, and otherwise empty.
	Marker string
	// PublishedAt is when it, or an earlier message of its bundle, was given to
	// the publisher. It is zero if the publisher did not say.
	PublishedAt time.Time
	// Dead says that the broker had set it aside in the dead-letter queue.
	Dead bool
}

// bundle is messages that travel as one, since the broker's cost is mostly per
// message. Their bodies lie end to end. A marker travels alone.
type bundle []Message

// firstBundle returns as many of the leading messages as fit, and at least one.
func firstBundle(messages []Message) bundle {
	n, size := 1, len(messages[0].Body)
	for ; n < min(len(messages), maxBundleParts) && !messages[0].Marker && !messages[n].Marker; n++ {
		if size += len(messages[n].Body); size > maxBundleBytes {
			break
		}
	}
	return messages[:n]
}

func (b bundle) claims() (sum int) {
	for _, message := range b {
		sum += message.Claims
	}
	return sum
}

func (b bundle) publishing(at time.Time) amqp.Publishing {
	if carried := b[0].carried; carried != nil {
		publishing := carried.publishing(at)
		publishing.Headers[markerHeader] = b[0].CorrelationID
		return publishing
	}
	publishing := amqp.Publishing{
		DeliveryMode:  amqp.Persistent,
		CorrelationId: b[0].CorrelationID,
		Timestamp:     at,
		Headers:       amqp.Table{publishedAtHeader: at.UnixMilli(), claimsHeader: int64(b.claims())},
		Body:          b[0].Body,
	}
	if b[0].Marker {
		publishing.Type, publishing.Body = markerType, nil
	}
	if len(b) > 1 {
		bodies, lengths := make([][]byte, len(b)), make([]any, len(b))
		for n, message := range b {
			bodies[n], lengths[n] = message.Body, int64(len(message.Body))
		}
		publishing.Body, publishing.Headers[partsHeader] = slices.Concat(bodies...), lengths
	}
	return publishing
}

// unbundle appends the messages of a delivery. What the header does not account
// for comes as a last one, so no byte is lost.
func unbundle(batch []Delivery, raw *amqp.Delivery, dead bool) []Delivery {
	rest := Delivery{Body: raw.Body, PublishedAt: raw.Timestamp, Dead: dead}
	if ms, ok := raw.Headers[publishedAtHeader].(int64); ok {
		rest.PublishedAt = time.UnixMilli(ms)
	}
	if raw.Type == markerType {
		rest.Marker = raw.CorrelationId
	}
	lengths, _ := raw.Headers[partsHeader].([]any)
	for _, value := range lengths {
		length, _ := value.(int64)
		if length <= 0 || length >= int64(len(rest.Body)) {
			break
		}
		part := rest
		part.Body, rest.Body = rest.Body[:length], rest.Body[length:]
		batch = append(batch, part)
	}
	batch = append(batch, rest)
	if marker, _ := raw.Headers[markerHeader].(string); marker != "" {
		batch = append(batch, Delivery{Marker: marker, PublishedAt: rest.PublishedAt, Dead: dead})
	}
	return batch
}

func restFor(claims int) time.Duration {
	return time.Duration(min(claims, int(longestRest/restPerClaim))) * restPerClaim
}
