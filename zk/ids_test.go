package zk

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

func runIDSource(t *testing.T, client *Client) *IDSource {
	t.Helper()
	source := client.NewIDSource()
	require.ErrorIs(t, source.Next(make([]sale.OrderID, 1)), ErrNoWorkerID)
	stacktest.Background(t, source.Run)
	stacktest.Eventually(t, "a worker id", source.Ready)
	return source
}

func nextID(t *testing.T, source *IDSource) sale.OrderID {
	t.Helper()
	ids := make([]sale.OrderID, 1)
	require.NoError(t, source.Next(ids))
	return ids[0]
}

func workerOf(id sale.OrderID) int { return int(id>>snowflake.StepBits) % workerIDs }

func madeAtMS(id sale.OrderID) int64 {
	return int64(id)>>(snowflake.NodeBits+snowflake.StepBits) + snowflake.Epoch
}

// markAllUsed stores a high-water time for every worker id.
func markAllUsed(t *testing.T, s *session, untilMS func(id int) int64) {
	t.Helper()
	var creates []any
	for id := range workerIDs {
		creates = append(creates, &zk.CreateRequest{Path: highWaterPathOf(id), Data: fmt.Appendf(nil, `{"until_ms":%d,"holder":"gone"}`, untilMS(id)), Acl: s.acl})
	}
	_, err := s.Multi(creates...)
	require.NoError(t, err)
}

func TestWorkerIDsGoOutOnceEachAndLongestFreeFirst(t *testing.T) {
	client := startEnsemble(t).connect(t)
	s := sessionOf(t, client)
	markAllUsed(t, s, func(id int) int64 { return int64(workerIDs - id) })

	sources := []*IDSource{client.NewIDSource(), client.NewIDSource(), client.NewIDSource()}
	for _, source := range sources {
		stacktest.Background(t, source.Run)
	}
	var workers []int
	for _, source := range sources {
		stacktest.Eventually(t, "a worker id", source.Ready)
		ids := make([]sale.OrderID, 10_000)
		require.NoError(t, source.Next(ids))
		assert.True(t, slices.IsSorted(ids))
		assert.Len(t, slices.Compact(ids), 10_000)
		workers = append(workers, workerOf(ids[0]))
		stored, err := s.highWater(workerOf(ids[0]))
		require.NoError(t, err)
		assert.Greater(t, stored.UntilMS, madeAtMS(ids[0]))
	}
	assert.ElementsMatch(t, []int{1023, 1022, 1021}, workers)
}

func TestANewOwnerWaitsPastTheHighWaterTime(t *testing.T) {
	client := startEnsemble(t).connect(t)
	ahead := time.Now().Add(3 * time.Second).UnixMilli()
	markAllUsed(t, sessionOf(t, client), func(int) int64 { return ahead })

	assert.Greater(t, madeAtMS(nextID(t, runIDSource(t, client))), ahead)
}

func TestAWorkerIDThatAnotherHasTakenIsGivenUp(t *testing.T) {
	client := startEnsemble(t).connect(t)
	s, source := sessionOf(t, client), client.NewIDSource()
	require.NoError(t, source.renew(t.Context(), s))

	for name, take := range map[string]func(id int) error{
		"and holds": func(id int) error {
			_, err := s.hold(leasePath(id), []byte("other"))
			return err
		},
		"and has left again": func(id int) error {
			_, err := s.Set(highWaterPathOf(id), []byte(`{"until_ms":1,"holder":"other"}`), -1)
			return err
		},
	} {
		lost := workerOf(nextID(t, source))
		require.NoError(t, s.Delete(leasePath(lost), -1))
		require.NoError(t, take(lost))
		require.NoError(t, source.renew(t.Context(), s))
		assert.NotEqual(t, lost, workerOf(nextID(t, source)), name)
	}
}
