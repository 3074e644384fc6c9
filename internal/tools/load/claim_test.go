package load

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func TestClaimResolvesUnknownOutcomes(t *testing.T) {
	var (
		won     = Reply{202, []byte(`{"order_id":"7","status":"queued"}`)}
		again   = Reply{409, []byte(`{"code":"already_claimed","order_id":"7"}`)}
		soldOut = Reply{409, []byte(`{"code":"sold_out"}`)}
		busy    = Reply{503, []byte(`{"code":"unavailable"}`)}
		holds   = Reply{200, []byte(`{"data":[{"item_id":"hat","order_id":"5"},{"item_id":"shoe","order_id":"7"}]}`)}
		lacks   = Reply{200, []byte(`{"data":[{"item_id":"hat","order_id":"5"}]}`)}
		hangUp  = Reply{}
	)
	for name, test := range map[string]struct {
		replies []Reply
		outcome Outcome
		order   sale.OrderID
	}{
		"a win":                       {[]Reply{won}, Won, 7},
		"a refusal":                   {[]Reply{soldOut}, "sold_out", 0},
		"an old claim is no new win":  {[]Reply{again}, "already_claimed", 0},
		"a win after a 503":           {[]Reply{busy, won}, Won, 7},
		"a win whose answer was lost": {[]Reply{hangUp, again}, Won, 7},
		"a lost win of the last unit": {[]Reply{hangUp, soldOut, holds}, Won, 7},
		"a lost refusal":              {[]Reply{hangUp, soldOut, lacks}, "sold_out", 0},
		"no word on a lost answer":    {[]Reply{hangUp, soldOut, busy}, Unknown, 0},
		"a server that never answers": {slices.Repeat([]Reply{busy}, maxTries), Unknown, 0},
		"another kind of server":      {[]Reply{{404, []byte("<html>")}}, "http_404", 0},
	} {
		t.Run(name, func(t *testing.T) {
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, "Bearer secret", r.Header.Get("Authorization"))
				reply := test.replies[asked.Add(1)-1]
				if reply.Status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(reply.Status)
				_, _ = w.Write(reply.Body)
			}))
			defer server.Close()
			client, err := NewClient(server.URL, 1)
			require.NoError(t, err)
			defer client.Close()
			client.retryPause, client.finalAfter = 0, 0

			outcome, order := client.Claim(t.Context(), Target{ActivityID: "drop", ItemID: "shoe", ClaimURL: "/claim"}, "secret")
			assert.Equal(t, test.outcome, outcome)
			assert.Equal(t, test.order, order)
			assert.EqualValues(t, len(test.replies), asked.Load())
		})
	}
}

func TestNewClientRefusesWhatIsNoURL(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:8080", "ftp://127.0.0.1", "http://"} {
		_, err := NewClient(url, 1)
		assert.Error(t, err, url)
	}
}
