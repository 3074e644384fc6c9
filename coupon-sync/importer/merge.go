package importer

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
)

// MergeAll is Merge for every activity of the file, in the order of ActivityIDs.
// The warnings are those about the file; sale.Review has those about a definition.
func (s *Sheet) MergeAll(stored func(id string) *sale.Definition) ([]sale.Definition, []sale.Warning, error) {
	found := findings{bad: slices.Clone(s.bad), warnings: slices.Clone(s.warnings)}
	definitions := make([]sale.Definition, len(s.ids))
	for n := 0; n < len(s.ids) && len(found.bad) < maxKeptCells; n++ {
		definitions[n] = s.merge(s.ids[n], stored(s.ids[n]), &found)
	}
	return definitions, found.warnings, found.err()
}

// Merge lays the rows of one of ActivityIDs over its stored definition, which is nil
// for a new one and is not changed. Columns and items that the file lacks keep their
// values. The result is normalized, and the error is a *sale.InputError.
func (s *Sheet) Merge(id string, current *sale.Definition) (sale.Definition, error) {
	found := findings{bad: slices.Clone(s.bad)}
	next := s.merge(id, current, &found)
	return next, found.err()
}

// merger makes one definition, and goes on past a bad cell to find the others.
type merger struct {
	*activityRows
	found   *findings
	current *sale.Definition
	next    sale.Definition
	// refused has the cells that have no value, so that no fault is reported twice or for its effects.
	refused map[cellKey]bool
	// cleared has the places of the empty cells that undo a stored value.
	cleared []string
	// read remembers the answers of reads.
	read map[string]bool
}

type cellKey struct {
	layout *layout
	row    int
	column string
}

func (s *Sheet) merge(id string, current *sale.Definition, found *findings) sale.Definition {
	m := merger{activityRows: s.activities[id], found: found, current: current, refused: map[cellKey]bool{}, read: map[string]bool{},
		next: sale.Definition{ID: id, Header: sale.DefaultHeader()}}
	if current != nil {
		m.next.Header, m.next.Items = current.Header, slices.Clone(current.Items)
	} else if !m.canCreate() {
		return m.next
	}
	for _, column := range activityColumns {
		m.mergeHeader(column)
	}
	m.findBySKU()
	amountsIn, _ := sale.NormalizeCurrency(m.next.Currency) // A bad one is among the faults below.
	if amountsIn != "" {
		m.checkKeptAmounts()
	}
	m.mergeItems(amountsIn)
	m.mergePools()
	normalized, err := m.next.Normalize()
	if err != nil {
		for _, fault := range m.next.Faults() {
			m.locate(fault)
		}
	} else if current != nil {
		m.warnOfSideEffects()
	}
	return normalized
}

func (m *merger) refuse(v value, cause error) {
	needed := specs[keyOf(v.name)].needs
	if key := (cellKey{v.layout, v.Number, v.name}); !m.refused[key] {
		if m.refused[key] = true; !m.refused[cellKey{v.layout, v.Number, needed}] {
			m.found.refuse(v.refuse(cause))
		}
	}
}

func (c column[T]) apply(into *T, v value) error {
	if c.required && v.empty() {
		return errEmpty
	}
	if err := v.cell.Err(); err != nil {
		return err
	}
	return c.set(into, v)
}

// fill applies a cell, and notes if being empty made it undo what was stored.
func fill[T any](m *merger, c column[T], into *T, v value, stored bool) {
	before := *into
	if err := c.apply(into, v); err != nil {
		m.refuse(v, err)
	} else if stored && v.empty() && !reflect.DeepEqual(before, *into) {
		m.cleared = append(m.cleared, v.place(v.name))
	}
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

// canCreate takes a file without the columns of a new activity for an edit with a mistyped id.
func (m *merger) canCreate() bool {
	for _, c := range activityColumns {
		if _, found := m.source(c.name); c.required && !found {
			m.refuse(m.all[0].value(activityID), fmt.Errorf("is unknown: there is no such activity, and a new one needs the column %s", c.name))
			return false
		}
	}
	return true
}

// mergeHeader takes a value from whichever rows give it, and they must agree.
func (m *merger) mergeHeader(c column[sale.Header]) {
	first, found := m.source(c.name)
	if !found || !m.reads(c.name) {
		return
	}
	fill(m, c, &m.next.Header, first, m.current != nil)
	for _, r := range m.all {
		v := r.value(c.name)
		readAlike := v.layout == first.layout && (v.zone == first.zone || c.kind != timeKind)
		if v.empty() || readAlike && (v.cell == first.cell || v.cell.Text != first.cell.Text && sameWords(v, first)) {
			continue
		}
		other := m.next.Header
		if err := c.apply(&other, v); err != nil {
			m.refuse(v, err)
		} else if !reflect.DeepEqual(other, m.next.Header) && !m.refused[cellKey{first.layout, first.Number, c.name}] {
			m.refuse(v, fmt.Errorf("differs from %.64q in %s, which is of the same activity", first.cell.Text, first.placeOfRow(first.Number)))
		}
	}
}

func sameWords(a, b value) bool {
	return slices.Equal(strings.Fields(norm.NFC.String(a.cell.Text)), strings.Fields(norm.NFC.String(b.cell.Text)))
}

// checkKeptAmounts keeps 499.00 CNY, which is stored as 49900, from becoming 49900 JPY.
func (m *merger) checkKeptAmounts() {
	if m.current == nil || money.Digits(m.current.Currency) == money.Digits(m.next.Currency) {
		return
	}
	for _, item := range m.current.Items {
		position, listed := m.positions[item.ID]
		given := func(name string) bool { return listed && m.items[position].has(name) }
		if item.Price != 0 && !given(price) || keepsCouponAmount(item.Coupon, given) {
			v, _ := m.source(currency)
			m.refuse(v, fmt.Errorf("has other decimal places than %s, so the file must give the amounts of item %s anew", m.current.Currency, item.ID))
		}
	}
}

func (m *merger) mergeItems(currency string) {
	d := &m.next
	stored := make(map[string]int, len(d.Items))
	for n, item := range d.Items {
		stored[item.ID] = n
	}
	for _, r := range m.items {
		if r.id == "" {
			continue
		}
		n, exists := stored[r.id]
		if !exists {
			if n = len(d.Items); n == sale.MaxItems {
				m.refuse(r.itemName(), fmt.Errorf("is one more than the %d items that an activity may have", sale.MaxItems))
				return
			} else if !m.canAdd(r) {
				continue
			}
			d.Items = append(d.Items, sale.DefaultItem())
			d.Items[n].ID, d.Items[n].Title = r.id, r.sku
			if !r.has(stock) {
				d.Items[n].Stock = sale.NoOwnStock
			}
		}
		for _, column := range itemColumns {
			if v := r.value(column.name); r.has(column.name) && m.reads(column.name) {
				v.currency = currency
				fill(m, column, &d.Items[n], v, exists)
				if currency == "" && column.kind == moneyKind { // The currency's cell is at fault.
					m.refused[cellKey{v.layout, v.Number, v.name}] = true
				}
			}
		}
		m.settleCoupon(&d.Items[n], r.row)
	}
	// Only a file with every item says in which order they stand.
	if len(m.items) == len(d.Items) {
		slices.SortFunc(d.Items, func(x, y sale.Item) int { return m.positions[x.ID] - m.positions[y.ID] })
	}
}

// canAdd takes a row without the columns of a new item for an edit with a mistyped id.
func (m *merger) canAdd(r itemRow) bool {
	missing := price
	if r.has(price) {
		missing = stock
	}
	switch {
	case r.has(price) && (r.has(stock) || !r.value(pool).empty() && m.reads(pool)):
		return true
	case m.current == nil:
		m.refuse(m.all[0].value(missing), errors.New("the header has no such column, which a new item needs"))
	case len(m.found.bad) < maxKeptCells:
		m.refuse(r.itemName(), fmt.Errorf("is unknown: there is no such item in activity %s%s", m.next.ID, m.suggest(r)))
	}
	return false
}

func (m *merger) suggest(r itemRow) string {
	for slips := range 2 {
		for _, item := range m.current.Items {
			written, known := r.id, item.ID
			if r.sku != "" {
				written, known = r.sku, cmp.Or(item.SKU, item.ID)
			}
			if sale.Resembles(sale.LooseID(written), sale.LooseID(known), slips) {
				return "; did you mean " + known + "?"
			}
		}
	}
	return ", and the header lacks a column that a new item needs"
}

// warnOfSideEffects is for what a file that was made for another purpose may do unnoticed.
func (m *merger) warnOfSideEffects() {
	warn := func(code sale.WarningCode, cause string, names []string) {
		if len(names) > 0 {
			m.found.warn(sale.Warning{Code: code, ActivityID: m.next.ID, Detail: cause + ": " + sale.ListSome(names)})
		}
	}
	warn(sale.WarnValueCleared, "an empty cell replaces a stored value with the default", m.cleared)
	now := time.Now()
	if now.Before(m.current.SellsFrom()) || !now.Before(m.current.EndsAt) || m.current.Disabled() {
		return
	}
	var stopped []string
	before, after := m.current.Stops(), m.next.Stops()
	if after.Activity {
		stopped = append(stopped, "the whole activity")
	}
	for _, id := range after.Items {
		if _, stored := m.current.Item(id); stored && !slices.Contains(before.Items, id) {
			stopped = append(stopped, "item "+id)
		}
	}
	warn(sale.WarnTakenOffSale, "the column enabled takes off sale what is running", stopped)
	warn(sale.WarnTakenOffSale, "a rule keeps shoppers from what is running", m.narrowed(now))
}
