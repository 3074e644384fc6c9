package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/table"
)

const maxHeadingBytes = 100

var (
	// columnNames has each column under the key of every heading that means it.
	columnNames = indexColumns()
	columnKeys  = slices.Sorted(maps.Keys(columnNames))
	headingNote = regexp.MustCompile(`^(.*?)[(\[](.*)[)\]]$`)
)

func indexColumns() map[string]string {
	names := map[string]string{keyOf(activityID): activityID, keyOf(itemID): itemID}
	for _, column := range activityColumns {
		names[keyOf(column.name)] = column.name
	}
	for _, column := range itemColumns {
		names[keyOf(column.name)] = column.name
	}
	for alias, name := range aliases {
		names[keyOf(alias)] = name
	}
	return names
}

// keyOf drops all that differs between "Item ID", "item_id" and "itemId*".
func keyOf(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(heading))
}

// heading is the text above a column, parted from a note in brackets.
type heading struct{ key, note string }

func parseHeading(text string) heading {
	if len(text) > maxHeadingBytes {
		return heading{}
	}
	if parts := headingNote.FindStringSubmatch(norm.NFKC.String(text)); parts != nil && parts[1] != "" {
		return heading{key: keyOf(parts[1]), note: strings.ToUpper(strings.TrimSpace(parts[2]))}
	}
	return heading{key: keyOf(text)}
}

func isKnownHeading(text string) bool { return columnNames[parseHeading(text).key] != "" }

// column returns the name of the column, or "" if the heading is another's or has
// a note, such as "(cents)" or "(old)", that may change its meaning.
func (h heading) column() string {
	name := columnNames[h.key]
	if h.note == "" || h.note == "REQUIRED" || h.note == "OPTIONAL" || (name == price || name == couponValue) && money.Known(h.note) {
		return name
	}
	return ""
}

// layout says where a table has its columns, and how it writes their values.
type layout struct {
	table   *table.Table
	columns map[string]int
	// currencies has the code from a heading such as "Price (EUR)".
	currencies map[string]string
	numbers    table.Numbers
	times      table.Times
}

func newLayout(t *table.Table, zone *time.Location) (*layout, error) {
	l := &layout{table: t, columns: map[string]int{}, currencies: map[string]string{}}
	for index, cell := range t.Header.Cells {
		parsed := parseHeading(cell.Text)
		name := parsed.column()
		if name == "" {
			continue
		}
		if first, repeated := l.columns[name]; repeated {
			return nil, l.refuseHeading(index, "repeats column %s", t.Describe(first))
		}
		l.columns[name] = index
		if money.Known(parsed.note) {
			l.currencies[name] = parsed.note
		}
	}
	if err := l.checkOtherHeadings(); err != nil {
		return nil, err
	}
	for _, name := range []string{activityID, itemID} {
		if !l.has(name) {
			return nil, sale.Invalid(l.placeOf(t.Header.Number, name), "the header has no such column")
		}
	}
	l.numbers, l.times = t.Numbers(l.indexes(numberColumns)...), t.Times(zone, l.indexes(timeColumns)...)
	return l, nil
}

// checkOtherHeadings lets people keep columns of their own, but refuses one that
// looks like a missing column of ours: ignoring it would silently drop their values.
func (l *layout) checkOtherHeadings() error {
	for index, cell := range l.table.Header.Cells {
		parsed := parseHeading(cell.Text)
		if parsed.key == "" || parsed.column() != "" {
			continue
		}
		for _, key := range columnKeys {
			if name := columnNames[key]; !l.has(name) && resembles(parsed.key, key) {
				return l.refuseHeading(index, "is not a known column; call it %s, or give it an unlike name to have it ignored", name)
			}
		}
	}
	return nil
}

// resembles allows for a slip of the finger, and for a missing or added prefix
// as in "title" and "item price". "Coupon" and "value" resemble coupon_value.
func resembles(written, key string) bool {
	bare := func(key string) string { return strings.TrimPrefix(strings.TrimPrefix(key, "activity"), "item") }
	const lettersPerSlip = 5
	sameLetters := len(written) == len(key) && slices.Equal(slices.Sorted(slices.Values([]byte(written))), slices.Sorted(slices.Values([]byte(key))))
	return written == bare(key) || bare(written) == key || sameLetters || key == written+"value" || key == "coupon"+written ||
		levenshtein.ComputeDistance(written, key) <= min(2, len(key)/lettersPerSlip)
}

func (l *layout) has(name string) bool {
	_, found := l.columns[name]
	return found
}

func (l *layout) indexes(names []string) []int {
	var indexes []int
	for _, name := range names {
		if index, found := l.columns[name]; found {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func (l *layout) refuseHeading(index int, format string, args ...any) error {
	return sale.Invalid(l.placeOf(l.table.Header.Number, l.table.Describe(index)), format, args...)
}

func (l *layout) placeOfRow(number int) string {
	if l.table.Sheet == "" {
		return fmt.Sprintf("row %d", number)
	}
	return fmt.Sprintf("sheet %.31q, row %d", l.table.Sheet, number)
}

func (l *layout) placeOf(number int, column string) string {
	return l.placeOfRow(number) + ", column " + column
}

// row is a row of data with the layout of its table.
type row struct {
	*layout
	table.Row
}

func (r row) place(name string) string {
	if index, found := r.columns[name]; found {
		name += " (" + table.ColumnName(index) + ")"
	}
	return r.placeOf(r.Number, name)
}

// value returns the row's cell in a column, which is empty if the table lacks it.
func (r row) value(name string) value {
	v := value{row: r, name: name}
	if index, found := r.columns[name]; found {
		v.cell = r.Cell(index)
	}
	return v
}
