// Package ledger owns the SQL: the catalog, the orders and all that follows
// from them. It runs on MySQL 8 and on MariaDB.
//
// Every transaction that changes an activity or its orders first locks the
// activity's row. What it reads after that stays true until it commits, and a
// rebuild that takes the same lock sees it whole or not at all.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
)

// Ledger is the way to the database. It is safe for concurrent use.
type Ledger struct {
	// FlagTokens are kept out of reasons and keys' names. Set them before the first use.
	FlagTokens []string

	db       *sql.DB
	migrated atomic.Bool
	// migrating says how far the migration is, or why it last failed.
	migrating atomic.Pointer[error]
	// changed wakes whoever applies gate changes in this process.
	changed loop.Signal
	// pairing is held while taking two connections.
	pairing chan struct{}
	batches
	refused atomic.Pointer[refusal]
}

// New returns a ledger on a database whose sessions read committed data.
func New(db *sql.DB) *Ledger {
	l := &Ledger{db: db, changed: loop.NewSignal(), pairing: make(chan struct{}, 1)}
	l.connectBatches()
	return l
}

// Ping reports whether the database answers, and Migrate has succeeded.
func (l *Ledger) Ping(ctx context.Context) error {
	if err := l.db.PingContext(ctx); err != nil {
		return fmt.Errorf("reach MySQL: %w", err)
	}
	return l.schemaError()
}

// The server's error numbers.
const (
	errDuplicateKey       = 1062
	errNoSuchTable        = 1146
	errDeadlock           = 1213
	errCheckFailedMySQL   = 3819
	errCheckFailedMariaDB = 4025
)

func isServerError(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, failure.Number)
}

// IsOversell reports whether the database's own guard refused a change.
func IsOversell(err error) bool {
	return isServerError(err, errCheckFailedMySQL, errCheckFailedMariaDB)
}

// failedTo says what a failure kept from being done. A refusal's words are for the caller, and stay as they are.
func failedTo(task string, err error) error {
	if err == nil || sale.CodeOf(err) != "" {
		return err
	}
	return fmt.Errorf("%s: %w", task, err)
}

// querier is a database or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

const maxDeadlocks = 3

// transact commits what work does. Work runs again after a deadlock.
func (l *Ledger) transact(ctx context.Context, work func(*sql.Tx) error) error {
	err := transactOn(ctx, l.db, work)
	l.noteRefusal(err)
	return err
}

// beginner is the database, or one connection to it.
type beginner interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

func transactOn(ctx context.Context, db beginner, work func(*sql.Tx) error) error {
	for attempt := 0; ; attempt++ {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return noSessionError{err}
		}
		if err = work(tx); err == nil {
			return bounded(tx.Commit)
		}
		_ = bounded(tx.Rollback) // A failed rollback closes the connection, to the same effect.
		if attempt == maxDeadlocks || !isServerError(err, errDeadlock) {
			return err
		}
	}
}

var endTimeout = 10 * time.Second

// bounded ends a transaction, for which the driver would wait without limit on a
// server that has vanished. After a timeout it is unknown whether a commit happened.
func bounded(end func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- end() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(endTimeout):
		return fmt.Errorf("end a transaction: %w", context.DeadlineExceeded)
	}
}

// snapshot starts a transaction that sees the data as it is now.
func (l *Ledger) snapshot(ctx context.Context) (*sql.Tx, error) { return snapshotOn(ctx, l.db) }

func snapshotOn(ctx context.Context, db beginner) (*sql.Tx, error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	// The first read, not the start, fixes what a transaction sees.
	if _, err := head(ctx, tx); err != nil {
		_ = bounded(tx.Rollback)
		return nil, err
	}
	return tx, nil
}

// eachRow calls scan for every row of a query.
func eachRow(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns what scan makes of every row of a query. With an error it returns none.
func collect[T any](ctx context.Context, q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// inChunks passes what scan makes of a query's rows to visit, up to size at a time. It reuses the slice.
func inChunks[T any](ctx context.Context, q querier, size int, scan func(*sql.Rows) (T, error), visit func([]T) error, query string, args ...any) error {
	chunk := make([]T, 0, size)
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		one, err := scan(rows)
		if chunk = append(chunk, one); err == nil && len(chunk) == size {
			err, chunk = visit(chunk), chunk[:0]
		}
		return err
	}, query, args...)
	if err != nil || len(chunk) == 0 {
		return err
	}
	return visit(chunk)
}

func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// now is as precise as the columns, so that a time reads back as it was returned.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
