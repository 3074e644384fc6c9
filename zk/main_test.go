package zk

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ensemble is a real server of one test's own.
type ensemble struct {
	stacktest.Processes
	addr string
}

func startEnsemble(t *testing.T) ensemble {
	t.Helper()
	t.Parallel()
	processes := stacktest.Start(t, stack.ZooKeeper)
	return ensemble{processes, processes.Process(t, stack.ZooKeeper).Addr}
}

func (e ensemble) dial(t *testing.T, auth string) *Client {
	t.Helper()
	client, err := Connect(Config{Servers: []string{e.addr}, Auth: auth, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func (e ensemble) connect(t *testing.T) *Client {
	t.Helper()
	client := e.dial(t, "")
	stacktest.Eventually(t, "a connection", client.Connected)
	return client
}

func sessionOf(t *testing.T, client *Client) *session {
	t.Helper()
	var current *session
	stacktest.Eventually(t, "a connection", func() bool {
		current, _ = client.current()
		return current != nil
	})
	return current
}
