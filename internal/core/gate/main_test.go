package gate_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

var servers stacktest.Processes

func TestMain(m *testing.M) {
	processes, stop, err := stacktest.Run(stack.Redis)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer stop()
	servers = processes
	m.Run()
}

const firstOrder = 2136361859576569856

// fixture is an open gate with the item "shoe", and one node that claims on it.
type fixture struct {
	*testing.T
	*gate.Gates
	redis    redis.UniversalClient
	spec     sale.Spec
	sequence int64
	nextID   sale.OrderID
}

func openGate(t *testing.T, item sale.Item) *fixture {
	client, err := connect.Redis(servers.Process(t, stack.Redis).URL, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	f := &fixture{T: t, Gates: gate.New(client), redis: client, nextID: firstOrder}
	item.ID, item.MaxQuantity = "shoe", 3
	f.spec.Definition = sale.Definition{ID: rand.Text(), Header: sale.DefaultHeader(), Items: []sale.Item{item}}
	f.spec.Currency, f.spec.StartsAt, f.spec.EndsAt = "CNY", time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	f.open(f.close(0), 1)
	return f
}

func (f *fixture) close(epoch int64) *gate.Loader {
	loader := f.NewLoader()
	closed, err := loader.Close(f.Context(), []gate.Closing{{ActivityID: f.spec.ID, Epoch: epoch, Force: true}})
	require.NoError(f, err)
	require.Len(f, closed, 1)
	return loader
}

func (f *fixture) open(loader *gate.Loader, epoch int64) (opened bool) {
	ids, err := loader.Open(f.Context(), []gate.Opening{{Revision: gate.Revision{Spec: &f.spec, Number: 1, Epoch: epoch}}})
	require.NoError(f, err)
	return len(ids) == 1
}

func (f *fixture) batch(shoppers ...string) gate.Batch {
	f.sequence++
	batch := gate.Batch{
		ActivityID: f.spec.ID, Node: "node", Sequence: f.sequence, Deadline: time.Now().Add(time.Minute), Limits: gate.Limits{MaxBacklog: 1000},
	}
	for _, shopper := range shoppers {
		batch.Claims = append(batch.Claims, gate.Claim{ItemID: "shoe", ShopperID: shopper, Quantity: 1})
		batch.OrderIDs = append(batch.OrderIDs, f.nextID)
		f.nextID++
	}
	return batch
}

// decide returns the decision, and its verdicts as the script spells them.
func (f *fixture) decide(batch gate.Batch) (decision gate.Decision, verdicts string) {
	decision, err := f.Claim(f.Context(), batch)
	require.NoError(f, err)
	for _, answer := range decision.Answers {
		verdicts += string(answer.Verdict)
	}
	return decision, verdicts
}

func (f *fixture) verdicts(shoppers ...string) string {
	_, verdicts := f.decide(f.batch(shoppers...))
	return verdicts
}

func (f *fixture) status() gate.Status {
	status := f.InspectItems(f.Context(), f.spec.ID)[0]
	require.NoError(f, status.Err)
	return status
}
