package gate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func (f *fixture) requireNotOpen(state gate.State) {
	require.Equal(f, state, f.status().State)
	_, err := f.Claim(f.Context(), f.batch("z"))
	require.ErrorIs(f, err, gate.ErrNotOpen)
	_, err = f.ApplyChanges(f.Context(), f.spec.ID, nil, nil)
	require.ErrorIs(f, err, gate.ErrNotOpen)
	require.ErrorIs(f, f.revise(9, 5), gate.ErrNotOpen)
}

func (f *fixture) revise(number, stock int64) error {
	spec := f.spec
	spec.Items = []sale.Item{f.spec.Items[0]}
	spec.Items[0].Stock = sale.OwnStock(stock)
	return f.Revise(f.Context(), []gate.Revision{{Spec: &spec, Number: number, Epoch: 1}})[0]
}

func TestOnlyASoundGateWorks(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	require.NoError(t, f.redis.HSet(t.Context(), "fs:{"+f.spec.ID+"}:gate", "run_id", "an earlier run").Err())
	f.requireNotOpen(gate.StateStale)
	loader := f.close(1)
	f.requireNotOpen(gate.StateClosed)
	require.True(t, f.open(loader, 2))
	require.Equal(t, "w", f.verdicts("a"))
	require.NoError(t, f.redis.Del(t.Context(), "fs:{"+f.spec.ID+"}:holders").Err())
	f.requireNotOpen(gate.StateMissing)
}

func TestADeposedLoaderCannotWrite(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	deposed := f.close(1)
	deposed.Abandon(t.Context(), []string{f.spec.ID})
	successor := f.close(1)

	err := deposed.LoadHolders(t.Context(), &f.spec, []sale.LiveClaim{{ShopperID: "a", ItemID: "shoe", OrderID: 1, Quantity: 1}})
	require.ErrorIs(t, err, gate.ErrTakenOver)
	require.False(t, f.open(deposed, 2))
	require.True(t, f.open(successor, 3))

	closed, err := deposed.Close(t.Context(), []gate.Closing{{ActivityID: f.spec.ID, Epoch: 1}})
	require.NoError(t, err)
	require.Empty(t, closed, "a loader that read the ledger too early must leave the new gate open")
}

func TestALateCopyOfACloseKeepsTheLoadedHolders(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	loader := f.close(1)
	require.NoError(t, loader.LoadHolders(t.Context(), &f.spec, []sale.LiveClaim{{ShopperID: "a", ItemID: "shoe", OrderID: 1, Quantity: 1}}))
	_, err := loader.Close(t.Context(), []gate.Closing{{ActivityID: f.spec.ID, Epoch: 1, Force: true}})
	require.NoError(t, err)
	require.True(t, f.open(loader, 2))
	require.Equal(t, "a", f.verdicts("a"))
}

func TestASecondReindexJoinsTheFirst(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5})
	require.NoError(t, f.redis.Del(t.Context(), "fs:{.catalog}:meta").Err())
	require.NoError(t, f.Reindex(t.Context(), func() error {
		require.NoError(t, f.List(t.Context(), []gate.Listing{{Spec: f.spec, Epoch: 1, Revision: 1}}))
		return f.Reindex(t.Context(), func() error { return nil })
	}))
	page, err := f.ReadIndex(t.Context(), 0)
	require.NoError(t, err)
	require.Len(t, page.Listings, 1)
}

func TestOverbookingWaitsUntilFreeWinsAreStored(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 1})
	decision, _ := f.decide(f.batch("a"))
	f.spec.Items[0].Price, f.spec.Items[0].Overbook = 100, 1
	require.ErrorIs(t, f.revise(2, 1), gate.ErrNotOpen)

	m, err := message.Decode(decision.Outgoing.Body)
	require.NoError(t, err)
	require.NoError(t, f.Clear(t.Context(), []message.Message{m}))
	require.NoError(t, f.revise(2, 1))
}

func TestARefusedRevisionStaysRefused(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5, Price: 5})
	require.Equal(t, "ww", f.verdicts("a", "b"))
	require.Equal(t, sale.CodeStockBelowTaken, sale.CodeOf(f.revise(2, 1)))

	_, err := f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{{OrderID: firstOrder, ItemID: "shoe", ShopperID: "a", Units: 1}})
	require.NoError(t, err)
	require.Equal(t, sale.CodeStockBelowTaken, sale.CodeOf(f.revise(2, 1)), "the admin has been told so")
	require.NoError(t, f.revise(3, 1))
	require.NoError(t, f.revise(3, 1))
	require.Equal(t, "h", f.verdicts("c"))
}
