package harness

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// HoldActivity asks for the lock on an activity's row, behind those who wait for
// it already. Whatever would change the activity or its orders then waits until
// letGo. Held blocks until the lock is granted.
func (c *Cluster) HoldActivity(t testing.TB, id string) (held, letGo func()) {
	t.Helper()
	tx, err := c.SQL(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	var locking sync.WaitGroup
	locking.Go(func() {
		assert.NoError(t, tx.QueryRowContext(t.Context(), "SELECT id FROM activities WHERE id = ? FOR UPDATE", id).Scan(new(string)))
	})
	t.Cleanup(locking.Wait)
	return locking.Wait, func() {
		locking.Wait()
		require.NoError(t, tx.Rollback())
	}
}

// RefuseOrdersOf makes the ledger fail every insert of that shopper's orders, until mend is called.
func (c *Cluster) RefuseOrdersOf(t testing.TB, shopper string) (mend func()) {
	t.Helper()
	db := c.SQL(t)
	_, err := db.ExecContext(t.Context(), `CREATE TRIGGER refuse_orders BEFORE INSERT ON orders FOR EACH ROW
		IF NEW.shopper_id = ? THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a trigger refuses this order'; END IF`, shopper)
	require.NoError(t, err)
	mend = func() {
		_, err := db.ExecContext(context.Background(), "DROP TRIGGER IF EXISTS refuse_orders")
		require.NoError(t, err)
	}
	t.Cleanup(mend)
	return mend
}

// AwaitWaiters waits until that many transactions wait for a held activity.
func (c *Cluster) AwaitWaiters(t testing.TB, id string, want int) {
	t.Helper()
	db := c.SQL(t)
	WaitFor(t, fmt.Sprint(want, " transactions to wait for the activity"), func(ctx context.Context) error {
		var waiting int
		err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE ?", "%"+id+"% FOR UPDATE").Scan(&waiting)
		if err == nil && waiting < want {
			return fmt.Errorf("only %d do", waiting)
		}
		return err
	})
}
