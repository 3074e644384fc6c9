package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"flashsale/internal/loop"
)

// ErrNewerSchema says that a later release has migrated the database.
var ErrNewerSchema = errors.New("the SQL schema is newer than this program")

var errOtherMigrator = errors.New("another service is migrating it")

// progressInterval is how often the log hears of a step that is still running.
const progressInterval = 5 * time.Second

// progress is the step of a migration that is running.
type progress struct {
	version, step, steps int
	file                 string
	since                time.Time
}

func (p *progress) Error() string {
	return fmt.Sprintf("migrating to version %d, at step %d of %d (%s) for %s",
		p.version, p.step, p.steps, p.file, time.Since(p.since).Round(time.Second))
}

// schemaError says why the schema cannot be used yet, or is nil.
func (l *Ledger) schemaError() error {
	if l.migrated.Load() {
		return nil
	}
	if cause := l.migrating.Load(); cause != nil {
		return fmt.Errorf("the SQL schema is not migrated yet: %w", *cause)
	}
	return errors.New("the SQL schema is not migrated yet")
}

// Prepare waits for the database and migrates it. It fails only for a newer
// schema, or when ctx ends.
func (l *Ledger) Prepare(ctx context.Context, log *slog.Logger) error {
	var newer error
	err := loop.Loop{Name: "migrate", Log: log, Every: 250 * time.Millisecond, Timeout: time.Hour}.Until(ctx, func(ctx context.Context) error {
		err := l.migrate(ctx, log)
		if errors.Is(err, ErrNewerSchema) {
			newer, err = err, nil
		}
		return err
	})
	return cmp.Or(newer, err)
}

// Migrate brings the schema up to date. Services may call it at the same time.
func (l *Ledger) Migrate(ctx context.Context) error {
	return l.migrate(ctx, slog.New(slog.DiscardHandler))
}

func (l *Ledger) migrate(ctx context.Context, log *slog.Logger) error {
	versions, err := readSchema(migrations)
	if err == nil {
		err = l.migrateTo(ctx, log, versions)
	}
	if err != nil {
		l.migrating.Store(&err)
		return err
	}
	l.migrated.Store(true)
	return nil
}

// migrateTo works on the connection that holds the lock. The server may go on
// with a statement whose sender has died, and the lock then lasts as long.
func (l *Ledger) migrateTo(ctx context.Context, log *slog.Logger, versions [][]step) error {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }() // Closes it, which frees the lock.
	if err := lockSchema(ctx, conn); err != nil {
		return err
	}
	stored, err := schemaVersion(ctx, conn)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if stored > len(versions) {
		return fmt.Errorf("%w: the database has version %d, and this program knows only %d; upgrade it", ErrNewerSchema, stored, len(versions))
	}
	if stored == 0 {
		log = slog.New(slog.DiscardHandler) // An empty database has nothing to wait for.
	}
	for version := stored + 1; version <= len(versions); version++ {
		began, steps := time.Now(), versions[version-1]
		for n, s := range steps {
			at := &progress{version: version, step: n + 1, steps: len(steps), file: s.file, since: time.Now()}
			l.migrating.Store(new(error(at)))
			if err := runStep(ctx, conn, log, at, s.statement); err != nil {
				return fmt.Errorf("step %d of version %d (%s): %w", at.step, version, s.file, err)
			}
		}
		if _, err := conn.ExecContext(ctx, "INSERT INTO schema_versions (version_id, is_applied) VALUES (?, TRUE)", version); err != nil {
			return fmt.Errorf("record version %d: %w", version, err)
		}
		log.Info("migrated the SQL schema", "version", version, "took", time.Since(began).String())
	}
	return nil
}

func runStep(ctx context.Context, conn *sql.Conn, log *slog.Logger, at *progress, statement string) error {
	done := make(chan error, 1)
	go func() {
		_, err := conn.ExecContext(ctx, statement)
		done <- err
	}()
	for {
		log.Info("migrating the SQL schema", "version", at.version, "step", at.step, "of", at.steps, "file", at.file,
			"for", time.Since(at.since).Round(time.Second).String())
		select {
		case err := <-done:
			if isServerError(err, doneAlready...) {
				return nil
			}
			return err
		case <-time.After(progressInterval):
		}
	}
}

// lockSchema takes a lock that lasts as long as its connection.
func lockSchema(ctx context.Context, conn *sql.Conn) error {
	var locked bool
	err := conn.QueryRowContext(ctx, "SELECT GET_LOCK(LEFT(CONCAT('flashsale.', DATABASE()), 64), 5)").Scan(&locked)
	if err == nil && !locked {
		return errOtherMigrator
	}
	return err
}

func schemaVersion(ctx context.Context, conn *sql.Conn) (version int, err error) {
	_, err = conn.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS schema_versions (
		id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL,
		tstamp TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP) ENGINE = InnoDB`)
	if err == nil {
		err = conn.QueryRowContext(ctx, "SELECT COALESCE(MAX(version_id), 0) FROM schema_versions").Scan(&version)
	}
	return version, err
}
