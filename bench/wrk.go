package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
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

//go:embed requests.lua
var requestsScript []byte

// wrk sends the same requests to the product and to what it is compared with.
type wrk struct {
	// dir holds the scripts.
	dir          string
	threads      int
	sign         func(shopperID string) string
	tokens       *os.File
	count, width int
	// shoppers are those of the last renewal.
	shoppers load.Shoppers
	// spent counts the leading tokens that a server may have seen and cached.
	spent int
}

// form is how a request that ends in a shopper's token begins.
type form struct {
	method string
	// lead is the text of the headers, up to the token.
	lead string
}

const bearer = "Authorization: Bearer "

var posting = form{http.MethodPost, bearer}

// newCrowd returns a wrk with more shoppers than a run can use, which lasts as long as the cluster.
func (s *suite) newCrowd(sign func(string) string) (*wrk, error) {
	return s.newCrowdOf(min(s.Seconds*runtime.NumCPU()*tokensPerCoreSecond, maxTokens), sign)
}

func (s *suite) newCrowdOf(count int, sign func(string) string) (*wrk, error) {
	w, err := newWrk(s.scratch, s.Threads, count, sign)
	if err != nil {
		return nil, err
	}
	s.onClose(w.close)
	return w, w.renew()
}

func newWrk(dir string, threads, count int, sign func(string) string) (*wrk, error) {
	if _, err := exec.LookPath("wrk"); err != nil {
		return nil, errors.New("wrk is not installed; 'make bench' installs it")
	}
	for name, script := range map[string][]byte{"claim.lua": claimScript, "requests.lua": requestsScript} {
		if err := os.WriteFile(filepath.Join(dir, name), script, 0o600); err != nil {
			return nil, fmt.Errorf("write wrk's script: %w", err)
		}
	}
	tokens, err := memoryFile("tokens")
	if err != nil {
		return nil, err
	}
	return &wrk{dir: dir, threads: threads, sign: sign, tokens: tokens, count: count, spent: count}, nil
}

// memoryFile holds wrk's input. On disk, it would compete with the servers' syncs.
func memoryFile(name string) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make a file for %s: %w", name, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (w *wrk) close() { _ = w.tokens.Close() }

// renew replaces the spent tokens with those of new shoppers.
func (w *wrk) renew() error {
	var tokens []byte
	w.shoppers = load.NewShoppers(w.spent, w.sign)
	tokens, w.width = w.shoppers.Packed()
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

// repeat sends the tokens as they are, over again if need be, and leaves them unspent.
func (w *wrk) repeat(ctx context.Context, f form, url string, duration time.Duration) (burst, error) {
	b, _, err := w.execute(ctx, "claim.lua", w.tokens, w.width, w.count, url, duration, f.method, f.lead)
	return b, err
}

// ceiling returns the rate of an empty handler, which never reads the tokens.
func (w *wrk) ceiling(ctx context.Context, url string, duration time.Duration) (float64, error) {
	b, err := w.repeat(ctx, posting, url, duration)
	if err == nil && b.refusals > 0 {
		err = fmt.Errorf("the empty handler refused %d of %d requests", b.refusals, b.answers)
	}
	return b.perSecond(b.answers), err
}

// sendOnce sends each of the requests at most once. They must be equally long.
func (w *wrk) sendOnce(ctx context.Context, url string, requests []load.Request, duration time.Duration) (burst, error) {
	var all []byte
	var width int
	for n, r := range requests {
		all = appendRequest(all, r)
		if width = cmp.Or(width, len(all)); len(all) != (n+1)*width {
			return burst{}, errors.New("the requests differ in length")
		}
	}
	file, err := memoryFile("requests")
	if err != nil {
		return burst{}, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Write(all); err != nil {
		return burst{}, fmt.Errorf("write requests: %w", err)
	}
	runtime.GC() // Now, and not during the run.
	b, _, err := w.execute(ctx, "requests.lua", file, width, len(requests), url, duration)
	return b, err
}

// execute runs a script on an input of count records of one width.
func (w *wrk) execute(ctx context.Context, script string, input *os.File, width, count int, url string, duration time.Duration, more ...string) (b burst, used int, err error) {
	threads := strconv.Itoa(w.threads)
	command := exec.CommandContext(ctx, "wrk", "--threads", threads, "--connections", strconv.Itoa(connections),
		"--duration", fmt.Sprintf("%.0fs", duration.Seconds()), "--script", filepath.Join(w.dir, script), url,
		"--", strconv.Itoa(width), strconv.Itoa(count), threads)
	command.Args = append(command.Args, more...)
	command.ExtraFiles = []*os.File{input}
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

// spend sends requests of shoppers whom no server has seen. Call renew first.
func (w *wrk) spend(ctx context.Context, f form, url string, duration time.Duration) (burst, error) {
	b, used, err := w.execute(ctx, "claim.lua", w.tokens, w.width, w.count, url, duration, f.method, f.lead)
	if w.spent = min(used, w.count); err != nil {
		w.spent = w.count
	} else if used > w.count {
		err = fmt.Errorf("the run needed %d shoppers and had %d", used, w.count)
	}
	return b, err
}
