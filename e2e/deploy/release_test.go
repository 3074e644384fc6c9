package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// lastRelease is the commit that today's binary must take over from.
const lastRelease = "767a8054f239131e6a175543aa3eaca7719dabac"

// releaseBinary builds the last release from git, and keeps it in the user's cache.
func releaseBinary(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "flashsale", "release-"+lastRelease)
	binary := filepath.Join(dir, "flashsale")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}

	require.NoError(t, os.MkdirAll(dir, 0o755))
	source, err := os.MkdirTemp(dir, "source-") // Beside the binary, so that it can be moved in whole.
	require.NoError(t, err)
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "release.tar")
	run := func(from, hint string, command ...string) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = from
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", hint, output)
	}
	run("../..", "this test needs git and the commit "+lastRelease+"; a shallow clone gets it with `git fetch --unshallow`",
		"git", "archive", "--output", archive, lastRelease)
	run(source, "unpack the release", "tar", "-xf", archive)
	run(source, "build the release", "go", "build", "-buildvcs=false", "-o", "built", "./cmd/flashsale")
	require.NoError(t, os.Rename(filepath.Join(source, "built"), binary))
	return binary
}
