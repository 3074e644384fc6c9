package client_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	admin, err := client.New(server.URL+"/", "the token")
	require.NoError(t, err)
	return admin
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestListsFollowEveryPage(t *testing.T) {
	pages := map[string]string{
		"/admin/v1/orders?limit=1000&shopper=a%26b":           `{"data":[{"id":"1"}],"next":"c2"}`,
		"/admin/v1/orders?cursor=c2&limit=1000&shopper=a%26b": `{"data":[{"id":"2"}],"next":null}`,
	}
	admin := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer the token", r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, pages[r.RequestURI])
	})
	orders, err := admin.Orders(t.Context(), client.OrderFilter{ShopperID: "a&b"})
	require.NoError(t, err)
	assert.Equal(t, []sale.Order{{ID: 1}, {ID: 2}}, orders)
}

func TestAListThatNeverAdvancesIsAnError(t *testing.T) {
	_, err := clientOf(t, answering(200, `{"data":[],"next":"same"}`)).Activities(t.Context())
	require.ErrorContains(t, err, "same page")
}

func TestAnIDStaysOneSegment(t *testing.T) {
	admin := clientOf(t, func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/admin/v1/activities/a%2Fend%3Fx", r.RequestURI)
	})
	require.NoError(t, admin.DeleteActivity(t.Context(), "a/end?x"))
}

func TestAProblemDocumentBecomesAnError(t *testing.T) {
	_, err := clientOf(t, answering(409, `{"code":"conflict","detail":"it has ended"}`)).Resume(t.Context(), "a", "")
	require.EqualError(t, err, "it has ended (conflict)")
	assert.Equal(t, sale.CodeConflict, sale.CodeOf(err))
}

func TestOtherServersAreNotTakenForACluster(t *testing.T) {
	for _, status := range []int{200, 302, 404, 502} {
		_, err := clientOf(t, answering(status, "<html>")).End(t.Context(), "a")
		require.ErrorContains(t, err, "flashsale", status)
		assert.Empty(t, sale.CodeOf(err))
	}
}

func TestAnExportThatBreaksOffIsAnError(t *testing.T) {
	admin := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "id\n1\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	var received bytes.Buffer
	_, err := admin.ExportOrders(t.Context(), "", "csv", &received)
	require.ErrorIs(t, err, client.ErrNoAnswer)
	assert.Equal(t, "id\n1\n", received.String())
}
