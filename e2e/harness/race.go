package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	raceWarning        = "WARNING: DATA RACE"
	maxRaceReportBytes = 8 << 10
)

// findRaces returns the first race report of each log under a run's folder.
func findRaces(dir string) error {
	logs, _ := filepath.Glob(filepath.Join(dir, "*", "logs", "*"))
	var errs []error
	for _, log := range logs {
		content, err := os.ReadFile(log)
		if at := bytes.Index(content, []byte(raceWarning)); at >= 0 {
			err = fmt.Errorf("%s has a race report:\n%s", log, content[at:min(len(content), at+maxRaceReportBytes)])
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
