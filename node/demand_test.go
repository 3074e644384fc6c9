package node

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	"flashsale/internal/connect"
	"flashsale/internal/core/demand"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/token"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
	"flashsale/node/batcher"
	"flashsale/node/snapshot"
)

// nodeWithoutRedis knows of one sold-out item, and has closed its way to Redis.
func nodeWithoutRedis(t *testing.T) *Node {
	t.Helper()
	client, err := connect.Redis(stacktest.Start(t, stack.Redis).Process(t, stack.Redis).URL, nil)
	require.NoError(t, err)
	gates := gate.New(client)
	definition := sale.Definition{ID: "drop", Header: sale.Header{EndsAt: time.Now().Add(time.Hour)}, Items: []sale.Item{{ID: "shoe"}}}
	require.NoError(t, gates.Reindex(t.Context(), func() error {
		return gates.List(t.Context(), []gate.Listing{{Spec: sale.Spec{Definition: definition}, Code: "code", Epoch: 1, Revision: 1}})
	}))
	n := &Node{snapshot: snapshot.New(gates, 0), stats: newStats(), demand: demand.NewCounter(), batcher: batcher.New(batcher.Config{Log: slog.Default()})}
	require.NoError(t, n.snapshot.Sync(t.Context()))
	n.snapshot.Apply(sale.Mark{ActivityID: "drop", ItemID: "shoe", Stamp: sale.Stamp{Epoch: 2}, State: sale.StateSoldOut})
	require.NoError(t, client.Close())
	return n
}

func TestCountingCostsAClaimNoAllocationAndNoCallToRedis(t *testing.T) {
	const visitors = 1000
	n := nodeWithoutRedis(t)
	activity := n.snapshot.Activity("drop")
	requests := make([]fasthttp.RequestCtx, visitors)
	for i := range requests {
		requests[i].Init(&fasthttp.Request{}, nil, nil)
		header := &requests[i].Request.Header
		header.SetMethod(fasthttp.MethodPost)
		header.SetRequestURI("/api/v1/activities/drop/items/shoe/claims/code")
		if i%2 == 0 {
			header.Set(fasthttp.HeaderAuthorization, fmt.Sprint("Bearer token-", i))
		} else {
			header.SetCookie(token.CookieName, fmt.Sprint("token-", i))
		}
	}
	// One run is a whole crowd, so that a rare allocation is not rounded away.
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for i := range requests {
			n.soldOut(&requests[i])
			n.countDemand(&requests[i], activity, activity.Item("shoe"), outcomeWon)
		}
	}))

	var sum demand.Sum
	require.NoError(t, n.demand.Send(func(tallies []demand.Tally) error { return sum.Add(tallies...) }))
	const runs = 2 // AllocsPerRun warms up first.
	assert.Equal(t, map[sale.Code]int64{sale.CodeSoldOut: runs * visitors, outcomeWon: runs * visitors}, sum.Turnout().Answers)
	assert.InEpsilon(t, visitors, sum.Visitors, 0.01)
}
