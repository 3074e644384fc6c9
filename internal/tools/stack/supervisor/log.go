package supervisor

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	maxLogBytes  = 32 << 20
	logTailBytes = 4 << 10
)

// openLog opens a log for appending. One that has grown large is first moved
// aside, over the one moved before.
func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		if err := os.Rename(path, path+".1"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
}

// LogTail returns the last few lines of a log, or "" if it cannot be read.
func LogTail(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-logTailBytes, io.SeekEnd) // Fails, and stays at the start, in a shorter file.
	tail, _ := io.ReadAll(io.LimitReader(file, logTailBytes))
	return strings.TrimSpace(string(tail))
}

var (
	complaint = regexp.MustCompile(`(?i)error|emerg|fatal|fail|exception`)
	// farewell matches what servers print after the line that names the cause.
	farewell = regexp.MustCompile(`Aborting|still could not bind`)
)

// lastComplaint picks the line of a log that most likely says why its writer died.
func lastComplaint(path string) string {
	lines := strings.Split(LogTail(path), "\n")
	for _, line := range slices.Backward(lines) {
		if complaint.MatchString(line) && !farewell.MatchString(line) {
			return strings.TrimPrefix(strings.TrimSpace(line), "flashsale: error: ")
		}
	}
	return lines[len(lines)-1]
}
