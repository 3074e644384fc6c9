// Package release builds flashsale as it was at a commit, for the upgrade tests
// and the benchmarks.
package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Last is the commit of the last release.
const Last = "767a8054f239131e6a175543aa3eaca7719dabac"

// Build is the program of one commit.
type Build struct {
	// Commit is the full hash.
	Commit string
	Binary string
}

// Of builds a revision of the repository that holds the working directory. The
// program is kept in the user's cache, so each commit is built once.
func Of(ctx context.Context, revision string) (Build, error) {
	commit, err := output(ctx, "", "git", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return Build{}, fmt.Errorf("find the commit %s, which a shallow clone gets with `git fetch --unshallow`: %w", revision, err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Build{}, err
	}
	build := Build{Commit: commit, Binary: filepath.Join(cache, "flashsale", "builds", commit, "flashsale")}
	if _, err := os.Stat(build.Binary); err == nil {
		return build, nil
	}
	if err := build.compile(ctx); err != nil {
		return Build{}, fmt.Errorf("build %s: %w", revision, err)
	}
	return build, nil
}

func (b Build) compile(ctx context.Context) error {
	root, err := output(ctx, "", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	dir := filepath.Dir(b.Binary)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	source, err := os.MkdirTemp(dir, "source-") // Beside the binary, so that it can be moved in whole.
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(source) }()
	for _, command := range [][]string{
		{"git", "-C", root, "archive", "--output", filepath.Join(source, "source.tar"), b.Commit},
		{"tar", "-xf", "source.tar"},
		// A test run's GOFLAGS must not leave the benchmarks a slow program.
		{"go", "build", "-race=false", "-cover=false", "-buildvcs=false", "-o", "built", "./cmd/flashsale"},
	} {
		if _, err := output(ctx, source, command...); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Join(source, "built"), b.Binary)
}

func output(ctx context.Context, dir string, command ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command[0], err, strings.TrimSpace(complaints.String()))
	}
	return strings.TrimSpace(string(text)), nil
}
