package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

var codeBlock = regexp.MustCompile("(?s)```\\w+\n(.*?)```")

// snippet returns the first code block of a page of the manual that holds the text.
func snippet(t *testing.T, page, text string) string {
	t.Helper()
	for _, match := range codeBlock.FindAllStringSubmatch(readFile(t, "../../docs", page), -1) {
		if strings.Contains(match[1], text) {
			return match[1]
		}
	}
	require.FailNow(t, "no such code block", "docs/%s has none with %q", page, text)
	return ""
}

// edit replaces text, as the manual tells its reader to, and requires that it is there.
func edit(t *testing.T, text, old, replacement string) string {
	t.Helper()
	require.Contains(t, text, old)
	return strings.ReplaceAll(text, old, replacement)
}

// shell runs a script from dir, which is also its home, with flashsale on the PATH.
func shell(t *testing.T, dir, script string, env ...string) {
	t.Helper()
	bin := t.TempDir()
	require.NoError(t, os.Symlink(harness.Binary(t), filepath.Join(bin, "flashsale")))
	if prefix := stacktest.Prefix(); prefix != "" { // The clients must be those of the servers.
		bin += ":" + filepath.Join(prefix, "bin")
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(stack.CleanEnv(), "HOME="+dir, "PATH="+bin+":"+os.Getenv("PATH")+":/usr/sbin")
	cmd.Env = append(cmd.Env, env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
}
