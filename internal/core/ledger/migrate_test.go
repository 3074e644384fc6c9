package ledger

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/connect"
	"flashsale/internal/tools/stack/stacktest"
)

// firstRelease returns a database that holds a sale in version 1 of the schema.
func firstRelease(t *testing.T) *sql.DB {
	t.Helper()
	dump, err := os.ReadFile("../../../e2e/deploy/testdata/sql1-redis1-message1/ledger.sql")
	require.NoError(t, err)
	db, err := connect.MySQL(stacktest.Database(t).URL+"?multiStatements=true", nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	_, err = db.ExecContext(t.Context(), string(dump))
	require.NoError(t, err)
	return db
}

// contents returns each table's definition and a checksum of its rows.
func contents(t *testing.T, db *sql.DB) map[string][2]string {
	t.Helper()
	names, err := collect(t.Context(), db, scanValue[string], "SHOW TABLES")
	require.NoError(t, err)
	tables := map[string][2]string{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "schema_versions" }) {
		var table [2]string
		for n, query := range []string{"SHOW CREATE TABLE ", "CHECKSUM TABLE "} {
			require.NoError(t, db.QueryRowContext(t.Context(), query+name).Scan(new(string), &table[n]))
		}
		tables[name] = table
	}
	return tables
}

func TestAMigrationResumesAfterAnyStep(t *testing.T) {
	whole, interrupted := firstRelease(t), firstRelease(t)
	require.NoError(t, New(whole).Migrate(t.Context()))

	versions, err := readSchema(migrations)
	require.NoError(t, err)
	for n := 1; n < len(versions); n++ {
		for done := range len(versions[n]) + 1 {
			cutShort := append(slices.Clone(versions[n][:done]), step{"the end", "DELETE FROM no_such_table"})
			err := New(interrupted).migrateTo(t.Context(), slog.New(slog.DiscardHandler), append(slices.Clone(versions[:n]), cutShort))
			require.ErrorContains(t, err, "no_such_table", "a step is not safe to repeat")
		}
	}
	require.NoError(t, New(interrupted).Migrate(t.Context()))
	assert.Equal(t, contents(t, whole), contents(t, interrupted))
}

func TestAMigrationShowsItsStepAndOutlivesItsService(t *testing.T) {
	whole, db, ctx := firstRelease(t), firstRelease(t), t.Context()
	require.NoError(t, New(whole).Migrate(ctx))
	// An open reader holds up the first step that alters the orders.
	reader, err := db.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = reader.ExecContext(ctx, "SET wait_timeout = 600; SELECT COUNT(*) FROM orders")
	require.NoError(t, err)

	var log strings.Builder
	doomed := New(db)
	kill := stacktest.Background(t, func(ctx context.Context) {
		assert.ErrorIs(t, doomed.Prepare(ctx, slog.New(slog.NewTextHandler(&log, nil))), context.Canceled)
	})
	stacktest.WaitFor(t, "the migration to reach the orders", func(ctx context.Context) error {
		const waiting = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%metadata lock'"
		if err := db.QueryRowContext(ctx, waiting).Scan(new(int64)); err != nil {
			return err
		}
		if err := doomed.Ping(ctx); err == nil || !strings.Contains(err.Error(), "migrating to version 2, at step") {
			return errors.Join(errors.New("readiness does not name the step"), err)
		}
		return nil
	})
	kill()
	assert.Contains(t, log.String(), `msg="migrating the SQL schema" version=2 step=2 of=`)
	require.NoError(t, reader.Rollback())

	next := New(db)
	require.NoError(t, next.Prepare(ctx, slog.New(slog.DiscardHandler)))
	require.NoError(t, next.Ping(ctx))
	assert.Equal(t, contents(t, whole), contents(t, db))
}
