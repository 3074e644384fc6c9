package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

func exitCodeOf(t *testing.T, err error) int {
	t.Helper()
	var coder kong.ExitCoder
	require.ErrorAs(t, withExitCode(err), &coder)
	return coder.ExitCode()
}

func TestTheLocalTokenStaysOnThisMachine(t *testing.T) {
	flags := clientFlags{localFlags: localFlags{Dir: t.TempDir()}}
	_, err := flags.connect()
	require.ErrorContains(t, err, "flashsale up")
	assert.Equal(t, exitUnavailable, exitCodeOf(t, err))

	info := `{"url": "http://127.0.0.1:8080", "admin_token": "local"}`
	require.NoError(t, os.WriteFile(filepath.Join(flags.Dir, "stack.json"), []byte(info), 0o600))
	for given, want := range map[string]string{"": "http://127.0.0.1:8080", "http://localhost:8082/": "http://localhost:8082"} {
		flags.URL = given
		admin, err := flags.connect()
		require.NoError(t, err)
		assert.Equal(t, want, admin.URL())
	}

	flags.URL = "https://sale.shop.example"
	_, err = flags.connect()
	assert.Equal(t, exitUnauthorized, exitCodeOf(t, err))

	flags.URL = "localhost:8080"
	_, err = flags.connect()
	assert.Equal(t, exitInvalid, exitCodeOf(t, err))
}

func TestAServersTextCannotSteerTheTerminal(t *testing.T) {
	err := fmt.Errorf("activity a: %w", &client.Error{Status: http.StatusConflict, Code: "a_new_code", Detail: "\x1b[2J\nok"})
	require.EqualError(t, withExitCode(err), `activity a: \x1b[2J\nok (a_new_code)`)
	assert.Equal(t, exitConflict, exitCodeOf(t, err))
}

func TestABrokenExportKeepsTheOldFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "id\n1\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	dir := t.TempDir()
	old := filepath.Join(dir, "old.csv")
	require.NoError(t, os.WriteFile(old, []byte("yesterday"), 0o600))

	for _, output := range []string{old, filepath.Join(dir, "new.csv")} {
		command := ordersExportCommand{Output: output}
		err := command.Run(t.Context(), &ordersCommand{clientFlags: clientFlags{URL: server.URL, AdminToken: "token"}})
		assert.Equal(t, exitUnavailable, exitCodeOf(t, err))
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	content, err := os.ReadFile(old)
	require.NoError(t, err)
	assert.Equal(t, "yesterday", string(content))
}

func TestOtherErrorsKeepTheirLines(t *testing.T) {
	err := errors.New("redis exited:\nout of memory")
	assert.Equal(t, err, withExitCode(err))
	assert.NoError(t, withExitCode(nil))
}

func TestChangedMoneyIsShownInEachSidesCurrency(t *testing.T) {
	result := sale.ImportResult{DryRun: true, Changes: []sale.Change{{ID: "tea", Action: sale.ActionUpdate, Fields: []sale.FieldChange{
		{Field: "currency", From: []byte(`"CNY"`), To: []byte(`"JPY"`)},
		{Field: "items[a].price", From: []byte("200"), To: []byte("4000")},
		{Field: "items[b]", From: []byte(`{"price":5,"stock":3}`), To: []byte("null")},
	}}}}
	result.Data = []sale.AdminActivity{{ID: "tea", Header: sale.Header{Currency: "JPY"}}}
	assert.Equal(t, `tea: would be updated
  currency        "CNY" -> "JPY"
  items[a].price  2.00 CNY -> 4000 JPY
  items[b]        3 at 0.05 CNY -> (none)
Dry run: nothing was changed.
`, describeApplied(result))
}

func TestApplyStatesACouponsTermsInMajorUnits(t *testing.T) {
	expiry := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	result := sale.ImportResult{Changes: []sale.Change{{ID: "tea", Action: sale.ActionUpdate, Fields: []sale.FieldChange{
		{Field: "items[a]", To: []byte(`{"stock":3,"coupon":{"percent":15,"max_value":5000,"expires_at":"2027-02-01T00:00:00Z"}}`)},
		{Field: "items[b]", To: []byte(`{"stock":3,"coupon":{"free_shipping":true,"codes":"own"}}`)},
		{Field: "items[c].coupon.min_spend", From: []byte("19900"), To: []byte("9900")},
		{Field: "items[d].coupon.max_value", To: []byte("5000")},
	}}}}
	result.Data = []sale.AdminActivity{{ID: "tea", Header: sale.Header{Currency: "CNY"}}}
	for _, line := range []string{
		"coupon: 15%, at most 50.00 CNY, until " + formatTime(expiry), "coupon: free shipping, own codes", "199.00 CNY -> 99.00 CNY", "(none) -> 50.00 CNY",
	} {
		assert.Contains(t, describeApplied(result), line+"\n")
	}
}

func TestATimeFlagIsReadAsTheAPIReadsTimes(t *testing.T) {
	var commands cli
	extend := func(expiry string) error {
		_, err := newParser(&commands).Parse([]string{"coupons", "extend", "winter", "twenty", "--expires-at", expiry})
		return err
	}
	for _, spelling := range []string{"2027-02-01T10:00:00+08:00", "2027-02-01 10:00:00+0800", "2027-02-01 02:00Z"} {
		require.NoError(t, extend(spelling))
		assert.Equal(t, time.Date(2027, 2, 1, 2, 0, 0, 0, time.UTC), commands.Coupons.Extend.ExpiresAt.UTC(), spelling)
	}
	require.ErrorContains(t, extend("2027-02-01 10:00"), "--expires-at: must be an RFC 3339 time with an offset")
}
