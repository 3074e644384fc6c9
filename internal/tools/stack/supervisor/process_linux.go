package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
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

// liveStat reports false for a process that is gone. A zombie is gone once its last
// thread is, for only then are its sockets and locks released.
func liveStat(process procfs.Proc) (procfs.ProcStat, bool) {
	stat, err := process.Stat()
	return stat, err == nil && (stat.State != "Z" || stat.NumThreads > 1)
}

// birthOf returns what tells a process from all others that ever have its pid.
func birthOf(pid int) (birth string, alive bool) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return "", false
	}
	stat, alive := liveStat(process)
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fmt.Sprintf("%s/%d", bytes.TrimSpace(boot), stat.Starttime), alive
}

// GroupMembers returns the pids of a process group.
func GroupMembers(group int) (members []int) {
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		if stat, alive := liveStat(process); alive && stat.PGRP == group {
			members = append(members, process.PID)
		}
	}
	return members
}

func workingDir(pid int) string {
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return dir
}
