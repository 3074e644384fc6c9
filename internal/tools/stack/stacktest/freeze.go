package stacktest

import (
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/tools/stack/supervisor"
)

// Freeze stops a process with SIGSTOP, until Thaw or the end of the test. Once it
// returns, the process answers nothing more.
func (p Processes) Freeze(t testing.TB, name string) {
	t.Helper()
	group := p.pid(t, name)
	require.NoError(t, syscall.Kill(-group, syscall.SIGSTOP))
	t.Cleanup(func() { p.Thaw(t, name) })
	// Linux hands the signal to one thread. Until that gets a core, the others work on.
	require.Eventually(t, func() bool { return !anyThreadAwake(group) }, Patience, time.Millisecond, "%s did not stop", name)
}

// Thaw lets a frozen process go on.
func (p Processes) Thaw(t testing.TB, name string) {
	t.Helper()
	if pid, running := p.Folder.Running(name); running {
		assert.NoError(t, syscall.Kill(-pid, syscall.SIGCONT))
	}
}

// anyThreadAwake reports whether a thread of a process group runs, or sleeps until there is work.
// It sees none on a system without /proc.
func anyThreadAwake(group int) bool {
	for _, pid := range supervisor.GroupMembers(group) {
		threads, _ := procfs.AllThreads(pid)
		for _, thread := range threads {
			if stat, err := thread.Stat(); err == nil && (stat.State == "R" || stat.State == "S") {
				return true
			}
		}
	}
	return false
}
