// Package importer turns a CSV or XLSX file, with a row per item, into
// definitions of activities. Every refusal names the row, the column and the cause.
package importer

import (
	"errors"
	"regexp"
	"slices"
	"time"
	_ "time/tzdata" // A small container has no zone files.

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

// Sheet is a file's rows, by activity. It is not safe for concurrent use.
type Sheet struct {
	ids        []string
	activities map[string]*activityRows
}

type activityRows struct {
	// all also has the rows that hold only cells of the activity.
	all   []row
	items []itemRow
	// positions has each item's index in items.
	positions map[string]int
}

type itemRow struct {
	row
	id string
}

// Read finds the activities in a file. A time without an offset is in timezone,
// an IANA name; without one, such a time is refused. Values are checked by Merge.
func Read(body []byte, timezone, encoding string) (*Sheet, error) {
	zone, err := loadZone(timezone)
	if err != nil {
		return nil, err
	}
	tables, err := table.Read(body, encoding, isKnownHeading)
	if errors.Is(err, table.ErrTooLarge) {
		return nil, sale.Errorf(sale.CodeTooLarge, "%v", err)
	}
	if err != nil {
		return nil, sale.Errorf(sale.CodeInvalid, "%v", err)
	}
	if len(tables) == 0 {
		return nil, sale.Invalid("body", "must be a CSV or XLSX file with a header row that has %s and %s", activityID, itemID)
	}
	if slices.ContainsFunc(tables, listsItems) {
		tables = slices.DeleteFunc(tables, func(t table.Table) bool { return !listsItems(t) })
	}
	sheet := &Sheet{activities: map[string]*activityRows{}}
	for n := range tables {
		layout, err := newLayout(&tables[n], zone)
		if err != nil {
			return nil, err
		}
		if err := sheet.add(layout); err != nil {
			return nil, err
		}
	}
	if len(sheet.ids) == 0 {
		return nil, sale.Invalid("body", "has no rows below its header")
	}
	return sheet, nil
}

// ActivityIDs lists the activities in the order of the file.
func (s *Sheet) ActivityIDs() []string { return slices.Clone(s.ids) }

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, sale.Invalid("timezone", "%.64q is not an IANA name such as Asia/Shanghai", name)
	}
	return zone, nil
}

// listsItems tells a sheet that is meant for import, even with a misspelt id
// column, from notes and summaries that share a few of its headings.
func listsItems(t table.Table) bool {
	const mostOfATable = 5
	found := map[string]bool{}
	for _, cell := range t.Header.Cells {
		if name := columnNames[parseHeading(cell.Text).key]; name != "" {
			found[name] = true
		}
	}
	return found[activityID] && found[itemID] || len(found) >= mostOfATable
}

func (s *Sheet) add(l *layout) error {
	var activity *activityRows
	for _, cells := range l.table.Rows {
		r := row{layout: l, Row: cells}
		if r.isAside() {
			continue
		}
		// An empty id continues the activity of the row above.
		if v := r.value(activityID); !v.empty() || activity == nil {
			id, err := v.id()
			if err != nil {
				return err
			}
			activity = s.activity(id)
		}
		activity.all = append(activity.all, r)
		if r.value(itemID).empty() && !fillsAny(r, itemColumns) {
			continue
		}
		if err := activity.addItem(r); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sheet) activity(id string) *activityRows {
	if s.activities[id] == nil {
		s.ids = append(s.ids, id)
		s.activities[id] = &activityRows{positions: map[string]int{}}
	}
	return s.activities[id]
}

func (a *activityRows) addItem(r row) error {
	v := r.value(itemID)
	id, err := v.id()
	if err != nil {
		return err
	}
	if first, repeated := a.positions[id]; repeated {
		return v.refuse(errors.New("is already in " + a.items[first].placeOfRow(a.items[first].Number)))
	}
	a.positions[id] = len(a.items)
	a.items = append(a.items, itemRow{row: r, id: id})
	return nil
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|小计) ?[:：]?$`)

// isAside reports whether the row is a sum, or has text only in people's own columns.
func (r row) isAside() bool {
	activity, item := r.value(activityID), r.value(itemID)
	if !activity.empty() && !item.empty() {
		return false
	}
	first := slices.IndexFunc(r.Cells, func(cell table.Cell) bool { return cell.Text != "" })
	if totalLabel.MatchString(r.Cells[first].Text) {
		return (item.empty() || first == r.columns[itemID] && r.value("item_title").empty()) && r.value("starts_at").empty()
	}
	return activity.empty() && item.empty() && !fillsAny(r, activityColumns) && !fillsAny(r, itemColumns)
}

func fillsAny[T any](r row, columns []column[T]) bool {
	return slices.ContainsFunc(columns, func(c column[T]) bool { return !r.value(c.name).empty() })
}
