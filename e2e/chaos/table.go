package chaos

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// namedRows holds the cells of each row, by the first of them.
type namedRows map[string][]string

// rowsOf sums up results by name.
func rowsOf(results []result) namedRows {
	sums := namedRows{}
	for _, r := range results {
		sums[r.name] = sumUp(r.name, results)
	}
	return sums
}

// table is Markdown that also lines up in a terminal.
func table(byName namedRows) string {
	header := []string{"fault", "runs", "wins", "payments"}
	for _, b := range breaches {
		header = append(header, string(b))
	}
	rows := [][]string{append(header, "resumed (s)")}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rows = append(rows, byName[name])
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

// mergeSection updates the table between <!-- NAME --> and <!-- /NAME --> in a
// file. A row with a failed run is taken out, since that run may have broken off.
func mergeSection(path, name string, results []result) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	opening, closing := "<!-- "+name+" -->\n", "<!-- /"+name+" -->"
	before, rest, _ := strings.Cut(string(page), opening)
	old, after, marked := strings.Cut(rest, closing)
	if !marked {
		return fmt.Errorf("%s has no section marked %s", path, name)
	}
	merged := namedRows{}
	const headLines = 2
	lines := slices.Collect(strings.Lines(old))
	for _, line := range lines[min(len(lines), headLines):] {
		row := strings.Split(strings.Trim(line, "|\n"), "|")
		for n := range row {
			row[n] = strings.TrimSpace(row[n])
		}
		merged[row[0]] = row
	}
	maps.Copy(merged, rowsOf(results))
	for _, r := range results {
		if r.failed {
			delete(merged, r.name)
		}
	}
	return os.WriteFile(path, []byte(before+opening+table(merged)+closing+after), 0o600)
}
