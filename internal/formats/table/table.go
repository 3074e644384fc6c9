// Package table reads CSV and XLSX files as people save them, and writes ones
// that are safe to open in a spreadsheet. It refuses what it would have to guess.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"
)

// The limits of one file, over all its sheets.
const (
	MaxRows          = 100_000
	MaxCells         = 3_000_000
	MaxUnpackedBytes = 64 << 20
)

// headerSearchRows is how many filled rows may come before the header.
const headerSearchRows = 50

// ErrTooLarge is wrapped by the error for a file past a limit.
var ErrTooLarge = errors.New("too large")

// Kind says what a cell holds. A CSV file has only text.
type Kind uint8

// The kinds.
const (
	KindText Kind = iota
	KindNumber
	KindDate
	// KindBroken is a cell without a usable value. Its text is the cause.
	KindBroken
)

// Cell is one value, without the white space around it.
type Cell struct {
	// Text is a plain decimal for a number, and in ISO order for a date.
	Text string
	Kind Kind
	// Merged marks a cell whose value comes from a merged cell above it.
	Merged bool
	struck bool
	format *numberFormat
}

// Filled reports whether the cell holds anything.
func (c Cell) Filled() bool { return c.Text != "" }

// Row is a row with at least one filled cell.
type Row struct {
	// Number is the one that a spreadsheet shows beside the row.
	Number int
	Cells  []Cell
	// Hidden is set for a row that was hidden, by hand or by a filter.
	Hidden bool
}

// Cell returns the cell in a column, which is empty beyond the row's end.
func (r Row) Cell(column int) Cell {
	if column >= len(r.Cells) {
		return Cell{}
	}
	return r.Cells[column]
}

// Count returns how many of the row's cells match.
func (r Row) Count(matches func(Cell) bool) (count int) {
	for _, cell := range r.Cells {
		if matches(cell) {
			count++
		}
	}
	return count
}

// Table is a header and the rows of data below it.
type Table struct {
	// Sheet is the name of the worksheet, and empty for CSV.
	Sheet string
	// Hidden is set for a hidden sheet, of whose rows only the header is kept.
	Hidden bool
	// Above has the rows before the header.
	Above  []Row
	Header Row
	Rows   []Row
	// GuessedEncoding is set for a CSV file that did not say its encoding, and is not UTF-8.
	GuessedEncoding string

	delimiter rune
	date1904  bool
}

// Read returns the table of a CSV file, or of each sheet of an XLSX file
// that has one. The header is the row, near the top, with the most headings that
// known accepts. A sheet with no such heading has no table. Encoding is as in DecodeText.
func Read(file []byte, encoding string, known func(heading string) bool) ([]Table, error) {
	if IsWorkbook(file) || isOldWorkbook(file) {
		return readWorkbook(file, known)
	}
	return readCSV(file, encoding, known)
}

// IsWorkbook reports whether Read takes the file for XLSX.
func IsWorkbook(file []byte) bool { return bytes.HasPrefix(file, []byte("PK\x03\x04")) }

// ColumnName returns the letters of a column, counted from 0.
func ColumnName(column int) string {
	name, err := excelize.ColumnNumberToName(column + 1)
	if err != nil {
		return fmt.Sprint(column + 1)
	}
	return name
}

// findHeader returns the index of the header among rows, its number of known
// headings, and the most cells of any row that has such a heading.
func findHeader(rows []Row, known func(string) bool) (index, headings, widest int) {
	for n, row := range rows[:min(len(rows), headerSearchRows+1)] {
		count := row.Count(func(cell Cell) bool { return cell.Filled() && known(cell.Text) })
		if count > 0 {
			widest = max(widest, len(row.Cells))
		}
		if count > headings {
			index, headings = n, count
		}
	}
	return index, headings, widest
}

// fill takes the header and the data from rows, and reports whether there is a header.
func (t *Table) fill(rows []Row, known func(string) bool) bool {
	index, headings, _ := findHeader(rows, known)
	if headings == 0 {
		return false
	}
	t.Above, t.Header = rows[:index], rows[index]
	t.Rows = slices.DeleteFunc(rows[index+1:], func(row Row) bool {
		return isRule(row) || isComment(row) || t.repeatsHeader(row)
	})
	return true
}

var rulePattern = regexp.MustCompile(`^([-=_*]{3,})?$`)

func isRule(row Row) bool {
	return !slices.ContainsFunc(row.Cells, func(cell Cell) bool { return !rulePattern.MatchString(cell.Text) })
}

func isComment(row Row) bool {
	first := row.Cells[0]
	return strings.HasPrefix(first.Text, "#") && !errorValues[first.Text] && !slices.ContainsFunc(row.Cells[1:], Cell.Filled)
}

func (t *Table) repeatsHeader(row Row) bool {
	for column, heading := range t.Header.Cells {
		if row.Cell(column).Text != heading.Text {
			return false
		}
	}
	return true
}

func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

// budget counts what has been read against the limits.
type budget struct {
	rows, cells, textBytes int
	// extraRows are allowed beyond MaxRows.
	extraRows int
}

func (b *budget) spend(rows, cells, textBytes int) error {
	b.rows, b.cells, b.textBytes = b.rows+rows, b.cells+cells, b.textBytes+textBytes
	switch {
	case b.rows > MaxRows+b.extraRows:
		return tooLarge("it has over %d rows", MaxRows+b.extraRows)
	case b.cells > MaxCells:
		return tooLarge("it has over %d cells", MaxCells)
	case b.textBytes > MaxUnpackedBytes:
		return tooLarge("its cells hold over %d MiB", MaxUnpackedBytes>>20)
	default:
		return nil
	}
}

func tooLarge(format string, limit int) error {
	return fmt.Errorf("the file is %w: %s", ErrTooLarge, fmt.Sprintf(format, limit))
}
