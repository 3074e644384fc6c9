package deploy

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/servers"
	"flashsale/internal/tools/stack/stacktest"
)

// backUp writes ledger.sql to the operator's folder.
func (s *site) backUp(t *testing.T) {
	t.Helper()
	shell(t, s.work, snippet(t, "operations.md", "mysqldump"))
}

// restore loads that file, empties Redis, and names the new database in the settings.
func (s *site) restore(t *testing.T) {
	t.Helper()
	shell(t, s.work, "mysql -e 'DROP DATABASE IF EXISTS flashsale_restored'") // An earlier test's.
	server, err := url.Parse(s.setting("REDIS_URL"))
	require.NoError(t, err)
	password, _ := server.User.Password()
	script := edit(t, snippet(t, "operations.md", "< ledger.sql"), "redis.internal", server.Hostname()+" -p "+server.Port())
	shell(t, s.work, script, "REDISCLI_AUTH="+password)
	s.set("MYSQL_URL", s.setting("MYSQL_URL")+"_restored")
}

func TestRestoringABackupResumesTheSale(t *testing.T) {
	s := newSite(t)
	// As providers run it. MariaDB always has GTIDs in its log, and ignores the last two.
	logging := servers.MySQL{Name: "mysql", Port: stack.FreePort(), Password: rand.Text(), Extra: []string{
		"--log-bin=binlog", "--server-id=1", "--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON",
	}}
	stacktest.NewGroup(t).Start(t, logging)
	s.useLedger(t, logging.URL())
	all := s.start(t)
	shop := s.open(t, harness.Activity(t, harness.Item("shoe", 49900, 3)))
	claimURL := shop.Items[0].ClaimURL
	paid := s.buy(t, claimURL, "爱丽丝 '\\\n")
	unpaid := s.Stored(t, s.Win(t, claimURL, "bob"))
	s.backUp(t)
	s.buy(t, claimURL, "after the backup")
	s.RequireCleanAudit(t, shop.ID)

	all.stop()
	s.restore(t)
	s.start(t)

	require.Equal(t, claimURL, s.onSale(t, shop.ID).Items[0].ClaimURL)
	require.Equal(t, []sale.Order{paid, unpaid}, s.Orders(t, shop.ID))
	again := s.Insist(t, s.ClaimRequest(claimURL, paid.ShopperID))
	require.Equal(t, paid.ID.String(), again.RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed).OrderID)
	require.Equal(t, sale.OutcomeConfirmed, s.Pay(t, harness.Payment(unpaid)).Outcome)
	s.buy(t, claimURL, "carol")
	s.Claim(t, claimURL, "dave").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	s.RequireCleanAudit(t, shop.ID)
}
