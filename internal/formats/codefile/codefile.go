// Package codefile reads a shop's own coupon codes: a code a line, or a table with
// a column of them. Whatever it takes for a code goes to a shopper, so it refuses
// what may be something else.
package codefile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

// Options say how a file is read. Both may be empty.
type Options struct {
	// Encoding is as in table.DecodeText.
	Encoding string
	// Column is the heading of the codes, if it is not a usual one.
	Column string
}

// mostCodes leaves room for duplicates in a file that fills an item.
const mostCodes = 2 * sale.MaxUnusedCodes

var (
	// decoration is a rule or a comment. A code may start with # too, but no space follows.
	decoration = regexp.MustCompile(`^([-=_*]{3,}$|#+ )`)
	// jsonStart is how a JSON object or list of codes begins.
	jsonStart = regexp.MustCompile(`^[\[{][\[{ ]*"`)
	summary   = regexp.MustCompile(`(?i)^((sub|grand )?totals?|sum|合计|总计)(\s*[:：].*|\s+[0-9,.]+( \pL+)?)?$`)
)

// Read returns the codes in the file's order, with any repeats. Its error is a *sale.Error.
func Read(file []byte, o Options) ([]string, error) {
	codes, err := read(file, o)
	switch {
	case errors.Is(err, table.ErrTooLarge):
		return nil, sale.Errorf(sale.CodeTooLarge, "%v", err)
	case err != nil:
		return nil, sale.Errorf(sale.CodeInvalid, "%v", err)
	case len(codes) == 0:
		return nil, sale.Errorf(sale.CodeInvalid, "the file has no codes")
	default:
		return codes, nil
	}
}

func read(file []byte, o Options) ([]string, error) {
	lists, err := table.ReadLists(file, o.Encoding, o.isHeading)
	if err != nil || len(lists) == 0 {
		return nil, err
	}
	r, err := o.choose(lists)
	if err != nil {
		return nil, err
	}
	if err := r.list.Each(r.take); err != nil {
		return nil, err
	}
	return r.codes, r.checkEnds()
}

// reader takes the codes from one sheet.
type reader struct {
	list table.List
	// header has no cells if the sheet is a plain list.
	header table.Row
	column int

	codes             []string
	firstRow, lastRow int
}

func (r *reader) take(row table.Row) error {
	cell := row.Cell(r.column)
	if r.header.Cells == nil {
		cell = row.Cells[slices.IndexFunc(row.Cells, table.Cell.Filled)]
	}
	if row.Number <= r.header.Number || cell.Text == "" || cell.Text == r.header.Cell(r.column).Text || isDecoration(row) {
		return nil
	}
	if err := r.checkRow(row, cell); err != nil {
		return fmt.Errorf("row %d: %w", row.Number, err)
	}
	code, err := r.codeOf(cell)
	if err != nil {
		return fmt.Errorf("row %d: %.70q %w", row.Number, cell.Text, err)
	}
	if r.codes, r.lastRow = append(r.codes, code), row.Number; len(r.codes) == 1 {
		r.firstRow = row.Number
	} else if len(r.codes) > mostCodes {
		return fmt.Errorf("the file is %w: an item can have %d unused codes", table.ErrTooLarge, sale.MaxUnusedCodes)
	}
	return nil
}

func isDecoration(row table.Row) bool {
	first := row.Cells[slices.IndexFunc(row.Cells, table.Cell.Filled)].Text
	return strings.IndexByte("-=_*#", first[0]) >= 0 && decoration.MatchString(first)
}

func (r *reader) checkRow(row table.Row, cell table.Cell) error {
	width := len(r.header.Cells)
	switch {
	case row.Hidden:
		return errors.New("is hidden; delete it, or show it if its code is to be given out")
	case jsonStart.MatchString(cell.Text):
		return errors.New(`looks like JSON; give a code a line, or a table with a column "code"`)
	case width == 0 && (row.Count(table.Cell.Filled) > 1 || strings.ContainsAny(cell.Text, ";\t|")):
		return errors.New(`has several cells, but no column is headed "code"; add that heading, or name the column`)
	case width > 0 && len(row.Cells) > width && slices.ContainsFunc(row.Cells[width:], table.Cell.Filled):
		return errors.New("has more cells than the header; put quotes around a cell that holds the delimiter")
	default:
		return nil
	}
}

func (r *reader) codeOf(cell table.Cell) (string, error) {
	if err := cmp.Or(cell.Err(), cell.Rounded()); err != nil {
		return "", err
	}
	code, err := cell.Label()
	switch {
	case err != nil:
		return "", err
	case summary.MatchString(code):
		return "", errors.New("looks like a total, not a code; delete it")
	case r.list.GuessedEncoding != "" && strings.ContainsFunc(code, func(r rune) bool { return r > unicode.MaxASCII }):
		return "", fmt.Errorf("is read as %s, which is a guess; name the encoding, or save the file as UTF-8", r.list.GuessedEncoding)
	default:
		return code, sale.CheckOwnCode(code)
	}
}

// checkEnds refuses a title or a footer, which stands out as words among codes of one length.
func (r *reader) checkEnds() error {
	const enoughToTell = 5
	if len(r.codes) < enoughToTell {
		return nil
	}
	first, last, between := r.codes[0], r.codes[len(r.codes)-1], r.codes[1:len(r.codes)-1]
	isWords := func(text string) bool {
		return strings.Contains(text, " ") || !strings.ContainsFunc(text, unicode.IsDigit)
	}
	standsOut := func(text string) bool {
		return isWords(text) && len(text) != len(between[0]) && slices.ContainsFunc(between, func(code string) bool { return !isWords(code) }) &&
			!slices.ContainsFunc(between, func(code string) bool { return len(code) != len(between[0]) })
	}
	switch {
	case r.header.Cells == nil && standsOut(first):
		return fmt.Errorf(`row %d: %.70q looks like a heading; replace it with "code", or put that above it if it is a code`, r.firstRow, first)
	case standsOut(last):
		return fmt.Errorf("row %d: %.70q looks like a footer; delete it, or upload it by itself if it is a code", r.lastRow, last)
	default:
		return nil
	}
}
