package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// number writes three significant digits.
func number(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	if math.Abs(rounded) < 1 {
		rounded = math.Round(rounded*1000) / 1000
	}
	return humanize.Commaf(rounded)
}

func withUnit(v float64, unit string) string {
	if unit == "" || unit == "/s" || unit == "×" {
		return number(v) + unit
	}
	return number(v) + " " + unit
}

// figureRows returns a row for each of the table's figures that was measured.
func (r Results) figureRows(t table) (rows [][]string) {
	for _, figure := range t.figures {
		result, ok := r[figure.id]
		if !ok {
			continue
		}
		spread, goal, verdict := "1 run", "", ""
		if runs := len(result.Samples); runs > 1 {
			spread = fmt.Sprintf("%s to %s in %d runs", number(slices.Min(result.Samples)), number(slices.Max(result.Samples)), runs)
		}
		if figure.target != none {
			goal, verdict = figure.target.sign+" "+withUnit(figure.target.bound, figure.unit), "met"
			if !figure.target.metBy(result) {
				verdict = "MISSED"
			}
		}
		rows = append(rows, []string{figure.title, withUnit(result.Median(), figure.unit), spread, goal, verdict})
	}
	return rows
}

func (r Results) cpuRows() (rows [][]string) {
	for _, role := range roles {
		row, measured := []string{role, "", ""}, false
		for n, id := range []ID{StraightCPU(role), NginxCPU(role)} {
			if result, ok := r[id]; ok {
				row[n+1], measured = fmt.Sprintf("%.1f µs", result.Median()), true
			}
		}
		if measured {
			rows = append(rows, row)
		}
	}
	return rows
}

// Print shows the figures on a terminal.
func (r Results) Print(w io.Writer) {
	var text strings.Builder
	line := func(cells ...string) {
		text.WriteString(strings.TrimRight(fmt.Sprintf("%-55s %11s  %-29s %-12s %s", cells[0], cells[1], cells[2], cells[3], cells[4]), " ") + "\n")
	}
	for _, table := range tables {
		for _, row := range r.figureRows(table) {
			line(row...)
		}
	}
	for _, row := range r.cpuRows() {
		if row[2] != "" {
			row[2] += " through nginx"
		}
		line("CPU per win: "+row[0], row[1], row[2], "", "")
	}
	_, _ = io.WriteString(w, text.String())
}

const notMeasured = "Not measured yet."

func markdown(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return notMeasured
	}
	lines := []string{"| " + strings.Join(header, " | ") + " |", "|" + strings.Repeat("---|", len(header))}
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

func (r Results) machines() string {
	machines := map[string]bool{}
	for _, result := range r {
		machines[result.Machine] = true
	}
	if len(machines) == 0 {
		return notMeasured
	}
	return "Measured on " + strings.Join(slices.Sorted(maps.Keys(machines)), ". Some figures are from ") + "."
}

// fillPage replaces what stands between <!-- bench:NAME --> and <!-- /bench -->.
func (r Results) fillPage(page string) (string, error) {
	blocks := map[string]string{
		"machine": r.machines(),
		"cpu":     markdown([]string{"Process", "Straight at one node", "Through nginx"}, r.cpuRows()),
	}
	for _, table := range tables {
		blocks[table.name] = markdown([]string{"Measure", "Median", "Spread", "Target", "Verdict"}, r.figureRows(table))
	}
	for name, block := range blocks {
		opening, closing := "<!-- bench:"+name+" -->", "<!-- /bench -->"
		before, rest, _ := strings.Cut(page, opening)
		old, after, closed := strings.Cut(rest, closing)
		if !closed || strings.Contains(old, "<!-- bench:") {
			return "", fmt.Errorf("no %s with its %s", opening, closing)
		}
		page = before + opening + "\n\n" + block + "\n\n" + closing + after
	}
	return page, nil
}
