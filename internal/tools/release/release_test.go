package release

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuildsTheCommitOnceAndNotTheCheckout(t *testing.T) {
	must := func(command ...string) string {
		text, err := output(t.Context(), "", command...)
		require.NoError(t, err)
		return text
	}
	t.Setenv("GOCACHE", must("go", "env", "GOCACHE"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	source := filepath.Join("cmd", "flashsale", "main.go")
	require.NoError(t, os.MkdirAll(filepath.Dir(source), 0o750))
	require.NoError(t, os.WriteFile("go.mod", []byte("module flashsale\n"), 0o600))
	require.NoError(t, os.WriteFile(source, []byte(`package main; func main() { print("committed") }`), 0o600))
	must("git", "init")
	must("git", "add", ".")
	must("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Start")
	require.NoError(t, os.WriteFile(source, []byte("edited"), 0o600))
	t.Chdir("cmd")
	t.Setenv("GOFLAGS", "-race")

	build, err := Of(t.Context(), "HEAD")
	require.NoError(t, err)
	said, err := exec.CommandContext(t.Context(), build.Binary).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "committed", string(said))
	info, err := buildinfo.ReadFile(build.Binary)
	require.NoError(t, err)
	assert.NotContains(t, info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})

	t.Setenv("GOFLAGS", "-no-such-flag") // A second build would fail.
	again, err := Of(t.Context(), build.Commit[:7])
	require.NoError(t, err)
	assert.Equal(t, build, again)

	_, err = Of(t.Context(), "--unknown")
	assert.ErrorContains(t, err, "find the commit --unknown")
}
