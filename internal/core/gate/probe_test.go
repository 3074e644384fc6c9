package gate_test

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/tools/stack"
	redisserver "flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

func TestTheProbeSaysWhyRedisTakesNoWrites(t *testing.T) {
	t.Parallel()
	server := redisserver.Redis{Name: "redis", Port: stack.FreePort(), Password: rand.Text()}
	stacktest.NewGroup(t).Start(t, server)
	client, err := connect.Redis(server.URL(), nil)
	require.NoError(t, err)
	defer client.Close()
	gates := gate.New(client)

	for said, commands := range map[string][2][]any{
		"^OOM .*'maxmemory'.$": {{"CONFIG", "SET", "maxmemory", 1}, {"CONFIG", "SET", "maxmemory", 0}},
		"^NOREPLICAS":          {{"CONFIG", "SET", "min-replicas-to-write", 1}, {"CONFIG", "SET", "min-replicas-to-write", 0}},
		"^READONLY":            {{"REPLICAOF", "127.0.0.1", server.Port}, {"REPLICAOF", "NO", "ONE"}},
		"can't run|permission": {{"ACL", "SETUSER", "default", "-@write"}, {"ACL", "SETUSER", "default", "+@all"}},
	} {
		require.NoError(t, client.Do(t.Context(), commands[0]...).Err())
		require.Regexp(t, said, gates.Probe(t.Context()))
		if said == "^READONLY" {
			_, err := gates.Catalog(t.Context())
			require.ErrorContains(t, err, "READONLY", "a replica must refuse to be read, too")
		}
		require.NoError(t, client.Do(t.Context(), commands[1]...).Err())
		stacktest.WaitFor(t, "the probe to pass", func(ctx context.Context) error { return gates.Probe(ctx) })
	}
	require.Zero(t, client.DBSize(t.Context()).Val())
}
