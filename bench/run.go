package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/tools/release"
)

var (
	comparedMeasures = []string{"wins", "nginx", "sold-out", "cors", "activity", "live-claims", "captchas", "latency", "payment"}
	rateMeasures     = []string{"tokens", "rules", "sql", "answers", "marks", "orders", "codes", "entries", "import", "listed"}
	ledgerMeasures   = []string{"drop", "tenfold", "reads", "export", "books", "rebuild", "void", "webhook", "expiry", "upgrade"}
	measureNames     = slices.Concat(comparedMeasures, []string{"sale"}, rateMeasures, []string{"readers", "draws"}, ledgerMeasures)
)

const stepLimit = 10 * time.Minute

type runCommand struct {
	Measures     []string `arg:"" optional:"" help:"What to measure, by default all of: ${measures}."`
	Against      string   `default:"${release}" placeholder:"COMMIT" help:"The commit to build and compare with, or none. Only the default, the last release, is recorded."`
	Rounds       int      `default:"5" help:"Runs behind each median."`
	LedgerRounds int      `default:"5" help:"Runs of the measures from readers on, each on a new cluster."`
	Seconds      int      `default:"3" help:"Length of one run of load."`
	Threads      int      `default:"2" help:"Threads of wrk."`
	Scale        float64  `default:"1" help:"Factor on the numbers of shoppers, coupons, orders, rows and activities. Only 1 is recorded."`
	Dir          string   `placeholder:"DIR" help:"Use the cluster that 'flashsale up' runs in this folder, and leave the test sales in it."`
	Binary       string   `default:"bin/flashsale" help:"The program to start clusters with."`
	Profiles     string   `placeholder:"DIR" help:"Save CPU profiles of a node and order-service here, from one more run of each compared rate, of sale and of orders."`
	Record       bool     `default:"true" negatable:"" help:"Merge the figures into ${results} and redraw docs/."`
}

func (c *runCommand) Validate() error {
	for _, name := range c.Measures {
		if !slices.Contains(measureNames, name) {
			return fmt.Errorf("no measure is called %q; there are %s", name, strings.Join(measureNames, ", "))
		}
	}
	if min(c.Rounds, c.LedgerRounds, c.Seconds, c.Threads) < 1 || c.Seconds > 30 || c.Threads > connections || c.Scale <= 0 || c.Scale > 10 {
		return fmt.Errorf("rounds must be at least 1, seconds 1 to 30, threads 1 to %d, and the scale above 0 and at most 10", connections)
	}
	return nil
}

// suite is one run of the benchmarks.
type suite struct {
	*runCommand
	*cluster
	// base is what the checkout is compared with, if anything.
	base release.Build
	// machine describes where the figures are taken.
	machine  string
	results  report.Results
	printed  map[report.ID]int
	failures []error
}

func (c *runCommand) Run(ctx context.Context) error {
	s := &suite{runCommand: c, results: report.Results{}, printed: map[report.ID]int{}}
	if c.Against != "none" && (s.wants(comparedMeasures...) || s.wants("sale")) {
		note("getting the build of %s ready", c.Against)
		var err error
		if s.base, err = release.Of(ctx, c.Against); err != nil {
			return err
		}
		fmt.Printf("The base is %.7s.\n", s.base.Commit)
	}
	s.stage(ctx, comparedMeasures, s.compareBuilds)
	if s.wants("sale") {
		s.wholeSales(ctx)
	}
	s.stage(ctx, rateMeasures, s.measureRates)
	for range c.LedgerRounds {
		s.stage(ctx, []string{"readers"}, func(ctx context.Context) { s.measure(ctx, "readers", s.readers) })
		s.stage(ctx, []string{"draws"}, func(ctx context.Context) { s.measure(ctx, "draws", s.draws) })
		s.stage(ctx, ledgerMeasures, s.measureLedger)
	}

	fmt.Println()
	s.results.Print(os.Stdout)
	if c.Scale != 1 {
		fmt.Printf("The sizes were %g times those named above.\n", c.Scale)
	}
	if missed := s.results.Missed(); len(missed) > 0 {
		s.failures = append(s.failures, fmt.Errorf("targets missed: %s", strings.Join(missed, ", ")))
	}
	return errors.Join(append(s.failures, ctx.Err())...)
}

// wants reports whether any of the measures was asked for.
func (s *suite) wants(names ...string) bool {
	return len(s.Measures) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Measures, name) })
}

func (s *suite) scaled(count int) int { return max(int(float64(count)*s.Scale), 4) }

func (s *suite) runTime() time.Duration { return time.Duration(s.Seconds) * time.Second }

// stage runs measures that share a cluster.
func (s *suite) stage(ctx context.Context, names []string, measure func(context.Context)) {
	if !s.wants(names...) || ctx.Err() != nil {
		return
	}
	note("getting a cluster ready")
	var err error
	if s.cluster, err = s.openCluster(ctx, s.Binary, s.Dir); err != nil {
		s.fail("cluster", err)
		return
	}
	failedBefore := len(s.failures)
	measure(ctx)
	s.close(len(s.failures) > failedBefore)
}

// try runs one step. Its failure is reported, and the suite goes on.
func (s *suite) try(ctx context.Context, name string, step func(context.Context) error) bool {
	if ctx.Err() != nil {
		return false
	}
	limited, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	err := step(limited)
	if err != nil && ctx.Err() == nil {
		s.fail(name, err)
	}
	return err == nil
}

// measure runs a step if it was asked for, and shows what it found.
func (s *suite) measure(ctx context.Context, name string, step func(context.Context) error) {
	if s.wants(name) {
		s.try(ctx, name, step)
		s.flush()
	}
}

func (s *suite) fail(name string, err error) {
	note("%s FAILED: %v", name, err)
	s.failures = append(s.failures, fmt.Errorf("%s: %w", name, err))
}

var began = time.Now()

// note tells of progress.
func note(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "[%3.0f s] %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}

func noteFigures(figures map[report.ID]float64) {
	var each []string
	for _, id := range slices.Sorted(maps.Keys(figures)) {
		each = append(each, fmt.Sprintf("%s %.6g", id, figures[id]))
	}
	note("%s", strings.Join(each, ", "))
}

func (s *suite) add(id report.ID, sample float64) { s.results.Add(id, sample, s.machine) }

// flush prints and records the figures that have new samples.
func (s *suite) flush() {
	fresh := report.Results{}
	for id, result := range s.results {
		if len(result.Samples) > s.printed[id] {
			fresh[id], s.printed[id] = result, len(result.Samples)
		}
	}
	if len(fresh) == 0 {
		return
	}
	fresh.Print(os.Stderr)
	if s.Record && s.Scale == 1 && s.Against == release.Last {
		if _, err := report.Record(".", fresh); err != nil {
			s.fail("record", err)
		}
	}
}
