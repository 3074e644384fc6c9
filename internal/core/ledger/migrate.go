package ledger

import (
	"cmp"
	"context"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"

	"flashsale/internal/loop"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema says that a later release has migrated the database.
var ErrNewerSchema = errors.New("the SQL schema is newer than this program")

// Prepare waits for the database and migrates it. It fails only for a newer
// schema, or when ctx ends.
func (l *Ledger) Prepare(ctx context.Context, log *slog.Logger) error {
	var newer error
	err := loop.Loop{Name: "migrate", Log: log, Every: 250 * time.Millisecond, Timeout: time.Hour}.Until(ctx, func(ctx context.Context) error {
		err := l.Migrate(ctx)
		if errors.Is(err, ErrNewerSchema) {
			newer, err = err, nil
		}
		return err
	})
	return cmp.Or(newer, err)
}

// Migrate brings the schema up to date. Services may call it at the same time.
func (l *Ledger) Migrate(ctx context.Context) error {
	unlock, err := l.lockSchema(ctx)
	if err != nil {
		return fmt.Errorf("lock the schema: %w", err)
	}
	defer unlock()

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectMySQL, l.db, files, goose.WithTableName("schema_versions"))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("%w: the database has version %d, and this program knows only %d; upgrade it", ErrNewerSchema, stored, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	l.migrated.Store(true)
	return nil
}

// lockSchema takes a lock that lasts as long as its connection.
func (l *Ledger) lockSchema(ctx context.Context) (unlock func(), err error) {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	unlock = func() {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // Closes it, instead of pooling it.
	}
	var locked bool
	if _, err = conn.ExecContext(ctx, "SET SESSION wait_timeout = 3600"); err == nil {
		err = conn.QueryRowContext(ctx, "SELECT GET_LOCK(LEFT(CONCAT('flashsale.', DATABASE()), 64), 5)").Scan(&locked)
	}
	if err == nil && !locked {
		err = errors.New("another service is migrating")
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
