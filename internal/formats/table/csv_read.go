package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	delimiters = ",;\t|"
	// sniffBytes is how much of a file is searched for its header.
	sniffBytes = 64 << 10
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// sepLine is Excel's way to name the delimiter. Excel shows no row for it.
	sepLine          = regexp.MustCompile(`(?i)^"?sep=([^"\n])"?[,;\t ]*\n`)
	spacesAfterQuote = regexp.MustCompile(`" +([,;\t|\n]|$)`)
	spacesBeforeCell = regexp.MustCompile(`(^|\t) +"`)
	wholeDigits      = regexp.MustCompile(`^[0-9]+$`)
	digitsAfterComma = regexp.MustCompile(`^([0-9]{1,3}|[0-9]{3}\.[0-9]+)$`)
)

// openCSV returns a file's records as text, and an empty table that knows how they are written.
func openCSV(file []byte, encoding string, known func(string) bool) (string, Table, error) {
	text, guessed, err := DecodeText(file, encoding)
	if err != nil {
		return "", Table{}, err
	}
	text = strings.TrimSuffix(lineEnds.Replace(text), "\x1a") // DOS programs end a file with Ctrl-Z.
	t := Table{GuessedEncoding: guessed}
	if declared := sepLine.FindStringSubmatch(text); declared != nil {
		t.delimiter, _ = utf8.DecodeRuneInString(declared[1])
		text = text[len(declared[0]):]
	} else {
		t.delimiter = sniffDelimiter(text, known)
	}
	return text, t, nil
}

func readCSV(file []byte, encoding string, known func(string) bool) ([]Table, error) {
	text, t, err := openCSV(file, encoding, known)
	if err != nil {
		return nil, err
	}
	var spent budget
	if err := spent.spend(0, strings.Count(text, string(t.delimiter)), 0); err != nil {
		return nil, err
	}
	rows, err := splitRows(text, t.delimiter, &spent)
	if err != nil {
		return nil, err
	}
	if !t.fill(rows, known) {
		return nil, nil
	}
	return []Table{t}, t.checkWidths()
}

// sniffDelimiter returns the delimiter that gives the best header. Counting
// characters instead would be fooled by decimal commas. A title that reads as a
// heading does so under every delimiter, so the wider header breaks a tie.
func sniffDelimiter(text string, known func(string) bool) rune {
	best, most, widest := ',', 0, 0
	for _, delimiter := range delimiters {
		// The sample may end inside a quote; the rows before an error will do.
		rows, _ := splitRows(text[:min(len(text), sniffBytes)], delimiter, &budget{})
		if _, headings, width := findHeader(rows, known); headings > most || headings == most && width > widest {
			best, most, widest = delimiter, headings, width
		}
	}
	return best
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t' // It would swallow empty cells between tabs.
	return reader
}

// splitRows returns the filled rows, also those before an error.
func splitRows(text string, delimiter rune, spent *budget) (rows []Row, err error) {
	err = eachFilledRow(text, delimiter, func(row Row) error {
		rows = append(rows, row)
		return spent.spend(1, 0, 0)
	})
	return rows, err
}

func eachFilledRow(text string, delimiter rune, visit func(Row) error) error {
	reader := newCSVReader(text, delimiter)
	for number := 1; ; number++ {
		start := reader.InputOffset()
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		withBlankLines := text[start:reader.InputOffset()]
		record := strings.TrimLeft(withBlankLines, "\n")
		number += len(withBlankLines) - len(record)
		if err != nil {
			if fields, err = readTypedRecord(record, delimiter); err != nil {
				return fmt.Errorf("row %d, column %s: %w", number, ColumnName(len(fields)), err)
			}
		}
		if !slices.ContainsFunc(fields, func(field string) bool { return trim(field) != "" }) {
			continue
		}
		row := Row{Number: number, Cells: make([]Cell, len(fields))}
		for column, field := range fields {
			row.Cells[column].Text = trim(field)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// readTypedRecord reads a record that breaks the rules of quoting in a harmless
// way: an inch mark in an unquoted cell, or spaces around a quoted one. With an
// error it returns the cells before the bad one.
func readTypedRecord(record string, delimiter rune) ([]string, error) {
	record = spacesBeforeCell.ReplaceAllString(spacesAfterQuote.ReplaceAllString(record, `"$1`), `$1"`)
	fields, err := newCSVReader(record, delimiter).Read()
	if errors.Is(err, csv.ErrBareQuote) {
		lenient := newCSVReader(strings.TrimSuffix(record, "\n")+"\n", delimiter)
		lenient.LazyQuotes = true
		// An open quote would swallow the line's end, and hide the cells after it.
		if all, err := lenient.Read(); err == nil && !strings.HasSuffix(all[len(all)-1], "\n") {
			return all, nil
		}
	}
	if err != nil {
		return fields, errors.New(`a quote is not closed; inside a quoted cell, write " as ""`)
	}
	return fields, nil
}

// checkWidths refuses a row whose cells have slid to the right, as they do after
// an unquoted 2,40: its price would be read as 2 and its stock as 40.
func (t *Table) checkWidths() error {
	width := len(t.Header.Cells)
	for _, row := range t.Rows {
		if len(row.Cells) <= width {
			continue
		}
		column, split := t.splitNumber(row)
		if !split && !slices.ContainsFunc(row.Cells[width:], Cell.Filled) {
			continue
		}
		if !split {
			column = width
		}
		return fmt.Errorf("row %d, column %s: the row has %d cells and the header %d; put quotes around a cell that holds %q",
			row.Number, t.Describe(column), len(row.Cells), width, t.delimiter)
	}
	return nil
}

// splitNumber finds two neighbours that could be one number, cut at its comma.
func (t *Table) splitNumber(row Row) (column int, found bool) {
	for column := range t.Header.Cells {
		if t.delimiter == ',' && wholeDigits.MatchString(row.Cell(column).Text) && digitsAfterComma.MatchString(row.Cell(column+1).Text) {
			return column, true
		}
	}
	return 0, false
}

// Describe names a column for a message: by heading and letters, or letters alone.
func (t *Table) Describe(column int) string {
	if heading := t.Header.Cell(column).Text; heading != "" {
		return fmt.Sprintf("%.64s (%s)", heading, ColumnName(column))
	}
	return ColumnName(column)
}
