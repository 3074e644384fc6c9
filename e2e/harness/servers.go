package harness

import (
	"database/sql"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/tools/stack"
)

// Redis returns a client of the cluster's Redis, until the test ends.
func (c *Cluster) Redis(t testing.TB) redis.UniversalClient {
	t.Helper()
	client, err := connect.Redis(c.Process(t, stack.Redis).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// SQL returns a handle on the cluster's ledger, until the test ends.
func (c *Cluster) SQL(t testing.TB) *sql.DB {
	t.Helper()
	db, err := connect.MySQL(c.Process(t, stack.MySQL).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// AMQP returns a channel to the cluster's broker, until the test ends.
func (c *Cluster) AMQP(t testing.TB) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(c.Process(t, stack.RabbitMQ).URL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	require.NoError(t, err)
	return channel
}
