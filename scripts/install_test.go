package scripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dryRun runs the installer on a PATH that has only basic tools and the given
// one-line programs, so that Redis, among others, is missing.
func dryRun(t *testing.T, programs map[string]string) (string, error) {
	t.Helper()
	path := t.TempDir()
	for _, tool := range []string{"awk", "dirname", "head", "sort"} {
		installed, err := exec.LookPath(tool)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(installed, filepath.Join(path, tool)))
	}
	for name, line := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(path, name), []byte("#!/bin/sh\n"+line+"\n"), 0o700))
	}
	cmd := exec.Command("bash", "./install", "--dry-run", "run")
	cmd.Env = []string{"PATH=" + path}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestInstallStopsFirstAndSaysWhatToGet(t *testing.T) {
	for advice, programs := range map[string]map[string]string{
		`Go [\d.]+ or later is needed; get it from`: {"apt-get": "exit 1"},
		"too old; get it from":                      {"apt-get": "exit 1", "go": "echo go1.9.7"},
		"no apt here.*redis-server":                 {"go": "echo go1.100.0"},
	} {
		output, err := dryRun(t, programs)
		require.Error(t, err, advice)
		assert.Regexp(t, "^install: .*"+advice+".*\n$", output)
	}
}

func TestInstallNamesOnlyWhatIsMissing(t *testing.T) {
	output, err := dryRun(t, map[string]string{"go": "echo go1.100.0", "apt-get": "exit 1", "sudo": "exit 1", "java": ""})
	require.NoError(t, err, output)
	assert.Contains(t, output, "redis-server")
	assert.NotContains(t, output, "jre")
}
