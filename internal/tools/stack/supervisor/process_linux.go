package supervisor

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ChildAttributes put a child in a process group of its own and, where the
// system can, ask it to stop when this process dies.
func ChildAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// startWithCoarseTimers relies on a child inheriting the timer slack of the thread that starts it.
func startWithCoarseTimers(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0) // Without it the child is only slower.
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) }()
	return cmd.Start()
}

// Positions in /proc/PID/stat, counted from the field after the name.
const (
	statState     = 0
	statGroup     = 2
	statThreads   = 17
	statStartTime = 19
)

// stat returns nil for a process that is gone. A zombie is gone once its last
// thread is, for only then are its sockets and locks released.
func stat(pid int) []string {
	raw, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return nil
	}
	line := string(raw)
	fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
	if len(fields) <= statStartTime || fields[statState] == "Z" && fields[statThreads] == "1" {
		return nil
	}
	return fields
}

// birthOf returns what tells a process from all others that ever have its pid.
func birthOf(pid int) (birth string, alive bool) {
	fields := stat(pid)
	if fields == nil {
		return "", false
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(boot)) + "/" + fields[statStartTime], true
}

func groupMembers(group int) []int {
	entries, _ := os.ReadDir("/proc")
	var members []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if fields := stat(pid); fields != nil && fields[statGroup] == strconv.Itoa(group) {
				members = append(members, pid)
			}
		}
	}
	return members
}

func workingDir(pid int) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return dir
}
