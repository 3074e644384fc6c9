package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"flashsale/internal/tools/load"
)

const (
	connections = 256
	// tokensPerCoreSecond is more than a core's share of any run can use.
	tokensPerCoreSecond = 100_000
	maxTokens           = 10_000_000
)

//go:embed claim.lua
var claimScript []byte

// wrk sends the same requests to the product and to what it is compared with.
type wrk struct {
	script  string
	threads int
	sign    func(shopperID string) string
	// tokens is a file in memory: on disk, it would compete with the servers' syncs.
	tokens       *os.File
	count, width int
	// spent counts the leading tokens that a server may have seen and cached.
	spent int
}

func newWrk(dir string, threads int, longest time.Duration, sign func(string) string) (*wrk, error) {
	if _, err := exec.LookPath("wrk"); err != nil {
		return nil, errors.New("wrk is not installed; 'make bench' installs it")
	}
	script := filepath.Join(dir, "claim.lua")
	if err := os.WriteFile(script, claimScript, 0o600); err != nil {
		return nil, fmt.Errorf("write wrk's script: %w", err)
	}
	fd, err := unix.MemfdCreate("tokens", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make a file for tokens: %w", err)
	}
	count := min(int(longest.Seconds())*runtime.NumCPU()*tokensPerCoreSecond, maxTokens)
	return &wrk{script: script, threads: threads, sign: sign, tokens: os.NewFile(uintptr(fd), "tokens"), count: count, spent: count}, nil
}

func (w *wrk) close() { _ = w.tokens.Close() }

// renew replaces the spent tokens with those of new shoppers.
func (w *wrk) renew() error {
	var tokens []byte
	tokens, w.width = load.NewShoppers(w.spent, w.sign).Packed()
	if _, err := w.tokens.WriteAt(tokens, 0); err != nil {
		return fmt.Errorf("write tokens: %w", err)
	}
	w.spent = 0
	runtime.GC() // Now, and not during the run.
	return nil
}

// burst is the result of one run.
type burst struct {
	answers, refusals int
	elapsed, cpu      time.Duration
	ended             time.Time
}

func (b burst) accepted() int { return b.answers - b.refusals }

func (b burst) perSecond(count int) float64 { return float64(count) / b.elapsed.Seconds() }

// run sends claims with the tokens as they are, and leaves them unspent. It is
// for servers that never read them.
func (w *wrk) run(ctx context.Context, url string, duration time.Duration) (b burst, used int, err error) {
	threads := strconv.Itoa(w.threads)
	command := exec.CommandContext(ctx, "wrk", "--threads", threads, "--connections", strconv.Itoa(connections),
		"--duration", fmt.Sprintf("%.0fs", duration.Seconds()), "--script", w.script, url,
		"--", strconv.Itoa(w.width), strconv.Itoa(w.count), threads)
	command.ExtraFiles = []*os.File{w.tokens}
	output, err := command.CombinedOutput()
	if err != nil {
		return b, 0, fmt.Errorf("wrk: %w: %s", err, output)
	}
	b.ended, b.cpu = time.Now(), command.ProcessState.UserTime()+command.ProcessState.SystemTime()

	var socketErrors, microseconds int
	_, result, _ := strings.Cut(string(output), "\nresult ")
	if _, err := fmt.Sscan(result, &b.answers, &b.refusals, &socketErrors, &microseconds, &used); err != nil {
		return b, 0, fmt.Errorf("wrk gave no result: %s", output)
	}
	if socketErrors > 0 || b.answers == 0 {
		return b, used, fmt.Errorf("wrk had %d answers and %d socket errors", b.answers, socketErrors)
	}
	b.elapsed = time.Duration(microseconds) * time.Microsecond
	return b, used, nil
}

// spend sends claims of shoppers whom no server has seen. Call renew first.
func (w *wrk) spend(ctx context.Context, url string, duration time.Duration) (burst, error) {
	b, used, err := w.run(ctx, url, duration)
	if w.spent = min(used, w.count); err != nil {
		w.spent = w.count
	} else if used > w.count {
		err = fmt.Errorf("the run needed %d shoppers and had %d", used, w.count)
	}
	return b, err
}
