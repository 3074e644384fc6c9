package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/message"
	"flashsale/internal/sale"
	"flashsale/internal/stack"
	"flashsale/internal/stack/stacktest"
)

func TestABacklogWithDuplicatesIsStoredInFewQueries(t *testing.T) {
	const wins = 2000
	db, err := connect.MySQL(stacktest.Start(t, stack.MySQL).Process(t, stack.MySQL).URL, nil)
	require.NoError(t, err)
	defer db.Close()
	l, ctx, now := New(db), t.Context(), time.Now()
	require.NoError(t, l.Migrate(ctx))
	require.NoError(t, l.ChangeActivities(ctx, []string{"a", "b"}, func(id string, _ *Activity) *Activity {
		definition := sale.Definition{ID: id, Header: sale.Header{EndsAt: now}, Items: []sale.Item{{ID: "i", Stock: wins}}}
		return NewActivity(sale.SourcePush, &sale.Spec{Definition: definition})
	}))
	won := func(id sale.OrderID, activityID, shopper string) message.Message {
		return message.Message{ActivityID: activityID, ClaimedAt: now, Currency: "CNY", LimitScope: sale.ScopeItem,
			Wins: []message.Win{{Holder: sale.Holder{OrderID: id, ShopperID: shopper, ItemID: "i", Quantity: 1}}}}
	}
	selects := func() (count int) {
		require.NoError(t, db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Com_select'").Scan(new(string), &count))
		return count
	}
	backlog := []message.Message{won(1, "a", "first")}
	_, err = l.Store(ctx, backlog)
	require.NoError(t, err)

	for n := range wins {
		backlog = append(backlog, won(sale.OrderID(2+n), []string{"a", "b"}[n%2], fmt.Sprint("shopper-", n)))
	}
	// The first shopper's slot is taken in one activity and free in the other.
	backlog = append(backlog, won(wins+2, "a", "first"), won(wins+3, "b", "first"))
	before := selects()
	stored, err := l.Store(ctx, backlog)

	require.NoError(t, err)
	assert.Equal(t, 1, stored.Duplicates)
	assert.Equal(t, map[sale.Status]int{sale.StatusConfirmed: wins + 1, sale.StatusRejected: 1}, stored.Orders)
	assert.Less(t, selects()-before, 50)
}
