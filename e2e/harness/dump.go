package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack"
)

// RestoreRedisDump makes a Redis that is Down start from its last SAVE.
func (c *Cluster) RestoreRedisDump(t testing.TB) {
	t.Helper()
	data := c.Folder.Data(stack.Redis)
	require.NoError(t, os.RemoveAll(filepath.Join(data, "appendonlydir")))
	// With the append-only file on, Redis ignores dump.rdb but takes a dump as that file.
	require.NoError(t, os.Rename(filepath.Join(data, "dump.rdb"), filepath.Join(data, "appendonly.aof")))
}
