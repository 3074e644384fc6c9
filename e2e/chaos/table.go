package chaos

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// table sums up results by fault, as Markdown that also lines up in a terminal.
func table(results []result) string {
	header := []string{"fault", "runs", "wins", "payments"}
	for _, b := range breaches {
		header = append(header, string(b))
	}
	rows := [][]string{append(header, "resumed (s)")}
	var names []string
	for _, r := range results {
		if !slices.Contains(names, r.name) {
			names = append(names, r.name)
			rows = append(rows, sumUp(r.name, results))
		}
	}

	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for n, cell := range row {
			widths[n] = max(widths[n], len(cell))
		}
	}
	rule := []string{strings.Repeat("-", widths[0])}
	for _, width := range widths[1:] {
		rule = append(rule, strings.Repeat("-", width-1)+":")
	}
	var text strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		fmt.Fprintf(&text, "| %-*s |", widths[0], row[0])
		for n, cell := range row[1:] {
			fmt.Fprintf(&text, " %*s |", widths[n+1], cell)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func sumUp(name string, results []result) []string {
	var runs, wins, payments int
	var found findings
	var slowest time.Duration
	for _, r := range results {
		if r.name == name {
			runs, wins, payments = runs+1, wins+r.wins, payments+r.payments
			found, slowest = append(found, r.found...), max(slowest, r.resumed)
		}
	}
	row := []string{name, fmt.Sprint(runs), fmt.Sprint(wins), fmt.Sprint(payments)}
	for _, b := range breaches {
		row = append(row, fmt.Sprint(found.count(b)))
	}
	return append(row, fmt.Sprintf("%.1f", slowest.Seconds()))
}

// writeSection replaces what stands between <!-- NAME --> and <!-- /NAME --> in a file.
func writeSection(path, name, content string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	opening, closing := "<!-- "+name+" -->\n", "<!-- /"+name+" -->"
	before, rest, _ := strings.Cut(string(page), opening)
	_, after, marked := strings.Cut(rest, closing)
	if !marked {
		return fmt.Errorf("%s has no section marked %s", path, name)
	}
	return os.WriteFile(path, []byte(before+opening+content+closing+after), 0o600)
}
