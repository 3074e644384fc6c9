// Package importer turns a CSV or XLSX file, with a row per item, into
// definitions of activities. Every refusal names the row, the column and the cause.
package importer

import (
	"cmp"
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
	// findings are those that do not depend on what is stored.
	findings
}

type activityRows struct {
	// all also has the rows that hold only cells of the activity.
	all   []row
	items []itemRow
	// positions has each item's index in items.
	positions map[string]int
	// skuRows has the rows that name their item only by its sku.
	skuRows map[string]row
	// lostRows says that an item is missing from items, as its id was refused.
	lostRows bool
}

type itemRow struct {
	row
	id string
	// sku is set if the row has no item_id. Each merge then finds its id anew.
	sku string
}

// Read finds the activities in a file. A time without an offset is in the zone of
// the timezone column, else in zoneName, and else is refused. Cells are checked by MergeAll.
func Read(body []byte, zoneName, encoding string) (*Sheet, error) {
	zone := loadZone(zoneName)
	if zone == nil && zoneName != "" {
		return nil, sale.Invalid(timezone, "%.64q %v", zoneName, errNoZoneName)
	}
	tables, err := table.Read(body, encoding, isKnownHeading)
	if errors.Is(err, table.ErrTooLarge) {
		return nil, sale.Errorf(sale.CodeTooLarge, "%v", err)
	}
	if err != nil {
		return nil, sale.Errorf(sale.CodeInvalid, "%v", err)
	}
	sheet := &Sheet{activities: map[string]*activityRows{}}
	if tables = sheet.choose(tables); len(tables) == 0 {
		return nil, sale.Invalid("body", "must be a CSV or XLSX file with a header row that has %s and %s or %s", activityID, itemID, sku)
	}
	layouts := make([]*layout, len(tables))
	for n := range tables {
		layouts[n] = newLayout(&tables[n], &sheet.findings)
	}
	if err := sheet.err(); err != nil {
		return nil, err
	}
	for _, layout := range layouts {
		sheet.add(layout)
	}
	if len(sheet.ids) == 0 {
		return nil, cmp.Or(sheet.err(), sale.Invalid("body", "has no rows below its header"))
	}
	for _, activity := range sheet.activities {
		activity.setZones(zone)
	}
	return sheet, nil
}

// choose returns the tables that are meant for import.
func (s *Sheet) choose(tables []table.Table) (chosen []table.Table) {
	anyVisible := func(lists func(table.Table) bool) bool {
		return slices.ContainsFunc(tables, func(t table.Table) bool { return !t.Hidden && lists(t) })
	}
	// Beside a sheet with item ids, one with SKUs is more likely the shop's own.
	lists := listsItems
	if !anyVisible(listsItems) {
		lists = listsSKUs
	}
	anyLists := anyVisible(lists)
	for _, t := range tables {
		switch {
		case t.Hidden && lists(t):
			s.warn(sale.Warnf(sale.WarnIgnoredSheet, "sheet %.31q is ignored: it is hidden", t.Sheet))
		case t.Hidden:
		case lists(t) || !anyLists:
			chosen = append(chosen, t)
		case listsSKUs(t):
			s.warn(sale.Warnf(sale.WarnIgnoredSheet, "sheet %.31q is ignored: it has no column %s, as another has", t.Sheet, itemID))
		case hasHeading(t, itemID):
			s.warn(sale.Warnf(sale.WarnIgnoredSheet, "sheet %.31q is ignored: it has no column %s", t.Sheet, activityID))
		}
		if t.GuessedEncoding != "" {
			s.warn(sale.Warnf(sale.WarnGuessedEncoding, "the file is not UTF-8, and was read as %s; check its titles, or name its encoding", t.GuessedEncoding))
		}
	}
	return chosen
}

// ActivityIDs lists the activities in the order of the file.
func (s *Sheet) ActivityIDs() []string { return slices.Clone(s.ids) }

var errNoZoneName = errors.New("is not an IANA name such as Asia/Shanghai")

// loadZone returns nil for what is no IANA name.
func loadZone(name string) *time.Location {
	if name == "" || name == "Local" {
		return nil
	}
	zone, _ := time.LoadLocation(name) // It is nil with an error.
	return zone
}

// setZones gives a row the zone that it names, else the first that the activity's rows name, else fallback.
func (a *activityRows) setZones(fallback *time.Location) {
	if first, _ := a.source(timezone); !first.empty() {
		fallback = first.zoneNamed(first.cell.Text)
	}
	set := func(r *row) { r.zone = cmp.Or(r.zoneNamed(r.value(timezone).cell.Text), fallback) }
	for n := range a.all {
		set(&a.all[n])
	}
	for n := range a.items {
		set(&a.items[n].row)
	}
}

// listsItems tells a sheet that is meant for import, even with a misspelt id
// column, from notes and summaries that share a few of its headings.
func listsItems(t table.Table) bool {
	const mostOfATable = 5
	found := map[string]bool{}
	for _, cell := range t.Header.Cells {
		if spec, known := specs[parseHeading(cell.Text).key]; known && !spec.lenient {
			found[spec.name] = true
		}
	}
	return found[activityID] && found[itemID] || len(found) >= mostOfATable
}

func listsSKUs(t table.Table) bool { return hasHeading(t, activityID) && hasHeading(t, sku) }

func hasHeading(t table.Table, name string) bool {
	return slices.ContainsFunc(t.Header.Cells, func(cell table.Cell) bool { return specs[parseHeading(cell.Text).key].name == name })
}

func (s *Sheet) add(l *layout) {
	var activity *activityRows
	for _, cells := range l.table.Rows {
		r := row{layout: l, Row: cells}
		if r.isAside() {
			continue
		}
		// An empty id continues the activity of the row above.
		if v := r.value(activityID); !v.empty() || activity == nil {
			if id, err := v.id(sale.CheckID); err == nil {
				activity = s.activity(id)
			} else {
				s.refuse(v.refuse(err))
				activity = &activityRows{positions: map[string]int{}} // Its rows go nowhere.
			}
		}
		activity.all = append(activity.all, r)
		if r.itemName().empty() && !fillsAny(r, itemColumns) {
			continue
		}
		if err := activity.addItem(r); err != nil {
			s.refuse(r.itemName().refuse(err))
			activity.lostRows = true
		}
	}
}

func (s *Sheet) activity(id string) *activityRows {
	if s.activities[id] == nil {
		s.ids = append(s.ids, id)
		s.activities[id] = &activityRows{positions: map[string]int{}}
	}
	return s.activities[id]
}

func (a *activityRows) addItem(r row) error {
	if r.itemName().name == sku {
		return a.addBySKU(r)
	}
	id, err := r.value(itemID).id(sale.CheckItemID)
	if err != nil {
		return err
	}
	if first, repeated := a.positions[id]; repeated {
		return errors.New("is already in " + a.items[first].placeOfRow(a.items[first].Number))
	}
	a.positions[id] = len(a.items)
	a.items = append(a.items, itemRow{row: r, id: id})
	return nil
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|小计) ?[:：]?$`)

// isAside reports whether the row is a sum, or has text only in people's own columns.
func (r row) isAside() bool {
	activity, item := r.value(activityID), r.value(itemID)
	if !r.has(itemID) {
		item = r.value(sku)
	}
	if !activity.empty() && !item.empty() {
		return false
	}
	first := slices.IndexFunc(r.Cells, table.Cell.Filled)
	if totalLabel.MatchString(r.Cells[first].Text) {
		return (item.empty() || first == r.columns[item.name] && r.value("item_title").empty()) && r.value("starts_at").empty()
	}
	return activity.empty() && r.itemName().empty() && !fillsAny(r, activityColumns) && !fillsAny(r, itemColumns)
}

func fillsAny[T any](r row, columns []column[T]) bool {
	return slices.ContainsFunc(columns, func(c column[T]) bool { return !c.lenient && !r.value(c.name).empty() })
}
