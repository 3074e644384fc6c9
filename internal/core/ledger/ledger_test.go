package ledger

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/link"
	"flashsale/internal/connect"
	"flashsale/internal/tools/stack/stacktest"
)

func TestACommitThatIsNeverAnsweredIsAnOutage(t *testing.T) {
	server := stacktest.Database(t)
	wire := link.New(t, server.Addr)
	db, err := connect.MySQL(strings.Replace(server.URL, server.Addr, wire.Addr, 1), nil)
	require.NoError(t, err)
	defer db.Close()
	defer func(usual time.Duration) { endTimeout = usual }(endTimeout)
	endTimeout = 100 * time.Millisecond

	var mend func()
	err = New(db).transact(t.Context(), func(*sql.Tx) error {
		mend = wire.Drop(t, link.Requests)
		return nil
	})
	require.ErrorContains(t, err, "end a transaction")
	require.True(t, IsOutage(err))
	mend()
}
