package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
)

var itemPath = regexp.MustCompile(`^items\[([0-9]+)\]\.(.+)$`)

// locate moves a fault from a field of the definition to the cell that it came from.
func (m *merger) locate(fault *sale.FieldError) {
	if fault.Field == "items" {
		if len(m.items) == 0 && !m.lostRows {
			m.refuse(m.all[0].itemName(), errors.New("must not be empty: a new activity needs an item"))
		}
		return
	}
	if spec, found := specOf(activityColumns, fault.Field); found {
		v, _ := m.source(spec.name)
		m.refuse(v, errors.New(fault.Cause))
		return
	}
	if path := itemPath.FindStringSubmatch(fault.Field); path != nil {
		n, _ := strconv.Atoi(path[1]) // The pattern allows only digits.
		position, listed := m.positions[m.next.Items[n].ID]
		if spec, found := specOf(itemColumns, path[2]); found && listed {
			if spec.kind == moneyKind && strings.HasPrefix(fault.Cause, "must be from") {
				fault.Cause += " minor units"
			}
			m.refuse(m.items[position].value(spec.name), errors.New(fault.Cause))
			return
		}
	}
	m.found.refuse(m.all[0].value(activityID).refuse(fmt.Errorf("would not be valid: %w", fault)))
}

// specOf returns the first column that fills a field, a part of it, or what it is a part of.
func specOf[T any](columns []column[T], field string) (_ columnSpec, found bool) {
	within := func(part, whole string) bool {
		return strings.HasPrefix(part, whole+".") || strings.HasPrefix(part, whole+"[")
	}
	for _, column := range columns {
		if own := cmp.Or(column.field, column.name); own == field || within(own, field) || within(field, own) {
			return column.columnSpec, true
		}
	}
	return columnSpec{}, false
}

// refusalSubject matches how the refusal of an edit starts: with an item, a pool or a field of the activity.
var refusalSubject = regexp.MustCompile(`^(?:the pool of |whether )?item ([^ :]+)|^pool ([^ :]+)|^[a-z_]*`)

// Place names the row that a refusal of one of the file's activities is about.
func (s *Sheet) Place(id string, refusal error) string {
	activity, subject := s.activities[id], refusalSubject.FindStringSubmatch(refusal.Error())
	r := activity.all[0]
	if position, listed := activity.positions[subject[1]]; listed {
		r = activity.items[position].row
	} else if n := slices.IndexFunc(activity.items, func(r itemRow) bool { return r.givesStockOf(subject[2]) }); n >= 0 {
		r = activity.items[n].row
	} else if spec, found := specOf(activityColumns, subject[0]); found {
		v, _ := activity.source(spec.name)
		r = v.row
	}
	return r.placeOfRow(r.Number)
}
