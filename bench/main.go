// Command bench measures flashsale against its targets, on a cluster of its own.
// docs/performance.md describes the method. It needs Linux and wrk.
package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"flashsale/bench/report"
	"flashsale/internal/tools/release"
)

type reportCommand struct{}

func (reportCommand) Run() error {
	results, err := report.Record(".", nil)
	if err == nil {
		results.Print(os.Stdout)
	}
	return err
}

func main() {
	var commands struct {
		Run      runCommand      `cmd:"" default:"withargs" help:"Measure, from the repository's root."`
		Report   reportCommand   `cmd:"" help:"Redraw the tables and the chart in docs/ from the recorded results."`
		Ceiling  ceilingCommand  `cmd:"" hidden:""`
		Baseline baselineCommand `cmd:"" hidden:""`
	}
	command := kong.Parse(&commands, kong.Name("bench"), kong.Vars{"measures": strings.Join(measureNames, ", "), "results": report.ResultsFile, "release": release.Last})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	command.BindTo(ctx, (*context.Context)(nil))
	err := command.Run()
	stop()
	command.FatalIfErrorf(err)
}
