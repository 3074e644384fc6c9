package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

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

// withRange is the median, with the lowest and the highest sample.
func (r Results) withRange(id ID, unit string) string {
	samples := r[id].Samples
	if len(samples) == 0 || slices.Min(samples) == slices.Max(samples) {
		return r.median(id, unit)
	}
	return fmt.Sprintf("%s (%s–%s)", r.median(id, unit), number(slices.Min(samples)), number(slices.Max(samples)))
}

// verdict states a target, and whether the figure meets it.
func (r Results) verdict(id ID, t target, unit string) string {
	if t == none {
		return ""
	}
	goal := t.sign + " " + withUnit(t.bound, unit)
	switch result, measured := r[id]; {
	case !measured:
		return goal
	case t.metBy(result):
		return goal + ", met"
	default:
		return goal + ", MISSED"
	}
}

// figureGrid has a row for each of the table's figures that was measured.
func (r Results) figureGrid(t table) grid {
	g := grid{header: []string{"Measure", "Median (range)", "Target"}}
	for _, figure := range t.figures {
		if _, ok := r[figure.id]; ok {
			g.rows = append(g.rows, []string{figure.title, r.withRange(figure.id, figure.unit), r.verdict(figure.id, figure.target, figure.unit)})
		}
	}
	return g
}

// Print shows the figures on a terminal.
func (r Results) Print(w io.Writer) {
	grids := []grid{r.comparedGrid(comparedRates), r.comparedGrid(comparedTimes), r.cpuGrid(slices.Concat(comparedRates, comparedTimes))}
	for _, table := range tables {
		grids = append(grids, r.figureGrid(table))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, g := range grids {
		for _, line := range g.lines() {
			_, _ = fmt.Fprintln(columns, strings.Join(line, "\t"))
		}
		if len(g.rows) > 0 {
			_, _ = fmt.Fprintln(columns)
		}
	}
	_ = columns.Flush()
}

// grid is a table of text.
type grid struct {
	header []string
	rows   [][]string
}

// lines returns the header and the rows without the blank columns, or nothing if there are no rows.
func (g grid) lines() [][]string {
	if len(g.rows) == 0 {
		return nil
	}
	lines := make([][]string, 1+len(g.rows))
	for column, name := range g.header {
		if slices.ContainsFunc(g.rows, func(row []string) bool { return row[column] != "" }) {
			lines[0] = append(lines[0], name)
			for n, row := range g.rows {
				lines[n+1] = append(lines[n+1], row[column])
			}
		}
	}
	return lines
}

const notMeasured = "Not measured yet."

func (g grid) markdown() string {
	var text []string
	for n, line := range g.lines() {
		if text = append(text, "| "+strings.Join(line, " | ")+" |"); n == 0 {
			text = append(text, "|"+strings.Repeat("---|", len(line)))
		}
	}
	return cmp.Or(strings.Join(text, "\n"), notMeasured)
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

const pageHead = `# Benchmarks

<!-- Generated from bench/results.json by "go run ./bench report". -->

[Performance](performance.md) explains the terms and the method.`

func (r Results) page() string {
	blocks := []string{
		pageHead, r.machines(),
		"![Answers a second, for the product and what it is compared with](images/throughput.svg)",
		"## Rates", r.comparedGrid(comparedRates).markdown(),
		"## A whole sale, and latency", r.comparedGrid(comparedTimes).markdown(),
		"## CPU", "User and system time for each win, or each shopper of a whole sale. `node` is the sum of the nodes.",
		r.cpuGrid(slices.Concat(comparedRates[:2], comparedTimes[:1])).markdown(),
	}
	for _, table := range tables {
		blocks = append(blocks, "## "+table.heading, r.figureGrid(table).markdown())
	}
	return strings.Join(blocks, "\n\n") + "\n"
}
