package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"
)

// outageErrors say that the server cannot work now, whatever it is asked: it is
// full, starting, stopping, read-only, or refusing this user.
var outageErrors = []uint16{
	3, 1021, 1026, 1030, 1037, 1040, 1041, 1044, 1045, 1047, 1049, 1053, 1114, 1142, 1143, 1152, 1158, 1159, 1160, 1161,
	1180, 1203, 1226, 1290, 1598, 1792, 1836, 1927, 4031,
}

// contentionErrors say that one statement waited too long, lost a deadlock or was killed.
var contentionErrors = []uint16{1205, errDeadlock, 1317, 1969, 3024}

// brokenLinkErrors are how the driver and the pool report a lost connection.
var brokenLinkErrors = []error{context.Canceled, driver.ErrBadConn, mysql.ErrInvalidConn, sql.ErrConnDone, sql.ErrTxDone}

// noSessionError is any failure to begin a transaction, which its data cannot have caused.
type noSessionError struct{ error }

func (e noSessionError) Unwrap() error { return e.error }

// IsOutage tells a database that is away or busy, which is worth waiting for,
// from an error that the same data will cause again.
func IsOutage(err error) bool {
	_, noSession := errors.AsType[noSessionError](err)
	_, network := errors.AsType[net.Error](err) // Also a context's deadline.
	return noSession || network || isServerError(err, outageErrors...) || isServerError(err, contentionErrors...) ||
		slices.ContainsFunc(brokenLinkErrors, func(broken error) bool { return errors.Is(err, broken) })
}

// refusalMemory spans the pause between two tries of any background job.
const refusalMemory = 3 * time.Second

type refusal struct {
	err error
	at  time.Time
}

func (l *Ledger) noteRefusal(err error) {
	if isServerError(err, outageErrors...) {
		l.refused.Store(&refusal{err, time.Now()})
	}
}

// Probe returns what the database says to a small write through direct, or else
// what it has just said to real work: a full disk still lets a row change in place.
func (l *Ledger) Probe(ctx context.Context, direct *sql.DB) error {
	err := tryWrite(ctx, direct)
	if isServerError(err, errNoSuchTable) && !l.migrated.Load() {
		return nil // Ping tells how the migration stands.
	}
	if last := l.refused.Load(); err == nil && last != nil && time.Since(last.at) < refusalMemory {
		return last.err
	}
	return err
}

// TryWrite returns nil if this process can write to the database at all.
func (l *Ledger) TryWrite(ctx context.Context) error { return tryWrite(ctx, l.db) }

func tryWrite(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "INSERT INTO positions (name, event_id) VALUES ('probe', 0) ON DUPLICATE KEY UPDATE event_id = event_id + 1")
	return failedTo("try a write", err)
}
