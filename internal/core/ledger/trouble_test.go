package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/stacktest"
)

func TestAnOutageIsToldFromAPermanentError(t *testing.T) {
	for _, outage := range []error{
		context.DeadlineExceeded, mysql.ErrInvalidConn, &net.OpError{Op: "read", Err: syscall.ECONNRESET},
		&mysql.MySQLError{Number: 1114}, &mysql.MySQLError{Number: 1205}, noSessionError{errors.New("a certificate has expired")},
	} {
		assert.True(t, IsOutage(fmt.Errorf("store: %w", outage)), outage)
	}
	for _, permanent := range []error{
		nil, errUnstorable, mysql.ErrPktTooLarge, sql.ErrNoRows, &json.SyntaxError{}, &mysql.MySQLError{Number: 1406}, errors.New("a scan failed"),
	} {
		assert.False(t, IsOutage(permanent), permanent)
	}
}

func TestTheProbeRepeatsWhatRealWorkWasTold(t *testing.T) {
	t.Parallel()
	l := openLedger(t, 1)
	require.NoError(t, l.Probe(t.Context(), l.db))
	stacktest.Eventually(t, "the probe to name the full table", func() bool {
		full := l.transact(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(t.Context(), "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'")
			return err
		})
		return full != nil && errors.Is(l.Probe(t.Context(), l.db), full)
	})
}
