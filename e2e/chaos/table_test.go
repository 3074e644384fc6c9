package chaos

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSlicesOfRunsMergeIntoThePage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("top\n<!-- x -->\n<!-- /x -->\nend\n"), 0o600))
	require.NoError(t, mergeSection(path, "x", []result{{name: "c", wins: 1}, {name: "b", wins: 2}, {name: "d", wins: 3}}))
	require.NoError(t, mergeSection(path, "x", []result{{name: "b", wins: 4}, {name: "a"}, {name: "b", wins: 5}, {name: "d"}, {name: "d", failed: true}}))

	got, err := os.ReadFile(path)
	require.NoError(t, err)
	want := table(rowsOf([]result{{name: "a"}, {name: "b", wins: 4}, {name: "b", wins: 5}, {name: "c", wins: 1}}))
	assert.Equal(t, "top\n<!-- x -->\n"+want+"<!-- /x -->\nend\n", string(got))
	assert.ErrorContains(t, mergeSection(path, "y", nil), "no section")
}
