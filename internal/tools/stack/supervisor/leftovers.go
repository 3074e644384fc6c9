package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// recordsDir has a file "PID BIRTH" for each running child. Pids are reused,
// so a record names a process only while its birth matches too.
const recordsDir = "pids"

const killTimeout = 10 * time.Second

func writeRecord(folder Folder, name string, pid int) error {
	birth, _ := birthOf(pid)
	return os.WriteFile(folder.Path(recordsDir, name), fmt.Appendf(nil, "%d %s", pid, birth), 0o600)
}

func removeRecord(folder Folder, name string) { _ = os.Remove(folder.Path(recordsDir, name)) }

// Running returns the recorded pid of the named child, or 0, and whether it runs now. The pid
// of one that died is returned until its descendants have been ended too.
func (f Folder) Running(name string) (pid int, ok bool) {
	record, _ := os.ReadFile(f.Path(recordsDir, name))
	number, recorded, _ := strings.Cut(string(record), " ")
	pid, err := strconv.Atoi(number)
	if err != nil || pid <= 1 {
		return 0, false
	}
	birth, alive := birthOf(pid)
	return pid, alive && birth == recorded
}

// endLeftovers kills the children of an earlier supervisor of the folder.
func endLeftovers(folder Folder) error {
	records, err := os.ReadDir(folder.Path(recordsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, record := range records {
		pid, running := folder.Running(record.Name())
		if pid != 0 && (running || orphansWorkIn(pid, folder)) && !endGroup(pid) {
			return fmt.Errorf("%s (pid %d) is left from an earlier run and cannot be ended", record.Name(), pid)
		}
		removeRecord(folder, record.Name())
	}
	return nil
}

// endGroup kills a process group and reports whether it is gone.
func endGroup(group int) bool {
	deadline := time.Now().Add(killTimeout)
	for {
		if errors.Is(syscall.Kill(-group, syscall.SIGKILL), syscall.ESRCH) || len(GroupMembers(group)) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollInterval / 5)
	}
}

// orphansWorkIn reports whether a group has lost its leader, and has a member
// that works in the folder.
func orphansWorkIn(group int, folder Folder) bool {
	if _, alive := birthOf(group); alive {
		return false
	}
	for _, pid := range GroupMembers(group) {
		if dir := workingDir(pid); dir == string(folder) || strings.HasPrefix(dir, folder.Path("data")+"/") {
			return true
		}
	}
	return false
}
