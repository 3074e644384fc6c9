package importer

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
)

// Merge lays an activity's rows over its stored definition, which is nil for a
// new one and is not changed. Columns and items that the file lacks keep their
// values. The result is normalized.
func (s *Sheet) Merge(id string, current *sale.Definition) (sale.Definition, error) {
	rows := s.activities[id]
	if rows == nil {
		return sale.Definition{}, sale.Invalid(activityID, "%q is not in the file", id)
	}
	next := sale.Definition{ID: id, Header: sale.DefaultHeader()}
	if current != nil {
		next.Header, next.Items = current.Header, slices.Clone(current.Items)
	}
	for _, column := range activityColumns {
		if err := rows.mergeHeader(&next.Header, column, current == nil); err != nil {
			return sale.Definition{}, err
		}
	}
	if _, err := sale.NormalizeCurrency(next.Currency); err != nil {
		return sale.Definition{}, rows.locate(err, next)
	}
	if err := rows.checkKeptAmounts(current, next.Currency); err != nil {
		return sale.Definition{}, err
	}
	if err := rows.mergeItems(&next); err != nil {
		return sale.Definition{}, err
	}
	normalized, err := next.Normalize()
	if err != nil {
		return sale.Definition{}, rows.locate(err, next)
	}
	return normalized, nil
}

func (c column[T]) apply(into *T, v value) error {
	if c.required && v.empty() {
		return v.refuse(errEmpty)
	}
	if err := v.cell.Err(); err != nil {
		return v.refuse(err)
	}
	if err := c.set(into, v); err != nil {
		return v.refuse(err)
	}
	return nil
}

// source returns the first filled cell of an activity's column, or else an empty
// one. It is not found if no table has the column.
func (a *activityRows) source(name string) (_ value, found bool) {
	source := a.all[0].value(name)
	for _, r := range a.all {
		v := r.value(name)
		if !v.empty() {
			return v, true
		}
		if !found && r.has(name) {
			source, found = v, true
		}
	}
	return source, found
}

// mergeHeader takes a value from whichever rows give it, and they must agree.
func (a *activityRows) mergeHeader(header *sale.Header, c column[sale.Header], isNew bool) error {
	first, found := a.source(c.name)
	if !found {
		if c.required && isNew {
			return first.refuse(errors.New("the header has no such column, which a new activity needs"))
		}
		return nil
	}
	if err := c.apply(header, first); err != nil {
		return err
	}
	for _, r := range a.all {
		v := r.value(c.name)
		if v.empty() || v.layout == first.layout && v.cell == first.cell {
			continue
		}
		other := *header
		if err := c.apply(&other, v); err != nil {
			return err
		}
		sameWords := slices.Equal(strings.Fields(v.cell.Text), strings.Fields(first.cell.Text))
		if !reflect.DeepEqual(other, *header) && (!sameWords || v.layout != first.layout) {
			return v.refuse(fmt.Errorf("differs from %.64q in %s, which is of the same activity", first.cell.Text, first.placeOfRow(first.Number)))
		}
	}
	return nil
}

// checkKeptAmounts keeps 499.00 CNY, which is stored as 49900, from becoming 49900 JPY.
func (a *activityRows) checkKeptAmounts(current *sale.Definition, nextCurrency string) error {
	if current == nil || money.Digits(current.Currency) == money.Digits(nextCurrency) {
		return nil
	}
	for _, item := range current.Items {
		position, listed := a.positions[item.ID]
		given := func(name string) bool { return listed && a.items[position].has(name) }
		if item.Price != 0 && !given(price) || item.Coupon != nil && !given(couponValue) {
			v, _ := a.source(currency)
			return v.refuse(fmt.Errorf("has other decimal places than %s, so the file must give the amounts of item %s anew", current.Currency, item.ID))
		}
	}
	return nil
}

func (a *activityRows) mergeItems(d *sale.Definition) error {
	stored := make(map[string]int, len(d.Items))
	for n, item := range d.Items {
		stored[item.ID] = n
	}
	for _, r := range a.items {
		n, exists := stored[r.id]
		if !exists {
			if n = len(d.Items); n == sale.MaxItems {
				return r.value(itemID).refuse(fmt.Errorf("is one more than the %d items that an activity may have", sale.MaxItems))
			}
			d.Items = append(d.Items, sale.DefaultItem())
			d.Items[n].ID = r.id
		}
		if err := r.fill(&d.Items[n], d.Currency, !exists); err != nil {
			return err
		}
	}
	// Only a file with every item says in which order they stand.
	if len(a.items) == len(d.Items) {
		slices.SortFunc(d.Items, func(x, y sale.Item) int { return a.positions[x.ID] - a.positions[y.ID] })
	}
	return nil
}

func (r itemRow) fill(item *sale.Item, currency string, isNew bool) error {
	for _, column := range itemColumns {
		v := r.value(column.name)
		v.currency = currency
		switch {
		case r.has(column.name):
			if err := column.apply(item, v); err != nil {
				return err
			}
		case column.required && isNew:
			return v.refuse(fmt.Errorf("the header has no such column, which the new item %s needs", item.ID))
		}
	}
	return nil
}

var itemPath = regexp.MustCompile(`^items\[([0-9]+)\]\.(.+)$`)

// locate moves an error of sale's from a field of d to the cell that it came from.
func (a *activityRows) locate(err error, d sale.Definition) error {
	invalid, ok := errors.AsType[*sale.FieldError](err)
	if !ok {
		return err
	}
	if invalid.Field == "items" {
		return a.all[0].value(itemID).refuse(errors.New("must not be empty: a new activity needs an item"))
	}
	if name, found := nameOf(activityColumns, invalid.Field); found {
		v, _ := a.source(name)
		return v.refuse(errors.New(invalid.Cause))
	}
	if path := itemPath.FindStringSubmatch(invalid.Field); path != nil {
		n, _ := strconv.Atoi(path[1]) // The pattern allows only digits.
		position, listed := a.positions[d.Items[n].ID]
		if name, found := nameOf(itemColumns, path[2]); found && listed {
			if name == price || name == couponValue {
				invalid.Cause += " minor units"
			}
			return a.items[position].value(name).refuse(errors.New(invalid.Cause))
		}
	}
	return err
}

func nameOf[T any](columns []column[T], field string) (_ string, found bool) {
	for _, column := range columns {
		if column.field == field {
			return column.name, true
		}
	}
	return "", false
}
