package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// printedJSON runs a command with --json, and requires that it succeeds.
func printedJSON[T any](t *testing.T, c *harness.Cluster, args ...string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(c.CLI(t, append(args, "--json")...).Output(t)), &value))
	return value
}

func requireExit(t *testing.T, result harness.Result, code int, cause string) {
	t.Helper()
	require.Equal(t, code, result.ExitCode, "%s%s", result.Stdout, result.Stderr)
	assert.Contains(t, result.Stderr, cause)
	assert.Equal(t, 1, strings.Count(result.Stderr, "\n"), result.Stderr)
}

func fileToApply(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestApplyTakesEveryFormatAndADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	// Each takes the activity's id, the price's whole units and the stock.
	for name, template := range map[string]string{
		"sale.json": "\ufeff" + `{"id": %q, "title": "冬季", "currency": "CNY", "starts_at": "2099-01-10T10:00:00+08:00",
			"ends_at": "2099-01-10T11:00:00+08:00", "items": [{"id": "007", "price": %d00, "stock": %d}]}`,
		"sale.yaml": "id: %s\ntitle: 冬季\ncurrency: CNY\nstarts_at: 2099-01-10T10:00:00+08:00\nends_at: 2099-01-10 11:00:00 +08:00\n" +
			"items:\n  - {id: 007, price: %d00, stock: %d}\n",
		"sale.csv": "activity_id,activity_title,starts_at,ends_at,currency,item_id,item_title,price,stock\n" +
			"%s,冬季,2099-01-10 10:00,2099-01-10 11:00,CNY,007,007,%d.00,%d\n",
	} {
		id := harness.NewID(t)
		apply := func(price, stock int, flags ...string) []string {
			return append([]string{"activity", "apply", fileToApply(t, name, fmt.Sprintf(template, id, price, stock)), "--timezone", "Asia/Shanghai"}, flags...)
		}
		assert.Regexp(t, id+`: would be created\n.*冬季.*\n +007 .*80 at 499.00 CNY`, c.CLI(t, apply(499, 80, "--dry-run")...).Output(t))
		c.Admin(t, http.MethodGet, "/admin/v1/activities/"+id, nil).Require(t, http.StatusNotFound)

		assert.Contains(t, c.CLI(t, apply(499, 80)...).Output(t), id+": created")
		created := c.Activity(t, id)
		assert.Equal(t, time.Date(2099, 1, 10, 2, 0, 0, 0, time.UTC), created.StartsAt, name)
		assert.Equal(t, []sale.Item{harness.Item("007", 49900, 80)}, created.Definition().Items, name)
		assert.Equal(t, id+": unchanged\n", c.CLI(t, apply(499, 80)...).Output(t), name)

		assert.Equal(t, id+": would be updated\n  items[007].price  499.00 CNY -> 399.00 CNY\n  items[007].stock  80 -> 90\n"+
			"Dry run: nothing was changed.\n", c.CLI(t, apply(399, 90, "--dry-run")...).Output(t), name)
		foreseen := printedJSON[sale.ImportResult](t, c, apply(399, 90, "--dry-run")...)
		assert.Equal(t, created.Items, c.Activity(t, id).Items, name)

		done := printedJSON[sale.ImportResult](t, c, apply(399, 90)...)
		assert.Equal(t, foreseen.Changes, done.Changes, name)
		assert.Equal(t, foreseen.Data[0].Items, c.Activity(t, id).Items, name)
		requireExit(t, c.CLI(t, apply(399, -1)...), 2, "stock")
	}
}

func TestApplyChecksTheWholeFileFirst(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	fresh, selling := harness.Activity(t, harness.Item("shoe", 499, 1)), harness.Activity(t, harness.Item("shoe", 499, 1))
	storedWin(t, c, c.Open(t, selling).Items[0], "alice")
	applyWithStock := func(stock int64) harness.Result {
		selling.Items[0].Stock = sale.OwnStock(stock)
		list, err := json.Marshal([]sale.Definition{fresh, selling})
		require.NoError(t, err)
		return harness.Run(t, harness.Command{Args: []string{"activity", "apply", "-", "--dir", c.Dir}, Stdin: string(list)})
	}

	requireExit(t, applyWithStock(-1), 2, "activity 2: items[0].stock")
	c.Admin(t, http.MethodGet, "/admin/v1/activities/"+fresh.ID, nil).Require(t, http.StatusNotFound)
	requireExit(t, applyWithStock(0), 4, "(stock_below_taken)")
	c.Admin(t, http.MethodGet, "/admin/v1/activities/"+fresh.ID, nil).Require(t, http.StatusNotFound)
	requireExit(t, c.CLI(t, "activity", "apply", filepath.Join(t.TempDir(), "missing.json")), 2, "missing.json")

	shown := fileToApply(t, "shown", c.CLI(t, "activity", "show", selling.ID, "--json").Output(t))
	assert.Equal(t, selling.ID+": unchanged\n", c.CLI(t, "activity", "apply", shown).Output(t))
	c.CLI(t, "activity", "apply", shown, "--id", selling.ID+"-2").Output(t)
	assert.Equal(t, sale.Counts{Available: 1}, c.Activity(t, selling.ID+"-2").Items[0].Counts)
}

func TestCommandsRunASaleFromStartToEnd(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Item("shoe", 49900, 3), harness.Coupon("c10", 5))
	definition.Items[0].Title, definition.Items[1].Title = "跑鞋", "a\x1b[2J"
	shop := c.Open(t, definition)
	id := shop.ID

	bearer := strings.TrimSpace(c.CLI(t, "token", "张三", "--url", c.URL, "--admin-token", c.AdminToken).Output(t))
	win := c.Do(t, harness.Request{Method: http.MethodPost, Path: shop.Items[0].ClaimURL, Token: bearer}).Require(t, http.StatusAccepted)
	assert.Equal(t, "张三", c.Stored(t, win.OrderID()).ShopperID)
	c.RequireCleanAudit(t, id)
	assert.Contains(t, c.CLI(t, "audit", "--activity", id).Output(t), "ok")
	assert.Equal(t, sale.Audit{OK: true, Problems: []sale.Problem{}, NotChecked: []sale.Unchecked{}, Troubles: []sale.Trouble{}}, printedJSON[sale.Audit](t, c, "audit", "--activity", id))

	assert.Contains(t, c.CLI(t, "activity", "pause", id, "--item", "c10").Output(t), `
ITEM  TITLE     STATE   PRICE       COUPON     STOCK  AVAILABLE  HELD  SOLD
shoe  跑鞋      open    499.00 CNY  -          3      2          1     0
c10   a\x1b[2J  paused  0.00 CNY    10.00 CNY  5      5          0     0
`)
	assert.Regexp(t, `(?m)^`+id+` .* open .* 2 +7 +1 +0$`, c.CLI(t, "activity", "list").Output(t))
	assert.Contains(t, printedJSON[sale.Page[sale.AdminActivity]](t, c, "activity", "list").Data, c.Activity(t, id))
	activity := func(args ...string) sale.AdminActivity {
		return printedJSON[sale.AdminActivity](t, c, append([]string{"activity"}, args...)...)
	}
	assert.Equal(t, c.Activity(t, id), activity("show", id))
	assert.False(t, activity("resume", id, "--item", "c10").Items[1].Paused)
	assert.Equal(t, sale.StatePaused, activity("pause", id).State)
	assert.Equal(t, sale.StateOpen, activity("resume", id).State)

	epoch := func() (epoch int64) {
		require.NoError(t, c.SQL(t).QueryRowContext(t.Context(), "SELECT epoch FROM activities WHERE id = ?", id).Scan(&epoch))
		return epoch
	}
	before := epoch()
	assert.Equal(t, sale.Counts{Available: 2, Held: 1}, activity("rebuild", id).Items[0].Counts)
	assert.Greater(t, epoch(), before)
	assert.Equal(t, sale.StateEnded, activity("end", id).State)

	requireExit(t, c.CLI(t, "activity", "delete", id), 4, "conflict")
	unsold := c.Put(t, harness.Activity(t, harness.Coupon("c10", 5))).ID
	requireExit(t, c.CLI(t, "activity", "pause", unsold, "--item", "c11"), 3, "not_found")
	requireExit(t, c.CLI(t, "activity", "pause", unsold, "--item", ""), 80, "--item")
	assert.Equal(t, unsold+": deleted\n", c.CLI(t, "activity", "delete", unsold).Output(t))
	requireExit(t, c.CLI(t, "activity", "show", unsold), 3, "not_found")
}

func TestTheExportCommandWritesWhatTheRouteSends(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c10", 3)))
	storedWins(t, c, shop, 3)
	export := func(flags ...string) harness.Result {
		return c.CLI(t, append([]string{"orders", "export", "--activity", shop.ID}, flags...)...)
	}
	route := func(format string) string {
		return string(c.Admin(t, http.MethodGet, "/admin/v1/orders/export?activity="+shop.ID+"&format="+format, nil).Require(t, http.StatusOK).Body)
	}
	assert.Equal(t, route("csv"), export().Output(t))
	assert.Equal(t, route("jsonl"), export("--json").Output(t))
	assert.Equal(t, route("jsonl"), export("--format", "jsonl").Output(t))

	dir := t.TempDir()
	for name, start := range map[string]string{"orders.jsonl": route("jsonl"), "orders.XLSX": "PK"} {
		assert.Contains(t, export("-o", filepath.Join(dir, name)).Output(t), name)
		written, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(string(written), start), name)
	}
	requireExit(t, export("-o", filepath.Join(dir, "refused.csv"), "--admin-token", "wrong"), 5, "unauthorized")
	requireExit(t, export("-o", filepath.Join(dir, "no", "folder.csv")), 1, "folder.csv")
	requireExit(t, c.CLI(t, "orders", "export", "--activity", "mistyped", "-o", filepath.Join(dir, "empty.csv")), 3, "not_found")
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}

func TestCommandsFindTheClusterOrSayWhyNot(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	run := func(env []string, args ...string) harness.Result {
		return harness.Run(t, harness.Command{Args: append(args, "--dir", t.TempDir()), Env: env})
	}
	view := run([]string{"FLASHSALE_ADMIN_TOKEN=" + c.AdminToken}, "cluster", "--url", c.URL).Output(t)
	assert.Regexp(t, `(?m)^redis +up$`, view)
	assert.Regexp(t, `(?m)^node-1 +node +`+c.Process(t, "node-1").Addr, view)
	assert.True(t, printedJSON[sale.Cluster](t, c, "cluster").Servers["mysql"])

	requireExit(t, run(nil, "cluster"), 6, "flashsale up")
	requireExit(t, run(nil, "token", "alice"), 6, "--jwt-secret")
	requireExit(t, run(nil, "audit", "--url", c.URL, "--admin-token", "wrong"), 5, "unauthorized")
	requireExit(t, c.CLI(t, "token", strings.Repeat("x", 129)), 2, "128 bytes")

	version := printedJSON[map[string]string](t, c, "version")
	assert.Equal(t, "flashsale "+version["version"]+"\n", c.CLI(t, "version").Output(t))
}
