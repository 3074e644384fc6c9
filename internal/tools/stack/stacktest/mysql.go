package stacktest

import (
	"context"
	"database/sql"
	"os/user"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
)

// AsSQLRoot runs a statement on the server named mysql, as its administrator.
func (p Processes) AsSQLRoot(t testing.TB, statement string) {
	t.Helper()
	current, err := user.Current()
	require.NoError(t, err)
	// On its socket, MySQL lets in root, and MariaDB whoever installed it.
	for _, name := range []string{"root", current.Username} {
		var db *sql.DB
		db, err = sql.Open("mysql", name+"@unix("+filepath.Join(p.Folder.Data(stack.MySQL), "mysql.sock")+")/")
		require.NoError(t, err)
		_, err = db.ExecContext(context.Background(), statement)
		require.NoError(t, db.Close())
		if err == nil {
			return
		}
	}
	require.NoError(t, err)
}

// MakeSQLReadOnly has that server refuse writes, until mend is called or the test ends.
func (p Processes) MakeSQLReadOnly(t testing.TB) (mend func()) {
	t.Helper()
	p.AsSQLRoot(t, "SET GLOBAL read_only = 1")
	mend = sync.OnceFunc(func() { p.AsSQLRoot(t, "SET GLOBAL read_only = 0") })
	t.Cleanup(mend)
	return mend
}
