package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"flashsale/e2e/harness"
	"flashsale/e2e/link"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func exportPath(activityID, format string) string {
	return "/admin/v1/orders/export?activity=" + activityID + "&format=" + format
}

func exportOf(t testing.TB, c *harness.Cluster, activityID, format string) []byte {
	t.Helper()
	return c.Admin(t, http.MethodGet, exportPath(activityID, format), nil).Require(t, http.StatusOK).Body
}

func exportedOrders(t testing.TB, c *harness.Cluster, activityID string) (orders []sale.Order) {
	t.Helper()
	for line := range bytes.Lines(exportOf(t, c, activityID, "jsonl")) {
		var order sale.Order
		require.NoError(t, json.Unmarshal(line, &order))
		orders = append(orders, order)
	}
	return orders
}

func TestExportsKeepIDsAndTextAsWritten(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 9)))
	assert.Empty(t, exportOf(t, c, shop.ID, "jsonl"))
	inCSV := map[string]string{"007": "'007", "=1+1": "'=1+1", "+8613800000000": "'+8613800000000", "张三": "张三", `a,"b"`: `a,"b"`}
	for shopper := range inCSV {
		storedWin(t, c, shop.Items[0], shopper)
	}
	other := storedWin(t, c, c.Open(t, harness.Activity(t, harness.Coupon("c", 1))).Items[0], "alice")
	orders := c.Orders(t, shop.ID)
	require.Len(t, orders, len(inCSV))
	assert.Equal(t, orders, exportedOrders(t, c, shop.ID))
	assert.Subset(t, exportedOrders(t, c, ""), []sale.Order{orders[0], other})

	text, marked := bytes.CutPrefix(exportOf(t, c, shop.ID, "csv"), []byte("\ufeff"))
	assert.True(t, marked)
	csvRows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	book, err := excelize.OpenReader(bytes.NewReader(exportOf(t, c, shop.ID, "xlsx")))
	require.NoError(t, err)
	xlsxRows, err := book.GetRows("Orders")
	require.NoError(t, err)
	require.Len(t, csvRows, len(orders)+1)
	require.Len(t, xlsxRows, len(orders)+1)
	for n, order := range orders {
		assert.Equal(t, []string{"'" + order.ID.String(), shop.ID, "c", inCSV[order.ShopperID]}, csvRows[n+1][:4])
		assert.Equal(t, []string{order.ID.String(), shop.ID, "c", order.ShopperID}, xlsxRows[n+1][:4])
	}

	var only sale.Order
	require.NoError(t, json.Unmarshal(exportOf(t, c, shop.ID, "jsonl&shopper_id=007"), &only), "one line")
	assert.Equal(t, "007", only.ShopperID)

	c.Admin(t, http.MethodGet, exportPath(shop.ID, "pdf"), nil).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	c.Do(t, harness.Request{Method: http.MethodGet, Path: exportPath(shop.ID, "csv"), Token: c.CheckoutToken}).
		RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
}

func TestAnExportThatLosesTheLedgerBreaksOffBehindNginx(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	const overOnePage = 2001
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", overOnePage)))
	orders := storedWins(t, c, shop, overOnePage)
	require.Equal(t, orders, exportedOrders(t, c, shop.ID))

	mysql := c.Process(t, stack.MySQL)
	toLedger := link.New(t, mysql.Addr)
	c.Replace(t, sale.RoleOrderService, "--mysql-url", strings.Replace(mysql.URL, mysql.Addr, toLedger.Addr, 1))
	// The delay keeps the second page from being read before the first has reached the client.
	toLedger.Delay(t, link.Requests, time.Second)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+exportPath(shop.ID, "jsonl"), nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+c.AdminToken)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	require.Equal(t, http.StatusOK, reply.StatusCode)

	toLedger.Cut(t)
	_, err = io.Copy(io.Discard, reply.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
