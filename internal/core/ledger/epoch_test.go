package ledger_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"flashsale/internal/core/ledger/ledgertest"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

func TestEpochsThatBeginTogetherDoNotUseUpThePool(t *testing.T) {
	t.Parallel()
	l := ledgertest.Open(t)
	const epochs = 4
	for n := range epochs {
		l.Sell(fmt.Sprint("sale-", n), sale.DefaultItem())
	}
	ctx, cancel := context.WithTimeout(t.Context(), stacktest.Patience)
	defer cancel()
	// With a pool of two, one caller has its first connection while the others arrive.
	l.DB.SetMaxOpenConns(2)
	taken, err := l.DB.Conn(ctx)
	require.NoError(t, err)
	var beginning errgroup.Group
	for n := range epochs {
		beginning.Go(func() error {
			epoch, err := l.BeginEpoch(ctx, map[string]int64{fmt.Sprint("sale-", n): 0})
			if err == nil {
				epoch.Close()
			}
			return err
		})
	}
	stacktest.Eventually(t, "a caller to wait for a connection", func() bool { return l.DB.Stats().WaitCount > 0 })
	require.NoError(t, taken.Close())
	require.NoError(t, beginning.Wait())
}
