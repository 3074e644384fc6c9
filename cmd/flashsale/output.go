package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
)

// outputFlags belong to every command that prints data.
type outputFlags struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// show prints the value: as JSON if asked to, or else as describe words it.
func show[T any](flags outputFlags, value T, describe func(T) string) error {
	if !flags.JSON {
		_, err := os.Stdout.WriteString(describe(value))
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printWarnings(warnings []sale.Warning) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", terminal.Clean(warning.String()))
	}
}

// newProgressBar shows only on a terminal.
func newProgressBar(description string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))), progressbar.OptionSetDescription(description),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond))
}

// noValue fills a table cell that has nothing to show.
const noValue = "-"

func formatCount(n int64) string { return strconv.FormatInt(n, 10) }

// formatTime uses the reader's time zone, and says which that is.
func formatTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

func markRehearsal(text string, rehearsal bool) string {
	if rehearsal {
		return text + " (rehearsal)"
	}
	return text
}
