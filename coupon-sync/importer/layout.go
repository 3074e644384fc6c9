package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

// layout says where a table has its columns, and how it writes their values.
type layout struct {
	table   *table.Table
	columns map[string]int
	// currencies has the code or sign from a heading such as "Price (EUR)".
	currencies map[string]string
	numbers    table.Numbers
	times      table.Times
	// zones remembers the names looked up so far, with nil for an unknown one.
	zones map[string]*time.Location
}

func newLayout(t *table.Table, found *findings) *layout {
	l := &layout{table: t, columns: map[string]int{}, currencies: map[string]string{}, zones: map[string]*time.Location{}}
	var others []int
	for index, cell := range t.Header.Cells {
		parsed := parseHeading(cell.Text)
		spec, ours := parsed.column()
		switch first, repeated := l.columns[spec.name]; {
		case !ours || repeated && spec.lenient:
			others = append(others, index)
		case repeated:
			found.refuse(l.badHeading(t.Describe(index), "repeats column "+t.Describe(first)))
		default:
			if l.columns[spec.name] = index; parsed.namesCurrency() {
				l.currencies[spec.name] = parsed.note
			}
		}
	}
	for _, index := range others {
		l.passOver(index, found)
	}
	switch {
	case len(found.bad) > 0:
	case !l.has(activityID):
		found.refuse(l.badHeading(activityID, "the header has no such column"))
	case !l.has(itemID) && !l.has(sku):
		found.refuse(l.badHeading(itemID, "the header has no such column, nor a column "+sku))
	}
	l.learnSpelling()
	known := len(l.columns)
	dropUnreadable(l, activityColumns, found)
	dropUnreadable(l, itemColumns, found)
	if len(l.columns) < known {
		l.learnSpelling() // The shop's own columns say nothing about ours.
	}
	l.warnOfUnread(found)
	return l
}

func (l *layout) learnSpelling() {
	l.numbers, l.times = l.table.Numbers(l.indexes(countKind, moneyKind)...), l.table.Times(l.indexes(timeKind)...)
}

// passOver lets people keep a column of their own, but refuses one that looks
// like a missing column of ours: they surely meant its values to count.
func (l *layout) passOver(index int, found *findings) {
	text := l.table.Header.Cell(index).Text
	if text == "" {
		return
	}
	cause, written := "it is not a known column", parseHeading(text).key
	for _, key := range specKeys {
		spec := specs[key]
		switch {
		case written == "" || !resembles(written, key):
		case l.has(spec.name):
			cause = "the values of " + l.table.Describe(l.columns[spec.name]) + " count instead"
		case spec.lenient:
			cause = "to have it read, call it " + spec.name
		default:
			found.refuse(l.badHeading(l.table.Describe(index), "is not a known column; call it "+spec.name+", or give it an unlike name to have it ignored"))
			return
		}
	}
	l.ignore(index, cause, found)
}

func (l *layout) ignore(index int, cause string, found *findings) {
	found.warn(sale.Warnf(sale.WarnIgnoredColumn, "%scolumn %s is ignored: %s", l.sheetPrefix(), l.table.Describe(index), cause))
}

// dropUnreadable takes a lenient column with a cell that is not ours for the shop's own.
func dropUnreadable[T any](l *layout, columns []column[T], found *findings) {
	for _, c := range columns {
		namesItems := c.name == sku && !l.has(itemID)
		for n := 0; c.lenient && !namesItems && l.has(c.name) && n < len(l.table.Rows); n++ {
			v := row{layout: l, Row: l.table.Rows[n], zone: time.UTC}.value(c.name)
			if err := c.apply(new(T), v); err != nil && !v.isAside() {
				l.ignore(l.columns[c.name], fmt.Sprintf("in row %d, %.64q %v", v.Number, v.cell.Text, err), found)
				delete(l.columns, c.name)
			}
		}
	}
}

// warnOfUnread finds values that are not under a heading, and rows that their author may not see.
func (l *layout) warnOfUnread(found *findings) {
	unheaded := map[int]bool{}
	var hidden []string
	for _, r := range l.table.Rows {
		for index, cell := range r.Cells {
			if cell.Text != "" && l.table.Header.Cell(index).Text == "" && !unheaded[index] && !(row{layout: l, Row: r}).isAside() {
				unheaded[index] = true
				l.ignore(index, "it has no heading", found)
			}
		}
		if r.Hidden {
			hidden = append(hidden, strconv.Itoa(r.Number))
		}
	}
	if len(hidden) > 0 {
		found.warn(sale.Warnf(sale.WarnHiddenRows, "%srows that are hidden or filtered out count too: %s", l.sheetPrefix(), sale.ListSome(hidden)))
	}
	// Sorting a sheet can move its header below some of its items.
	for _, cells := range l.table.Above {
		r := row{layout: l, Row: cells}
		_, notAnItem := r.itemName().id(sale.CheckItemID)
		if notAnItem == nil && slices.ContainsFunc(l.indexes(countKind, moneyKind), func(index int) bool { return startsWithDigit.MatchString(r.Cell(index).Text) }) {
			found.warn(sale.Warnf(sale.WarnIgnoredRow, "%s is ignored: it is above the header", l.placeOfRow(r.Number)))
		}
	}
}

var startsWithDigit = regexp.MustCompile(`^\p{Sc}?[0-9]`)

func (l *layout) has(name string) bool {
	_, found := l.columns[name]
	return found
}

func (l *layout) indexes(kinds ...kind) (indexes []int) {
	for name, index := range l.columns {
		if slices.Contains(kinds, specs[keyOf(name)].kind) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func (l *layout) zoneNamed(name string) *time.Location {
	if _, known := l.zones[name]; !known {
		l.zones[name] = loadZone(name)
	}
	return l.zones[name]
}

func (l *layout) badHeading(column, cause string) sale.BadCell {
	number := l.table.Header.Number
	return sale.BadCell{Sheet: l.table.Sheet, Row: number, Column: column, Detail: l.placeOf(number, column) + ": " + cause}
}

func (l *layout) sheetPrefix() string {
	if l.table.Sheet == "" {
		return ""
	}
	return fmt.Sprintf("sheet %.31q, ", l.table.Sheet)
}

func (l *layout) placeOfRow(number int) string {
	return fmt.Sprintf("%srow %d", l.sheetPrefix(), number)
}

func (l *layout) placeOf(number int, column string) string {
	return l.placeOfRow(number) + ", column " + column
}

// row is a row of data with the layout of its table.
type row struct {
	*layout
	table.Row
	// zone is that of the row's times without an offset, or nil.
	zone *time.Location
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
