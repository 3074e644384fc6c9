package deploy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

// reloadNginx edits the site's file, and waits until the workers that knew the old one are gone.
func (s *site) reloadNginx(t *testing.T, change func(config string) string) {
	t.Helper()
	master := strings.TrimSpace(readFile(t, s.work, "deploy/nginx/nginx.pid"))
	workers := func() []string { return strings.Fields(readFile(t, "/proc", master, "task", master, "children")) }
	old := workers()
	require.NotEmpty(t, old)
	s.write(t, "deploy/nginx/site.conf", change(readFile(t, s.work, "deploy/nginx/site.conf")))
	shell(t, s.work, nginxCommand+" -s reload")
	stacktest.Eventually(t, "the old workers to end", func() bool {
		return !slices.ContainsFunc(workers(), func(pid string) bool { return slices.Contains(old, pid) })
	})
}

func TestANodeIsAddedAndAnotherRemovedInMidSale(t *testing.T) {
	const stock = 100_000
	s := newSite(t)
	first := s.start(t)[sale.RoleNode]
	shop := s.open(t, harness.Activity(t, harness.Coupon("c10", stock)))
	var wins []sale.OrderID
	stopClaiming := stacktest.Background(t, func(ctx context.Context) {
		for n := 0; n < stock && ctx.Err() == nil; n++ {
			claim := s.ClaimRequest(shop.Items[0].ClaimURL, fmt.Sprint("shopper-", n))
			claim.Header = http.Header{"Connection": {"close"}} // A reload closes kept connections, which browsers get over by themselves.
			reply, err := s.Try(context.WithoutCancel(ctx), claim)
			if !assert.NoError(t, err) || !assert.Equal(t, http.StatusAccepted, reply.Status, reply) {
				return
			}
			wins = append(wins, reply.OrderID())
		}
	})
	awaitWins := func(node *harness.Service) {
		won := func() float64 { return s.Metric(t, node.URL, `flashsale_claims_total{outcome="won"}`) }
		before := won()
		stacktest.Eventually(t, node.Name+" to sell", func() bool { return won() > before })
	}
	linesOfFirst := regexp.MustCompile(`(?m)^ *server ` + regexp.QuoteMeta(first.Addr) + ` .*\n`)

	second := s.serviceAt(t, sale.RoleNode, servers.Addr(stack.FreePort()))
	second.Start(t)
	second.WaitReady(t)
	harness.Await(t, &s.Cluster, "/admin/v1/cluster", s.AdminToken, func(view sale.Cluster) bool {
		return len(view.Troubles) == 0 && slices.ContainsFunc(view.Members, func(m sale.Member) bool { return m.Name == second.Name })
	})
	s.reloadNginx(t, func(config string) string {
		return linesOfFirst.ReplaceAllStringFunc(config, func(line string) string { return line + edit(t, line, first.Addr, second.Addr) })
	})
	awaitWins(second)

	s.reloadNginx(t, func(config string) string { return linesOfFirst.ReplaceAllString(config, "") })
	first.Stop()
	awaitWins(second)
	stopClaiming()
	s.RequireOrders(t, shop.ID, wins...)
}

func TestTheManualsRedisUserCanDoAllThatTheServicesDo(t *testing.T) {
	s := newSite(t)
	admin, password := s.Redis(t), harness.NewID(t)
	var command []any
	for word := range strings.FieldsSeq(edit(t, snippet(t, "deployment.md", "ACL SETUSER"), "PASSWORD", password)) {
		command = append(command, word)
	}
	require.NoError(t, admin.Do(t.Context(), command...).Err())
	require.NoError(t, admin.ACLLogReset(t.Context()).Err())
	server, err := url.Parse(s.setting("REDIS_URL"))
	require.NoError(t, err)
	server.User = url.UserPassword("flashsale", password)
	s.set("REDIS_URL", server.String())
	s.start(t, "FLASHSALE_ARCHIVE_AFTER=1ms")

	definition := harness.Activity(t, harness.Item("shoe", 49900, 1))
	claimURL, path := s.open(t, definition).Items[0].ClaimURL, "/admin/v1/activities/"+definition.ID
	cancelled := s.Stored(t, s.Win(t, claimURL, "alice"))
	s.Admin(t, http.MethodPost, "/admin/v1/orders/"+cancelled.ID.String()+"/cancel", nil).Require(t, http.StatusOK)
	definition.Items[0].Stock++
	s.Put(t, definition)
	s.Admin(t, http.MethodPost, path+"/rebuild", nil).Require(t, http.StatusOK)
	s.RequireCleanAudit(t, definition.ID)
	s.Admin(t, http.MethodPost, path+"/end", nil).Require(t, http.StatusOK)
	harness.Await(t, &s.Cluster, path, s.AdminToken, func(activity sale.AdminActivity) bool { return activity.ArchivedAt != nil })

	// A draw, with each way to leave its line.
	lottery := harness.Draw(t, harness.Item("shoe", 49900, 1))
	lottery.Waitlist = true
	s.Put(t, lottery)
	harness.Await(t, &s.Cluster, "/api/v1/activities/"+lottery.ID, "", func(a sale.ShopActivity) bool { return a.Items[0].EntryURL != "" })
	s.Enter(t, lottery.ID, "shoe", "alice", 1)
	s.StartDraw(t, lottery.ID)
	won := s.AwaitEntry(t, lottery.ID, "alice", sale.EntryWon)
	leaver := s.Enter(t, lottery.ID, "shoe", "leaver", 1)
	for _, shopper := range []string{"bot", "bob", "carol"} {
		s.Enter(t, lottery.ID, "shoe", shopper, 1)
	}
	s.Withdraw(t, lottery.ID, "leaver", leaver).Require(t, http.StatusOK)
	s.Admin(t, http.MethodPost, "/admin/v1/blocks", sale.BlockRequest{ShopperIDs: []string{"bot"}}).Require(t, http.StatusOK)
	harness.Await(t, &s.Cluster, "/api/v1/activities/"+lottery.ID+"/eligibility", s.Token("bot"), func(e sale.Eligibility) bool { return !e.Items[0].Eligible })
	s.Admin(t, http.MethodPost, "/admin/v1/orders/"+won.OrderID.String()+"/cancel", nil).Require(t, http.StatusOK)
	s.AwaitEntry(t, lottery.ID, "bob", sale.EntryWon)
	s.Admin(t, http.MethodPost, "/admin/v1/activities/"+lottery.ID+"/rebuild", nil).Require(t, http.StatusOK)
	s.AwaitEntry(t, lottery.ID, "carol", sale.EntryWaiting)
	s.RequireCleanAudit(t, lottery.ID)

	denied, err := admin.Do(t.Context(), "ACL", "LOG").Slice()
	require.NoError(t, err)
	assert.Empty(t, denied)
}
