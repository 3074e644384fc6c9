package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon/beacontest"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack/stacktest"
)

// followRecipe runs the first blocks of the manual's recipe, and returns what it printed and the drawn order.
func followRecipe(t *testing.T, blocks int, env ...string) (output string, line []string, err error) {
	t.Helper()
	page, err := os.ReadFile("../docs/draws.md")
	require.NoError(t, err)
	_, recipe, _ := strings.Cut(string(page), "needs no program of ours")
	script := ""
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(recipe, blocks) {
		script += block[1]
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), env...)
	printed, err := shell.CombinedOutput()
	order, _ := os.ReadFile(filepath.Join(shell.Dir, "line"))
	return string(printed), strings.Fields(string(order)), err
}

// forgery serves a copy of a draw in which one text is changed.
func forgery(t *testing.T, c *harness.Cluster, path, suffix string, change func([]byte) []byte) string {
	t.Helper()
	texts := map[string][]byte{}
	for _, part := range []string{"", "/entries", "/results"} {
		texts[path+part] = c.Get(t, path+part).Require(t, http.StatusOK).Body
	}
	changed := change(texts[path+suffix])
	require.NotEqual(t, texts[path+suffix], changed)
	texts[path+suffix] = changed
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, bytes.NewReader(texts[r.URL.Path])) }))
	t.Cleanup(server.Close)
	return server.URL + path
}

func awaitServed(t *testing.T, c *harness.Cluster, activityID string) {
	t.Helper()
	c.AwaitNodes(t, activityID, func(listed sale.ShopActivity) bool {
		return !slices.ContainsFunc(listed.Items, func(item sale.ShopItem) bool {
			return item.State == sale.StateEntering || item.State == sale.StateDrawing
		})
	})
}

func TestTheSneakerDropGoesToThoseWhomTheRecipeNames(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition, err := newCampaign(t, "sneaker-drop.yaml").definition.Copy(harness.NewID(t), time.Now().Add(time.Hour).Truncate(time.Second))
	require.NoError(t, err)
	id, path := definition.ID, "/api/v1/draws/"+definition.ID
	listed := c.Open(t, definition)
	require.Equal(t, sale.StateEntering, listed.Items[0].State)
	require.NotEmpty(t, listed.Items[0].EntryURL)
	require.Empty(t, listed.Items[0].ClaimURL)
	commitment := harness.Decode[draw.Record](t, c.Get(t, path)).Commitment

	told := map[sale.EntryID]bool{}
	for _, crowd := range []string{"script", "person"} {
		requests := make([]harness.Request, 13*len(definition.Items))
		for n := range requests {
			requests[n] = c.EntryRequest(id, definition.Items[n%len(definition.Items)].ID, fmt.Sprint(crowd, n), 1)
		}
		for _, reply := range c.AtOnce(t, requests...) {
			told[reply.Require(t, http.StatusAccepted).EntryID()] = true
		}
	}
	again := c.Do(t, c.EntryRequest(id, definition.Items[1].ID, "script0", 1)).RequireProblem(t, http.StatusConflict, sale.CodeAlreadyEntered)
	own := c.AwaitEntry(t, id, "script0", sale.EntryWaiting)
	assert.Equal(t, sale.ShopEntry{Entry: sale.Entry{ID: again.EntryID, ItemID: definition.Items[0].ID, Quantity: 1, Price: 129900, Status: sale.EntryWaiting}}, own)

	for name, edit := range map[string]func(*sale.Definition){
		"an earlier start": func(d *sale.Definition) { d.StartsAt = d.StartsAt.Add(-time.Minute) },
		"no draw":          func(d *sale.Definition) { d.Draw = nil },
		"an item less":     func(d *sale.Definition) { d.Items = d.Items[1:] },
	} {
		edited := definition
		edit(&edited)
		for _, query := range []string{"?dry_run=true", ""} {
			assert.Equal(t, sale.CodeConflict, c.Admin(t, http.MethodPut, "/admin/v1/activities/"+id+query, edited).Code(), name)
		}
	}
	c.Admin(t, http.MethodDelete, "/admin/v1/activities/"+id, nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)

	c.StartDraw(t, id)
	awaitServed(t, c, id)
	c.RequireCleanAudit(t, id)
	output, line, err := followRecipe(t, 1, "DRAW="+c.URL+path)
	require.NoError(t, err, output)
	require.Len(t, line, len(told))
	var want, got []string
	left := map[string]int64{}
	for _, entry := range line {
		fields := strings.Split(entry, ",")
		item, _ := definition.Item(fields[1])
		if left[item.ID]--; left[item.ID] >= -int64(item.Stock) {
			want = append(want, fields[0])
		}
	}
	people := 0
	for _, order := range c.Orders(t, id) {
		require.True(t, told[*order.EntryID])
		got, people = append(got, order.EntryID.String()), people+strings.Count(order.ShopperID, "person")
		assert.WithinDuration(t, order.ClaimedAt.Add(30*time.Minute), *order.PayBy, 5*time.Minute)
	}
	require.Len(t, got, 300)
	require.ElementsMatch(t, want, got)
	assert.InDelta(t, 150, people, 30, "seven standard deviations")

	verify := func(url string, flags ...string) harness.Result {
		return harness.Run(t, harness.Command{Args: append([]string{"draw", "verify", url}, flags...)})
	}
	assert.Contains(t, verify(c.URL+path, "--commitment", commitment).Output(t), "416 entries: 300 won, 116 waiting")
	secret := harness.Decode[draw.Record](t, c.Get(t, path)).Secret
	for suffix, change := range map[string][2]string{"": {secret, strings.Repeat("0", 64)}, "/entries": {",1\n", ",2\n"}, "/results": {",won,", ",lost,"}} {
		forged := forgery(t, c, path, suffix, func(text []byte) []byte { return bytes.Replace(text, []byte(change[0]), []byte(change[1]), 1) })
		assert.Equal(t, 7, verify(forged).ExitCode, suffix)
		output, _, err := followRecipe(t, 1, "DRAW="+forged)
		assert.Error(t, err, suffix)
		assert.Contains(t, output, "FAILED", suffix)
	}

	c.Admin(t, http.MethodPut, "/admin/v1/activities/"+id, definition).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Admin(t, http.MethodPost, "/admin/v1/activities/"+id+"/end", nil).Require(t, http.StatusOK)
	losers := c.Admin(t, http.MethodGet, "/admin/v1/entries/export?format=csv&status=lost&activity="+id, nil).Require(t, http.StatusOK)
	assert.Equal(t, 116, strings.Count(string(losers.Body), ",lost,"))
	assert.Contains(t, verify(c.URL+path).Output(t), "116 lost")
}

func TestADrawUnderAPoolAndAnAllowanceWaitsForItsBeaconAndVerifies(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	beacon := beacontest.Start()
	t.Cleanup(beacon.Close)
	drawer := c.Replace(t, sale.RoleCouponSync, "--beacon-url", beacon.URL)
	definition := harness.Draw(t, harness.Item("adult", 6000, 0), harness.Item("child", 3000, 4), harness.Item("poster", 0, 40))
	definition.Pools, definition.MaxPerShopper = []sale.Pool{{ID: "hall", Stock: 21}}, 3
	definition.Items[0].Stock, definition.Items[0].Pool, definition.Items[1].Pool = sale.NoOwnStock, "hall", "hall"
	definition.Items[0].MaxQuantity, definition.Items[1].MaxQuantity, definition.Items[2].MaxQuantity = 2, 2, 2
	id, path := definition.ID, "/api/v1/draws/"+definition.ID
	c.Open(t, definition)
	entries := map[string]sale.EntryID{}
	for n := range 30 {
		shopper := fmt.Sprint(id, n)
		entries[shopper] = c.Enter(t, id, definition.Items[n%3/2].ID, shopper, 2-n/25)
		c.Enter(t, id, "poster", shopper, 2)
	}
	early, revived, late := id+"0", id+"1", id+"2"
	for _, shopper := range []string{early, early, revived} {
		require.Equal(t, sale.EntryWithdrawn, harness.Decode[sale.ShopEntry](t, c.Withdraw(t, id, shopper, entries[shopper])).Status)
	}
	c.Withdraw(t, id, early, entries[late]).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	require.Equal(t, entries[revived], c.Enter(t, id, "child", revived, 1))

	beacon.Away.Store(true)
	c.StartDraw(t, id)
	sealed := harness.Await(t, c, path, "", func(r draw.Record) bool { return r.Delay != "" })
	require.Equal(t, []any{draw.Sealed, int64(59), ""}, []any{sealed.State, *sealed.Entries, sealed.Secret})
	assert.Contains(t, c.CLI(t, "cluster").Stdout, "the beacon does not answer")
	const overdue = "flashsale_draw_overdue_seconds"
	stacktest.Eventually(t, "the alert's metric to show the delay", func() bool { return c.Metric(t, drawer.URL, overdue) > 1 })
	listed := c.AwaitNodes(t, id, func(a sale.ShopActivity) bool { return a.Items[0].State == sale.StateDrawing })
	require.Equal(t, sale.StateDrawing, c.Claim(t, listed.Items[0].ClaimURL, "script").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut).State)
	c.Do(t, c.EntryRequest(id, "adult", "too late", 1)).RequireProblem(t, http.StatusConflict, sale.CodeEntriesClosed)
	c.Withdraw(t, id, late, entries[late]).Require(t, http.StatusOK)

	beacon.Away.Store(false)
	awaitServed(t, c, id)
	c.AwaitMetric(t, drawer.URL, overdue, 0)
	c.RequireCleanAudit(t, id)
	verified := c.CLI(t, "draw", "verify", c.URL+path, "--chain", beacon.URL, "--expect", sealed.EntriesSHA256).Output(t)
	assert.Contains(t, verified, "1 withdrawn")
	assert.Contains(t, verified, "limit_reached")
	assert.Regexp(t, `(?s)Draw opens .*poster +Entries +(\d+ waiting, )?\d+ won`, c.CLI(t, "activity", "show", id).Output(t))
	assert.Equal(t, 7, c.CLI(t, "draw", "verify", c.URL+path).ExitCode, "only quicknet is trusted by itself")
	output, _, err := followRecipe(t, 2, "DRAW="+c.URL+path, "CHAIN="+beacon.URL)
	require.NoError(t, err, output)

	// The audit sees a winner and one who waits in front of them change places.
	_, err = c.SQL(t).ExecContext(t.Context(), "UPDATE entries SET status = IF(status = 'won', 'waiting', 'won') WHERE activity_id = ? AND item_id = 'adult'", id)
	require.NoError(t, err)
	var broken []sale.Promise
	for _, problem := range c.AtRest(t, id).Problems {
		broken = append(broken, problem.Promise)
	}
	assert.Subset(t, broken, []sale.Promise{sale.EntryKept, sale.NobodyPassedOver})
	_, err = c.SQL(t).ExecContext(t.Context(), `UPDATE entries SET status = CASE WHEN order_id IS NOT NULL THEN 'won' WHEN reason IS NOT NULL THEN 'skipped'
		WHEN id IN (?, ?) THEN 'withdrawn' ELSE 'waiting' END WHERE activity_id = ?`, int64(entries[early]), int64(entries[late]), id)
	require.NoError(t, err)
	c.RequireCleanAudit(t, id)
}
