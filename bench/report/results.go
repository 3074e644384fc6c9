package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files, from the repository's root.
const (
	ResultsFile = "bench/results.json"
	pageFile    = "docs/benchmarks.md"
	chartFile   = "docs/images/throughput.svg"
)

// Result is one figure's samples, and what they were taken on.
type Result struct {
	Samples []float64 `json:"samples"`
	Machine string    `json:"machine"`
}

// Median is 0 if there are no samples.
func (r Result) Median() float64 {
	if len(r.Samples) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(r.Samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Results holds the figures that were measured.
type Results map[ID]Result

// Add appends a sample.
func (r Results) Add(id ID, sample float64, machine string) {
	r[id] = Result{Samples: append(r[id].Samples, math.Round(sample*1e4)/1e4), Machine: machine}
}

// Missed names the measured figures that miss their targets.
func (r Results) Missed() (ids []string) {
	check := func(id ID, t target) {
		if result, ok := r[id]; ok && !t.metBy(result) {
			ids = append(ids, string(id))
		}
	}
	for _, c := range slices.Concat(comparedRates, comparedTimes) {
		check(c.id.Share(), c.share)
		check(c.id.Speedup(), c.speedup)
	}
	for _, table := range tables {
		for _, figure := range table.figures {
			check(figure.id, figure.target)
		}
	}
	return ids
}

// Record merges fresh figures into the results file under root, redraws the
// docs from that file, and returns all that it holds.
func Record(root string, fresh Results) (Results, error) {
	all, path := Results{}, filepath.Join(root, ResultsFile)
	stored, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(stored, &all)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	maps.Copy(all, fresh)
	if err := all.save(path); err != nil {
		return nil, err
	}
	return all, errors.Join(write(filepath.Join(root, pageFile), all.page()), write(filepath.Join(root, chartFile), all.chart()))
}

// save writes one figure a line, which keeps the file's diffs readable.
func (r Results) save(path string) error {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(r)) {
		encoded, err := json.Marshal(r[id])
		if err != nil {
			return fmt.Errorf("encode %s: %w", id, err)
		}
		lines = append(lines, fmt.Sprintf("\n  %q: %s", id, encoded))
	}
	return write(path, "{"+strings.Join(lines, ",")+"\n}\n")
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
