package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience, tick = time.Minute, 5 * time.Millisecond

func open(t *testing.T, dir string) *Supervisor {
	t.Helper()
	s, err := Open(dir, io.Discard)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// script is a child that is ready once it has made the file of its name.
func script(s *Supervisor, name, text string) Spec {
	return Spec{
		Name:    name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) { return exec.Command("sh", "-c", text), nil },
		Ready: func(context.Context) error {
			_, err := os.Stat(s.Folder().Path(name))
			return err
		},
	}
}

func awaitPidOtherThan(t *testing.T, s *Supervisor, name string, old int) (pid int) {
	t.Helper()
	require.Eventually(t, func() (running bool) {
		pid, running = s.Folder().Running(name)
		return running && pid != old
	}, patience, tick)
	return pid
}

func TestADeadChildIsRestartedWithoutItsDescendants(t *testing.T) {
	s := open(t, t.TempDir())
	require.NoError(t, s.Start(t.Context(), script(s, "a", "sleep 600 & touch a; wait")))
	first := awaitPidOtherThan(t, s, "a", 0)
	require.GreaterOrEqual(t, len(GroupMembers(first)), 2)

	require.NoError(t, syscall.Kill(first, syscall.SIGKILL))
	second := awaitPidOtherThan(t, s, "a", first)
	assert.Empty(t, GroupMembers(first))

	s.Close()
	assert.Empty(t, GroupMembers(second))
}

func TestAHeldChildStaysDownUntilReleased(t *testing.T) {
	s := open(t, t.TempDir())
	require.NoError(t, s.Start(t.Context(), script(s, "held", "touch held; exec sleep 600"), script(s, "free", "touch free; exec sleep 600")))
	require.NoError(t, os.WriteFile(s.Folder().Hold("held"), nil, 0o600))
	held := awaitPidOtherThan(t, s, "held", 0)
	require.NoError(t, syscall.Kill(held, syscall.SIGKILL))

	// Three restarts of the other child are ample time for one of this.
	free := awaitPidOtherThan(t, s, "free", 0)
	for range 3 {
		require.NoError(t, syscall.Kill(free, syscall.SIGKILL))
		free = awaitPidOtherThan(t, s, "free", free)
	}
	_, running := s.Folder().Running("held")
	require.False(t, running)

	require.NoError(t, os.Remove(s.Folder().Hold("held")))
	awaitPidOtherThan(t, s, "held", held)
}

func TestTiersStopInReverseEvenWhenFrozen(t *testing.T) {
	s := open(t, t.TempDir())
	for _, name := range []string{"server", "service"} {
		text := fmt.Sprintf("trap 'echo %[1]s >>stopped; exit' TERM; sleep 600 & touch %[1]s; wait", name)
		require.NoError(t, s.Start(t.Context(), script(s, name, text)))
		require.NoError(t, syscall.Kill(awaitPidOtherThan(t, s, name, 0), syscall.SIGSTOP))
	}
	s.Close()
	order, err := os.ReadFile(s.Folder().Path("stopped"))
	require.NoError(t, err)
	assert.Equal(t, "service\nserver\n", string(order))
}

func TestAFailedStartQuotesTheCauseInOneLine(t *testing.T) {
	s := open(t, t.TempDir())
	err := s.Start(t.Context(), script(s, "a", "echo starting; echo 'error: no such table'; echo bye; exit 3"))
	require.ErrorContains(t, err, "a did not start (exit status 3): error: no such table")
	assert.NotContains(t, err.Error(), "\n")
}

func TestAFolderHasOneSupervisor(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	_, err := Open(dir, io.Discard)
	require.ErrorIs(t, err, ErrBusy)
	first.Close()
	open(t, dir)
}

// startStray starts a process group as an earlier supervisor would have.
func startStray(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sh", "-c", "sleep 600 & wait")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if len(GroupMembers(cmd.Process.Pid)) > 0 {
			endGroup(cmd.Process.Pid)
		}
		_ = cmd.Wait()
	})
	require.Eventually(t, func() bool { return len(GroupMembers(cmd.Process.Pid)) == 2 }, patience, tick)
	return cmd
}

func TestOnlyItsOwnLeftoversAreEnded(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	folder := Folder(dir)
	require.NoError(t, os.Mkdir(folder.Path(recordsDir), 0o700))
	groups := map[string]int{}
	for name, workDir := range map[string]string{"own": dir, "own-orphan": dir, "reused": dir, "reused-orphan": t.TempDir()} {
		cmd := startStray(t, workDir)
		groups[name] = cmd.Process.Pid
		require.NoError(t, writeRecord(folder, name, cmd.Process.Pid))
		if strings.HasPrefix(name, "reused") {
			require.NoError(t, os.WriteFile(folder.Path(recordsDir, name), fmt.Appendf(nil, "%d another birth", cmd.Process.Pid), 0o600))
		}
		if strings.HasSuffix(name, "orphan") {
			require.NoError(t, cmd.Process.Kill())
			_, killed := errors.AsType[*exec.ExitError](cmd.Wait())
			require.True(t, killed)
		}
	}
	require.NoError(t, os.WriteFile(folder.Path(recordsDir, "torn"), nil, 0o600))

	open(t, dir)
	assert.Empty(t, GroupMembers(groups["own"]))
	assert.Empty(t, GroupMembers(groups["own-orphan"]))
	assert.Len(t, GroupMembers(groups["reused"]), 2)
	assert.Len(t, GroupMembers(groups["reused-orphan"]), 1)
}
