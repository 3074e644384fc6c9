//go:build !linux

package supervisor

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// ChildAttributes put a child in a process group of its own.
func ChildAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func startWithCoarseTimers(cmd *exec.Cmd) error { return cmd.Start() }

func output(program string, args ...string) string {
	out, _ := exec.Command(program, args...).Output()
	return strings.TrimSpace(string(out))
}

// birthOf returns what tells a process from all others that ever have its pid.
func birthOf(pid int) (birth string, alive bool) {
	birth = output("ps", "-o", "lstart=", "-p", strconv.Itoa(pid))
	return birth, birth != ""
}

// GroupMembers returns the pids of a process group.
func GroupMembers(group int) []int {
	var members []int
	for field := range strings.FieldsSeq(output("pgrep", "-g", strconv.Itoa(group))) {
		if pid, err := strconv.Atoi(field); err == nil {
			members = append(members, pid)
		}
	}
	return members
}

func workingDir(pid int) string {
	_, dir, _ := strings.Cut(output("lsof", "-a", "-d", "cwd", "-Fn", "-p", strconv.Itoa(pid)), "\nn")
	return dir
}
