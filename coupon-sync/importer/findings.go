package importer

import (
	"cmp"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
)

const (
	maxListedCells = 100
	// maxKeptCells is higher, as cells are not found in the order in which they are listed.
	maxKeptCells       = 2000
	maxWarningsPerCode = 200
)

// findings gathers what is wrong with a file, and what is doubtful, within bounds.
type findings struct {
	bad      []sale.BadCell
	warnings []sale.Warning
	perCode  map[sale.WarningCode]int
}

func (f *findings) refuse(cell sale.BadCell) {
	if len(f.bad) < maxKeptCells {
		f.bad = append(f.bad, cell)
	}
}

func (f *findings) warn(warnings ...sale.Warning) {
	if f.perCode == nil {
		f.perCode = map[sale.WarningCode]int{}
	}
	for _, warning := range warnings {
		f.perCode[warning.Code]++
		switch count := f.perCode[warning.Code]; {
		case count <= maxWarningsPerCode:
			f.warnings = append(f.warnings, warning)
		case count == maxWarningsPerCode+1:
			f.warnings = append(f.warnings, sale.Warnf(warning.Code, "there are more of this kind than the %d listed", maxWarningsPerCode))
		}
	}
}

// Bounded returns the warnings, of which only the first of each code are kept if there are very many.
func Bounded(warnings []sale.Warning) []sale.Warning {
	f := findings{warnings: []sale.Warning{}}
	f.warn(warnings...)
	return f.warnings
}

// err lists the bad cells by sheet and row, or is nil if there are none.
func (f *findings) err() error {
	if len(f.bad) == 0 {
		return nil
	}
	slices.SortStableFunc(f.bad, func(a, b sale.BadCell) int { return cmp.Or(cmp.Compare(a.Sheet, b.Sheet), a.Row-b.Row) })
	refusal := &sale.InputError{Detail: f.bad[0].Detail, Cells: f.bad[:min(len(f.bad), maxListedCells)], Warnings: f.warnings}
	if len(f.bad) > maxListedCells {
		refusal.Detail += fmt.Sprintf(" (the first of over %d bad cells)", maxListedCells)
	} else if len(f.bad) > 1 {
		refusal.Detail += fmt.Sprintf(" (the first of %d bad cells)", len(f.bad))
	}
	return refusal
}
