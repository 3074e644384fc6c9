package codefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"flashsale/internal/formats/table"
)

// headerSearchRows is how many filled rows are searched for the header.
const headerSearchRows = 50

var (
	usualHeading = regexp.MustCompile(`(?i)^((coupon|discount|voucher|promo|promotion|gift)[ _-]?)?codes?$|^(coupon|voucher)s?$|^(优惠券?|券|兑换)码$`)
	errEnough    = errors.New("enough rows")
)

// tidy drops what marks a heading as required, or ends it.
func tidy(heading string) string { return strings.Trim(norm.NFKC.String(heading), " *:") }

func (o Options) isHeading(text string) bool {
	if o.Column != "" {
		return strings.EqualFold(tidy(text), tidy(o.Column))
	}
	return usualHeading.MatchString(tidy(text))
}

// choose returns a reader of the one sheet that has a header, or else of the only sheet.
func (o Options) choose(lists []table.List) (*reader, error) {
	var headed []*reader
	for _, list := range lists {
		r := &reader{list: list}
		if err := o.findHeader(r); err != nil {
			return nil, err
		} else if r.header.Cells != nil {
			headed = append(headed, r)
		}
	}
	switch {
	case len(headed) == 1:
		return headed[0], nil
	case len(headed) > 1:
		return nil, fmt.Errorf("the sheets %.31q and %.31q both have codes; keep only the item's", headed[0].list.Sheet, headed[1].list.Sheet)
	case o.Column != "":
		return nil, fmt.Errorf("no column is headed %.70q", o.Column)
	case len(lists) > 1:
		return nil, errors.New(`the workbook has several sheets, and no column is headed "code"`)
	default:
		return &reader{list: lists[0]}, nil
	}
}

// findHeader takes the widest row that has a heading, as a title above it may be one too.
func (o Options) findHeader(r *reader) error {
	var top []table.Row
	// Any other failure is met again when the codes are read.
	_ = r.list.Each(func(row table.Row) error {
		if top = append(top, row); len(top) == headerSearchRows {
			return errEnough
		}
		return nil
	})
	at := -1
	for n, row := range top {
		if len(o.columns(row)) > 0 && (at < 0 || row.Count(table.Cell.Filled) > top[at].Count(table.Cell.Filled) || n == at+1 && isTitle(top[at], row)) {
			at = n
		}
	}
	if at < 0 {
		return nil
	}
	r.header = top[at]
	columns := o.columns(r.header)
	if r.column = columns[0]; len(columns) > 1 {
		return fmt.Errorf("row %d: both %s and %s may hold the codes; name the column", r.header.Number, table.ColumnName(columns[0]), table.ColumnName(columns[1]))
	}
	for _, row := range top[:at] {
		if text := row.Cell(r.column).Text; r.header.Count(table.Cell.Filled) == 1 && looksLikeCode.MatchString(text) {
			return fmt.Errorf("row %d: %.70q is above the heading in row %d; delete it, or move the heading to the top", row.Number, text, r.header.Number)
		}
	}
	return nil
}

var looksLikeCode = regexp.MustCompile(`^\S*[0-9]\S*$|^[A-Z-]{4,}$`)

// isTitle reports whether a lone heading, such as "Coupons", only stands above the real one.
func isTitle(row, below table.Row) bool {
	return row.Count(table.Cell.Filled) == 1 && strings.EqualFold(below.Cells[0].Text, "code")
}

// columns returns those of a row that have a heading, or only the one that says "code".
func (o Options) columns(row table.Row) (columns []int) {
	for column, cell := range row.Cells {
		if cell.Filled() && o.isHeading(cell.Text) {
			columns = append(columns, column)
		}
	}
	plain := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !strings.EqualFold(tidy(row.Cells[column].Text), "code") })
	if len(plain) > 0 {
		return plain
	}
	return columns
}
