package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/load"
	"flashsale/internal/tools/stack"
)

const mebibyte = 1 << 20

// roleOf maps node-1, node-2 and so on to one name.
func roleOf(process string) string {
	if strings.HasPrefix(process, "node-") {
		return "node"
	}
	return process
}

// cpuTimes are seconds of processor time, by role.
type cpuTimes map[string]float64

// per returns the microseconds for each of some operations.
func (t cpuTimes) per(operations int) map[string]float64 {
	each := map[string]float64{}
	for role, seconds := range t {
		each[role] = seconds * 1e6 / float64(operations)
	}
	return each
}

// meter returns the processor time that the cluster used during work, which
// lasts about that long and returns its own.
func (c *cluster) meter(ctx context.Context, duration time.Duration, work func() (time.Duration, error)) (cpuTimes, error) {
	before, err := c.cpuSeconds()
	if err != nil {
		return nil, err
	}
	var profilers errgroup.Group
	if c.profilePrefix != "" {
		note("profiling into %s-*.pprof", c.profilePrefix)
		for _, process := range slices.Concat(c.processes(sale.RoleNode)[:1], c.processes(sale.RoleOrderService)[:1], c.guests) {
			profilers.Go(func() error { return saveProfile(ctx, process, duration, c.profilePrefix+"-"+process.Name+".pprof") })
		}
	}
	own, workErr := work()
	used, err := c.cpuSeconds()
	if err := errors.Join(workErr, err, profilers.Wait()); err != nil {
		return nil, err
	}
	for role := range used {
		used[role] -= before[role]
	}
	used[report.Load] = own.Seconds()
	return used, nil
}

// cpuSeconds returns the processor time used so far, by role. It includes
// child processes, which in nginx do all the work.
func (c *cluster) cpuSeconds() (cpuTimes, error) {
	roles := map[int]string{}
	for _, process := range slices.Concat(c.info.Processes, c.guests) {
		roles[process.PID] = roleOf(process.Name)
	}
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	used := cpuTimes{}
	for _, process := range all {
		stat, err := process.Stat()
		if err != nil {
			continue // It has ended since it was listed.
		}
		if role, ok := roles[stat.PID]; ok {
			used[role] += stat.CPUTime()
		} else if role, ok := roles[stat.PPID]; ok {
			used[role] += stat.CPUTime()
		}
	}
	return used, nil
}

// residentMiB returns the memory of the largest process in that role.
func (c *cluster) residentMiB(role string) (float64, error) {
	largest := 0
	for _, process := range c.processes(role) {
		proc, err := procfs.NewProc(process.PID)
		if err != nil {
			return 0, fmt.Errorf("find %s: %w", process.Name, err)
		}
		stat, err := proc.Stat()
		if err != nil {
			return 0, fmt.Errorf("read the memory of %s: %w", process.Name, err)
		}
		largest = max(largest, stat.ResidentMemory())
	}
	return float64(largest) / mebibyte, nil
}

// peakMiB returns the most that residentMiB was while work ran.
func (c *cluster) peakMiB(ctx context.Context, role string, work func() error) (peak float64, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	group.Go(func() error {
		defer stop()
		return work()
	})
	group.Go(func() error {
		for working := true; working; {
			working = load.WaitUntil(ctx, time.Now().Add(50*time.Millisecond))
			now, err := c.residentMiB(role)
			if err != nil {
				return err
			}
			peak = max(peak, now)
		}
		return nil
	})
	err = group.Wait()
	return peak, err
}

// saveProfile records a service's CPU profile from now on.
func saveProfile(ctx context.Context, service stack.Process, duration time.Duration, path string) error {
	addr, role := service.Pprof, service.Name
	if addr == "" {
		return fmt.Errorf("%s serves no profiles; start the cluster with 'flashsale up --profile'", role)
	}
	url := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%.0f", addr, duration.Seconds())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	profile, err := io.ReadAll(io.LimitReader(response.Body, 64*mebibyte))
	if err != nil {
		return fmt.Errorf("read the profile of %s: %w", role, err)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("profile %s: %s", role, profile)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, profile, 0o600)
}
