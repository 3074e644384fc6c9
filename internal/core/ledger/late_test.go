package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

func TestOnlyALateWinThatWaitedIsDropped(t *testing.T) {
	l := openLedger(t, 10)
	beginEpoch := func(from int64) int64 {
		epoch, err := l.BeginEpoch(t.Context(), map[string]int64{"a": from})
		require.NoError(t, err)
		defer epoch.Close()
		return epoch.Activities[0].Epoch
	}
	store := func(id sale.OrderID, epoch int64, waits bool) Stored {
		stored, err := l.Store(t.Context(), []message.Message{{
			ActivityID: "a", Epoch: epoch, Waits: waits, Currency: "CNY", LimitScope: sale.ScopeItem, ClaimedAt: time.Now(),
			Wins: []message.Win{{LiveClaim: sale.LiveClaim{OrderID: id, ShopperID: id.String(), ItemID: "i", Quantity: 1}}},
		}})
		require.NoError(t, err)
		return stored
	}
	rebuildWanted := func() bool {
		rows, err := l.Activities(t.Context(), "a")
		require.NoError(t, err)
		return rows[0].RebuildWanted
	}

	old := beginEpoch(0)
	assert.Equal(t, 1, store(1, old, true).Orders[sale.StatusConfirmed], "in time")
	beginEpoch(old)
	again := store(1, old, true)
	assert.Equal(t, [2]int{1, 0}, [2]int{again.Duplicates, again.Dropped})

	assert.Equal(t, 1, store(2, old, true).Dropped)
	_, err := l.Order(t.Context(), 2)
	require.ErrorIs(t, err, ErrNoOrder)
	assert.False(t, rebuildWanted())

	assert.Equal(t, 1, store(3, old, false).Orders[sale.StatusConfirmed], "its shopper may have been told")
	assert.True(t, rebuildWanted())
}
