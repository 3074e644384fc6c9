package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi/openapi"
)

// unlogged has the admin routes that are no GET and log nothing, and why.
var unlogged = map[string]string{
	"POST /admin/v1/demo/crowd": "it changes nothing itself: its shoppers claim as any others do",
}

func readLog(t *testing.T, c *harness.Cluster, query string) []staff.Line {
	t.Helper()
	return harness.List[staff.Line](t, c, "/admin/v1/log?"+query, c.AdminToken)
}

// summaries spells each line as "ACTION TARGET FIELD:FROM>TO… (REASON)".
func summaries(lines []staff.Line) (all []string) {
	for _, line := range lines {
		summary := fmt.Sprintf("%s %s", line.Action, line.Target)
		for _, change := range line.Changes {
			summary += fmt.Sprintf(" %s:%s>%s", change.Field, change.From, change.To)
		}
		if line.Reason != nil {
			summary += " (" + *line.Reason + ")"
		}
		all = append(all, summary)
	}
	return all
}

// logTrial makes changes with a key of its own, and checks what each adds to the log.
type logTrial struct {
	*harness.Cluster
	t     *testing.T
	key   staff.IssuedKey
	seen  int
	tried map[*openapi.Inputs]bool
}

// adds requires that a request adds the lines that match the patterns, and returns its reply.
func (l *logTrial) adds(method, path string, body any, patterns ...string) *harness.Reply {
	l.t.Helper()
	reply := l.Bearing(l.t, l.key.Token, method, path, body)
	lines := summaries(readLog(l.t, l.Cluster, "actor="+l.key.Name))[l.seen:]
	l.seen += len(lines)
	require.Len(l.t, lines, len(patterns), "%s %s: %s", method, path, reply)
	for n, pattern := range patterns {
		assert.Regexp(l.t, "^"+pattern+"$", lines[n])
		route, _, _ := strings.Cut(path, "?")
		l.tried[openapi.InputsOf(method, route)] = true
	}
	return reply
}

// once is adds for a change whose repeat changes nothing. It returns the reply to the repeat.
func (l *logTrial) once(method, path string, body any, patterns ...string) *harness.Reply {
	l.t.Helper()
	l.adds(method, path, body, patterns...)
	return l.adds(method, path, body)
}

func TestEveryChangeByStaffLeavesOneLine(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	l := &logTrial{Cluster: c, t: t, key: c.NewKey(t, staff.Owner), tried: map[*openapi.Inputs]bool{}}
	l.changeCatalog()
	l.changeOrders()
	l.changeTheRest()

	for _, route := range adminRoutes(t) {
		if method, path, _ := strings.Cut(route, " "); method != http.MethodGet {
			assert.NotEqual(t, unlogged[route] != "", l.tried[openapi.InputsOf(method, path)], "%s must be tried here, or else have a reason in unlogged", route)
		}
	}
	lines := readLog(t, c, "actor="+l.key.Name)
	slices.Reverse(lines)
	newest := "/admin/v1/log?limit=7&order=desc&actor=" + l.key.Name
	first := harness.Decode[sale.Page[staff.Line]](t, c.Admin(t, http.MethodGet, newest, nil))
	require.NotNil(t, first.Next)
	second := harness.Decode[sale.Page[staff.Line]](t, c.Admin(t, http.MethodGet, newest+"&cursor="+*first.Next, nil))
	assert.Equal(t, lines[:14], slices.Concat(first.Data, second.Data))
	assert.Equal(t, []staff.Line{lines[1], lines[0]}, printedJSON[sale.Page[staff.Line]](t, c, "log", "--actor", l.key.Name, "--last", "2").Data)
	assert.Contains(t, c.CLI(t, "log", "--actor", l.key.Name).Output(t), "\n    items[shoe].price: 60 -> 1\n")
}

func (l *logTrial) changeCatalog() {
	own := harness.Coupon("own", 5)
	own.Coupon.Codes = sale.CodesOwn
	definition, twin := harness.Activity(l.t, harness.Item("shoe", 60, 5), own), harness.NewID(l.t)
	id, path := definition.ID, activityPath(definition.ID)
	l.adds(http.MethodPut, path+"?dry_run=true", definition)
	l.once(http.MethodPut, path, definition, "activity.create "+id+` .*title:null>"`+id+`" items\[shoe\]:null>\{.*"price":60,.*`)
	definition.Items[0].Price = 1
	l.once(http.MethodPut, path, definition, "activity.update "+id+` items\[shoe\].price:60>1`)
	l.once(http.MethodPost, "/admin/v1/activities/import", "activity_id,item_id,stock\n"+id+",shoe,7\n", "activity.import "+id+` items\[shoe\].stock:5>7`)
	l.once(http.MethodPost, path+"/copy", map[string]any{"id": twin, "starts_at": definition.EndsAt}, "activity.copy "+twin+" .*title:.*")
	l.once(http.MethodDelete, activityPath(twin), nil, "activity.delete "+twin+" title:.*>null")
	l.once(http.MethodPost, path+"/pause?item=shoe", nil, "activity.pause "+id+` items\[shoe\].paused:false>true`)
	l.once(http.MethodPost, path+"/pause", nil, "activity.pause "+id+" paused:false>true")
	l.once(http.MethodPost, path+"/resume", nil, "activity.resume "+id+" paused:true>false")
	l.adds(http.MethodPost, path+"/rebuild", nil, "activity.rebuild "+id)
	l.once(http.MethodPost, codesPath(id, "own"), id+"-A\n"+id+"-B\n", "item.upload_codes "+id+"/own unused_codes:0>2")
	l.adds(http.MethodPost, path+"/items/own/coupons/extend", `{"expires_at": "2099-01-01T00:00:00Z"}`,
		"item.extend_coupons "+id+`/own expires_at:null>"2099-01-01T00:00:00Z"`)
	l.adds(http.MethodPost, path+"/items/own/coupons/void", nil, "item.void_coupons "+id+"/own")
	l.once(http.MethodPost, path+"/end", nil, "activity.end "+id+" ended_at:null>.*")
	assert.Len(l.t, readLog(l.t, l.Cluster, "activity="+id), l.seen-2, "all but the twin's")
}

func (l *logTrial) changeOrders() {
	t, c := l.t, l.Cluster
	definition := harness.Activity(t, harness.Item("shoe", 60, 5), harness.Coupon("c", 5))
	shop := c.Open(t, definition)
	unpaid, won := storedWin(t, c, shop.Items[0], "ann"), storedWin(t, c, shop.Items[1], "bob")
	definition.Items[0].Stock = 0
	l.adds(http.MethodPut, activityPath(shop.ID), definition).RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken)

	use := map[string]string{"code": *won.CouponCode, "reference": "cart"}
	l.once(http.MethodPost, "/admin/v1/coupons/redeem", use, fmt.Sprintf(`order.redeem_coupon %s coupons\[0\].status:"active">"redeemed"`, won.ID))
	l.once(http.MethodPost, "/admin/v1/coupons/release", use, "order.release_coupon .*")
	c.Bearing(t, c.CheckoutToken, http.MethodPost, "/admin/v1/coupons/redeem", use).Require(t, http.StatusOK)
	assert.Empty(t, readLog(t, c, "actor="+staff.CheckoutToken.Name))

	l.adds(http.MethodPost, adminOrderPath(unpaid.ID)+"/refund", nil).Require(t, http.StatusConflict)
	repeats := []*harness.Reply{
		l.once(http.MethodPost, adminOrderPath(unpaid.ID)+"/cancel", nil, fmt.Sprintf(`order.cancel %s status:"unpaid">"cancelled"`, unpaid.ID)),
		l.once(http.MethodPost, adminOrderPath(won.ID)+"/refund", map[string]any{"restock": false, "reason": *won.CouponCode + " leaked"},
			fmt.Sprintf(`order.refund %s status:"confirmed">"refunded" restocked:null>false \(\[code\] leaked\)`, won.ID)),
	}
	first, second := c.Pay(t, harness.Payment(unpaid)).PaymentID, c.Pay(t, harness.Payment(unpaid)).PaymentID
	l.once(http.MethodPost, "/admin/v1/refunds-due/"+first+"/settle", nil, "payment.settle "+first+" settled_at:null>.*")
	l.once(http.MethodPost, "/admin/v1/refunds-due/settle", map[string]string{"payment_id": second}, "payment.settle "+second+" .*")
	for _, repeat := range append(repeats, c.Admin(t, http.MethodPost, "/admin/v1/refunds-due/"+first+"/settle", nil)) {
		reply := harness.Decode[struct {
			AlreadyDone sale.AlreadyDone `json:"already_done"`
		}](t, repeat)
		assert.Equal(t, l.key.Name, reply.AlreadyDone.By)
		assert.WithinRange(t, reply.AlreadyDone.At, l.key.CreatedAt, time.Now())
	}
	assert.NotContains(t, c.As(t, "ann", http.MethodPost, orderPath(unpaid.ID)+"/cancel", nil).Require(t, http.StatusOK).String(), "already_done")

	c.RequireOrders(t, shop.ID, unpaid.ID, won.ID)
	storedWin(t, c, shop.Items[1], "cy")
	require.NoError(t, c.Redis(t).HDel(t.Context(), "fs:{"+shop.ID+"}:holders", "c:cy").Err())
	rejected := c.AwaitStatus(t, c.Win(t, shop.Items[1].ClaimURL, "cy"), sale.StatusRejected)
	l.once(http.MethodPost, adminOrderPath(rejected.ID)+"/acknowledge", nil, fmt.Sprintf("order.acknowledge %s .*", rejected.ID))
	c.RequireCleanAudit(t, shop.ID)
}

func (l *logTrial) changeTheRest() {
	t, c := l.t, l.Cluster
	shopper := harness.NewID(t)
	block := sale.BlockRequest{ShopperIDs: []string{shopper, shopper}, Reason: "bot"}
	l.once(http.MethodPost, "/admin/v1/blocks", block, "shopper.block "+shopper+` blocked:false>true \(bot\)`)
	l.once(http.MethodPost, "/admin/v1/blocks/remove", block, "shopper.unblock "+shopper+` blocked:true>false \(bot\)`)
	l.once(http.MethodPost, erasePath, sale.ErasureRequest{ShopperID: shopper}, "shopper.erase erased-[a-z2-7]{26}")

	position := harness.Decode[sale.Webhook](t, c.Admin(t, http.MethodGet, "/admin/v1/webhook", nil))
	to := (position.Delivered + 1) % position.Latest
	l.once(http.MethodPut, "/admin/v1/webhook", fmt.Sprintf(`{"delivered": "%d"}`, to), fmt.Sprintf(`webhook.move webhook delivered:"%d">"%d"`, position.Delivered, to))
	c.Admin(t, http.MethodPut, "/admin/v1/webhook", fmt.Sprintf(`{"delivered": "%d"}`, position.Delivered)).Require(t, http.StatusOK)

	require.NoError(t, ledger.New(c.SQL(t)).Park(t.Context(), ledger.Parked{Body: "junk " + shopper, Cause: "unreadable", Attempts: 5}))
	letter := fmt.Sprintf("/admin/v1/dead-letters/%d", awaitDeadLetter(t, c, shopper).ID)
	l.adds(http.MethodPost, letter+"/replay", nil, `dead_letter.replay \d+ attempts:5>0`)
	l.adds(http.MethodDelete, letter, nil)
	l.once(http.MethodDelete, letter+"?force=true", nil, `dead_letter.discard \d+ .*`)

	created := l.adds(http.MethodPost, keysPath, `{"name": "Ann", "role": "editor"}`, `key.create \d+ name:null>"Ann" role:null>"editor"`)
	l.once(http.MethodDelete, keyPath(harness.Decode[staff.IssuedKey](t, created)), nil, `key.revoke \d+ name:"Ann">null role:"editor">null`)
}

func TestAChangeWhoseLineCannotBeWrittenIsNotMade(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	key, definition := c.NewKey(t, staff.Owner), harness.Activity(t, harness.Item("shoe", 60, 5))
	order := storedWin(t, c, c.Open(t, definition).Items[0], "ann")
	db := c.SQL(t)
	_, err := db.ExecContext(t.Context(), `CREATE TRIGGER refuse_lines BEFORE INSERT ON staff_log FOR EACH ROW
		SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a trigger refuses this line'`)
	require.NoError(t, err)
	mend := func() {
		_, err := db.ExecContext(context.Background(), "DROP TRIGGER IF EXISTS refuse_lines")
		require.NoError(t, err)
	}
	t.Cleanup(mend)
	c.Bearing(t, key.Token, http.MethodPost, adminOrderPath(order.ID)+"/cancel", nil).Require(t, http.StatusServiceUnavailable)
	assert.Equal(t, sale.StatusUnpaid, c.Stored(t, order.ID).Status)

	// An edit waits as pending. Whoever then puts it in force, the line is its author's.
	editing, giveUp := context.WithCancel(t.Context())
	definition.Items[0].Price = 1
	go func() {
		_, _ = c.Try(editing, harness.Request{Method: http.MethodPut, Path: activityPath(definition.ID), Token: key.Token, Body: definition})
	}()
	harness.WaitFor(t, "a pending edit", func(ctx context.Context) error {
		return db.QueryRowContext(ctx, "SELECT 1 FROM activities WHERE id = ? AND pending IS NOT NULL", definition.ID).Scan(new(int))
	})
	giveUp()
	c.Down(t, sale.RoleCouponSync, syscall.SIGKILL)
	mend()
	c.Resume(t, sale.RoleCouponSync)
	harness.Await(t, c, activityPath(definition.ID), c.AdminToken, func(a sale.AdminActivity) bool { return a.Items[0].Price == 1 })
	assert.Equal(t, []string{"activity.update " + definition.ID + " items[shoe].price:60>1"}, summaries(readLog(t, c, "actor="+key.Name)))
}

func TestTheAdminTokenPastedAsAReasonIsNotKept(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	key, bot := c.NewKey(t, staff.Support), harness.NewID(t)
	order := paidOrder(t, c, c.Open(t, harness.Activity(t, harness.Item("shoe", 500, 1))).Items[0], "ann")
	c.Bearing(t, key.Token, http.MethodPost, adminOrderPath(order.ID)+"/refund", map[string]any{"restock": true, "reason": "see " + c.AdminToken}).Require(t, http.StatusOK)
	for _, path := range []string{"/admin/v1/blocks", "/admin/v1/blocks/remove"} {
		c.Bearing(t, key.Token, http.MethodPost, path, sale.BlockRequest{ShopperIDs: []string{bot}, Reason: "see " + c.AdminToken}).Require(t, http.StatusOK)
	}
	lines := readLog(t, c, "actor="+key.Name)
	require.Len(t, lines, 3)
	for _, line := range lines {
		assert.Equal(t, "see [token]", *line.Reason)
	}
	assert.Empty(t, sqlTraces(t, c, c.AdminToken))
}

func TestAPollLogsOnlyWhatItChanges(t *testing.T) {
	harness.Alone(t)
	u := newMockUpstream(t)
	definition := harness.Activity(t, harness.Item("shoe", 60, 5))
	u.serve(t, onePerPage(definition))
	u.cluster.AwaitNodes(t, definition.ID, func(sale.ShopActivity) bool { return true })
	definition.Items = []sale.Item{harness.Item("shoe", 1, 5)}
	u.serve(t, onePerPage(definition))
	u.cluster.AwaitNodes(t, definition.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Price == 1 })
	lines := summaries(readLog(t, u.cluster, "actor=poll&activity="+definition.ID))
	require.Len(t, lines, 2)
	assert.Regexp(t, `^activity.create .*"price":60,`, lines[0])
	assert.Equal(t, "activity.update "+definition.ID+" items[shoe].price:60>1", lines[1])
}
