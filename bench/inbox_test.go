package main

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
)

func TestInboxCountsOnlyEventsWithoutAGap(t *testing.T) {
	in, err := openInbox(t.Context())
	require.NoError(t, err)
	defer in.close()
	sender, err := load.NewClient(in.url, 1)
	require.NoError(t, err)
	defer sender.Close()
	push := func(ids, body string) {
		_, err := sender.Do(load.Request{Method: http.MethodPost, Path: "/", Header: map[string]string{"webhook-id": ids}, JSON: []byte(body)})
		require.NoError(t, err)
	}
	event := func(id, order int, status string) string {
		return fmt.Sprintf(`{"id":"%d","type":"order.%s","order":{"id":"%d"}}`, id, status, order)
	}

	push("1", event(1, 7, "unpaid"))
	push("4", event(4, 8, "confirmed"))
	assert.Equal(t, 1, in.received())
	push("1-3", `{"data":[`+event(1, 7, "unpaid")+","+event(2, 8, "unpaid")+","+event(3, 7, "confirmed")+"]}")
	require.ErrorContains(t, in.check([]sale.OrderID{7, 8}), "order 8 had the events [order.unpaid]")

	push("4", event(4, 8, "confirmed"))
	require.NoError(t, in.await(t.Context(), 4))
	assert.NoError(t, in.check([]sale.OrderID{7, 8}))
}
