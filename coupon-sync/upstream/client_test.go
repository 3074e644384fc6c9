package upstream

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

const token = "upstream-token-0123456789"

func entry(id string, stock int) string {
	return fmt.Sprintf(`{"id": %q, "title": "Sale", "starts_at": "2027-01-15T10:00:00Z", "ends_at": "2027-01-15T11:00:00Z",
		"currency": "CNY", "items": [{"id": "x", "price": 0, "stock": %d}]}`, id, stock)
}

func list(next string, entries ...string) string {
	return `{"data": [` + strings.Join(entries, ",") + `], "next": ` + next + `}`
}

func replyWith(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func clientOf(t *testing.T, service http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	client, err := New(server.URL+"/list?key=query-secret", token)
	require.NoError(t, err)
	return client
}

func sortOut(entries []Entry, err error) (definitions []sale.Definition, skipped []sale.SkippedEntry, _ error) {
	for _, entry := range entries {
		if entry.Fault == "" {
			definitions = append(definitions, entry.Definition)
		} else {
			skipped = append(skipped, sale.SkippedEntry{ID: entry.ID, Cause: entry.Fault})
		}
	}
	return definitions, skipped, err
}

func idsOf(definitions []sale.Definition) []string {
	var ids []string
	for _, definition := range definitions {
		ids = append(ids, definition.ID)
	}
	return ids
}

func TestFetchFollowsPages(t *testing.T) {
	pages := map[string]string{"": "\ufeff" + list(`"a&b=+/"`, entry("one", 1)), "a&b=+/": list(`"last"`), "last": list("null", entry("two", 2))}
	definitions, skipped, err := sortOut(clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		assert.Equal(t, "query-secret", r.URL.Query().Get("key"))
		replyWith(pages[r.URL.Query().Get("cursor")])(w, r)
	}).Fetch(t.Context()))
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two"}, idsOf(definitions))
	assert.Empty(t, skipped)
}

func TestBadEntriesDoNotHoldUpTheRest(t *testing.T) {
	definitions, skipped, err := sortOut(clientOf(t, replyWith(list("null",
		entry("bad", -1), "7", entry("", 1), entry("same", 1), entry("same", 1), entry("torn", 1), entry("torn", 2),
		entry("half", 1), entry("half", -1), `{"id": "echo", "`+token+`": 1}`, entry("good", 1),
	))).Fetch(t.Context()))
	require.NoError(t, err)
	assert.Equal(t, []string{"same", "good"}, idsOf(definitions))
	assert.Equal(t, []sale.SkippedEntry{
		{ID: "bad", Cause: "items[0].stock: must be from 0 to 100000000"},
		{Cause: "entry 2: body: must be a JSON object"},
		{Cause: "entry 3: id: must be 1 to 64 letters, digits, '_' or '-'"},
		{ID: "torn", Cause: "is listed twice, with different content"},
		{ID: "half", Cause: "items[0].stock: must be from 0 to 100000000"},
		{ID: "echo", Cause: "[token]: is not a known field"},
	}, skipped)
}

func TestABadPageFailsThePoll(t *testing.T) {
	elsewhere := httptest.NewServer(replyWith(list("null")))
	defer elsewhere.Close()
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		cause string
	}{
		"status":       {func(w http.ResponseWriter, _ *http.Request) { http.Error(w, token, http.StatusBadGateway) }, "status 502"},
		"HTML":         {replyWith("\n<html>Sign in</html>"), "HTML"},
		"empty":        {replyWith(""), "not whole JSON"},
		"cut JSON":     {replyWith(`{"data": [` + entry("two", 1)), "not whole JSON"},
		"no data":      {replyWith(`{"error": "down"}`), `list in "data"`},
		"null data":    {replyWith(`{"data": null}`), `list in "data"`},
		"numeric next": {replyWith(list("3")), `string or null in "next"`},
		"loop":         {replyWith(list(`"2"`)), "loop"},
		"long cursor":  {replyWith(list(`"` + strings.Repeat("c", maxCursorBytes+1) + `"`)), `"next" is over`},
		"oversized":    {replyWith(list("null") + strings.Repeat(" ", maxPageBytes)), "over 16 MiB"},
		"redirect":     {http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP, "another server"},
		"no reply":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "no whole reply"},
		"half-read": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9999")
			replyWith(list("null"))(w, r)
		}, "no whole reply"},
	} {
		t.Run(name, func(t *testing.T) {
			definitions, _, err := sortOut(clientOf(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Has("cursor") {
					c.reply(w, r)
				} else {
					replyWith(list(`"2"`, entry("one", 1)))(w, r)
				}
			}).Fetch(t.Context()))
			require.ErrorContains(t, err, c.cause)
			assert.Regexp(t, "^page 2: ", err.Error())
			assert.NotRegexp(t, token+"|query-secret", err.Error())
			assert.Empty(t, definitions)
		})
	}
}

func TestAStalledReplyTimesOut(t *testing.T) {
	for _, start := range []string{"", `{"data": [`} {
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if start != "" {
				replyWith(start)(w, r)
				assert.NoError(t, http.NewResponseController(w).Flush())
			}
			<-r.Context().Done()
		})
		client.http.SetTimeout(50 * time.Millisecond)
		_, err := client.Fetch(t.Context())
		assert.ErrorContains(t, err, "timed out")
	}
}

func TestEndlessPagesAreCutOff(t *testing.T) {
	_, err := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		replyWith(list(`"x`+r.URL.Query().Get("cursor")+`"`))(w, r)
	}).Fetch(t.Context())
	assert.ErrorContains(t, err, "over 1000 pages")
}

func TestNewRefusesBadSettings(t *testing.T) {
	for _, address := range []string{"", "coupons.example/list", "ftp://coupons.example", "http://user:secret@%zz"} {
		_, err := New(address, "")
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := New("https://coupons.example", "a\nb")
	assert.Error(t, err)
}

func FuzzPage(f *testing.F) {
	f.Add([]byte(list(`"2"`, entry("one", 1), entry("one", 2), "null")))
	f.Fuzz(func(t *testing.T, body []byte) {
		parsed, err := parsePage(body)
		if err != nil {
			return
		}
		definitions, _, _ := sortOut((&Client{}).parseEntries(parsed.Data), nil)
		seen := map[string]bool{}
		for _, id := range idsOf(definitions) {
			require.NoError(t, sale.CheckID("id", id))
			require.False(t, seen[id])
			seen[id] = true
		}
	})
}

func TestStopsAreReadFromAnyEntry(t *testing.T) {
	stored := sale.Definition{Items: []sale.Item{{ID: "a"}, {ID: "7"}}}
	for document, want := range map[string]sale.Stops{
		`{"id": "x", "titel": "typo", "enabled": false}`:                                {Activity: true},
		`{"id": "x", "items": "none", "enabled": "false"}`:                              {Activity: true},
		`{"id": "x", "enabled": true, "items": [{"id": "a", "enabled": 0}, {"id": 7}]}`: {Items: []string{"a"}},
		`{"id": "x", "enabled": null, "items": [{"id": "a", "stock": "many"}]}`:         {Items: []string{"7"}},
		`{"id": "x", "items": []}`:                                                      {Items: []string{"a", "7"}},
		`{"id": "x", "items": [{"id": "a"}, {"idd": "7"}]}`:                             {},
		`{"id": "x", "itmes": []}`:                                                      {},
		`{"id": "x"}, {"id": "x", "enabled": false}`:                                    {Activity: true},
	} {
		entries, err := clientOf(t, replyWith(list("null", document))).Fetch(t.Context())
		require.NoError(t, err)
		require.Len(t, entries, 1)
		assert.NotEmpty(t, entries[0].Fault, document)
		assert.Equal(t, want, entries[0].Stops(stored), document)
	}
}
