package harness

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// Draw returns a definition whose draw takes entries now. StartDraw ends that.
func Draw(t testing.TB, items ...sale.Item) sale.Definition {
	definition := Activity(t, items...)
	definition.Draw, definition.StartsAt = &sale.Draw{OpensAt: definition.StartsAt}, definition.EndsAt.Add(-time.Minute)
	return definition
}

// StartDraw moves a draw's start to now, and returns it. The API forbids that once there are
// entries, and a test that raced the clock to make them would be flaky. So it is done in the ledger.
func (c *Cluster) StartDraw(t testing.TB, activityID string) time.Time {
	t.Helper()
	start := time.Now().UTC().Truncate(time.Millisecond)
	require.NoError(t, ledger.New(c.SQL(t)).ChangeActivities(context.Background(), []string{activityID}, func(_ string, a *ledger.Activity) *ledger.Activity {
		spec := *a.Spec
		spec.StartsAt = start
		a.Propose(&spec)
		a.Accept()
		a.RebuildWanted = true
		return a
	}))
	return start
}

// EntryRequest returns a shopper's entry for that many units.
func (c *Cluster) EntryRequest(activityID, itemID, shopper string, quantity int) Request {
	return Request{Method: http.MethodPost, Path: "/api/v1/activities/" + activityID + "/items/" + itemID + "/entries",
		Token: c.Token(shopper), Body: map[string]int{"quantity": quantity}}
}

// Enter requires an entry to be taken, and returns its id.
func (c *Cluster) Enter(t testing.TB, activityID, itemID, shopper string, quantity int) sale.EntryID {
	t.Helper()
	return c.Insist(t, c.EntryRequest(activityID, itemID, shopper, quantity)).Require(t, http.StatusAccepted).EntryID()
}

// EntryID returns the entry_id of a reply, or 0.
func (r *Reply) EntryID() sale.EntryID {
	var body struct {
		EntryID sale.EntryID `json:"entry_id"`
	}
	_ = json.Unmarshal(r.Body, &body)
	return body.EntryID
}

// Withdraw asks to take a shopper's entry out of its line, and returns the first final reply.
func (c *Cluster) Withdraw(t testing.TB, activityID, shopper string, id sale.EntryID) *Reply {
	t.Helper()
	return c.Insist(t, Request{Method: http.MethodPost, Path: "/api/v1/activities/" + activityID + "/entries/" + id.String() + "/withdraw", Token: c.Token(shopper)})
}

// AwaitEntry waits until a shopper's last entry has that status.
func (c *Cluster) AwaitEntry(t testing.TB, activityID, shopper string, status sale.EntryStatus) sale.ShopEntry {
	t.Helper()
	entries := Await(t, c, "/api/v1/activities/"+activityID+"/entries", c.Token(shopper), func(page sale.Page[sale.ShopEntry]) bool {
		return len(page.Data) > 0 && page.Data[len(page.Data)-1].Status == status
	}).Data
	return entries[len(entries)-1]
}

// Entries returns the stored entries of an activity.
func (c *Cluster) Entries(t testing.TB, activityID string) []sale.AdminEntry {
	t.Helper()
	return List[sale.AdminEntry](t, c, "/admin/v1/entries?activity="+activityID, c.AdminToken)
}
