package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
)

const (
	pool      = "pool"
	poolStock = "pool_stock"
)

func setPool(item *sale.Item, v value) (err error) {
	if item.Pool = ""; !v.empty() {
		item.Pool, err = v.id(sale.CheckID)
	}
	return err
}

func (v value) poolStock(into *int64) error {
	if strings.HasPrefix(strings.TrimPrefix(v.cell.Text, "'"), "+") {
		return errUnitsToAdd
	}
	err := v.count(into, 0)
	if err == nil && (*into < 0 || *into > sale.MaxStock) {
		return fmt.Errorf("must be from 0 to %d", sale.MaxStock)
	}
	return err
}

// mergePools takes a pool's stock from whichever of its items' rows give it, and they must agree.
func (m *merger) mergePools() {
	if !m.reads(pool) || !m.reads(poolStock) {
		return
	}
	m.next.Pools = slices.Clone(m.next.Pools)
	given := map[string]value{}
	for _, r := range m.items {
		v := r.value(poolStock)
		if v.empty() {
			continue
		}
		item, merged := m.next.Item(r.id)
		var units int64
		if !merged || v.poolStock(&units) != nil { // Its row is refused already.
			continue
		}
		n := slices.IndexFunc(m.next.Pools, func(p sale.Pool) bool { return p.ID == item.Pool })
		switch first, repeated := given[item.Pool]; {
		case item.Pool == "":
			if units > 0 {
				m.refuse(v, errors.New("is the stock of a pool, but the item has no "+pool))
			}
		case n < 0:
			given[item.Pool], m.next.Pools = v, append(m.next.Pools, sale.Pool{ID: item.Pool, Stock: units})
		case !repeated:
			given[item.Pool], m.next.Pools[n].Stock = v, units
		case units != m.next.Pools[n].Stock:
			m.refuse(v, fmt.Errorf("differs from %.64q in %s, which is of the same pool; it is the total of all the pool's items", first.cell.Text, first.placeOfRow(first.Number)))
		}
	}
	for _, r := range m.items {
		if v := r.value(pool); !v.empty() {
			item, merged := m.next.Item(r.id)
			if _, known := m.next.Pool(item.Pool); merged && !known {
				m.refuse(v, errors.New("is a new pool, so one of its rows needs a "+poolStock))
			}
		}
	}
}

// givesStockOf also holds for a row that leaves its pool to the stored item.
func (r row) givesStockOf(poolID string) bool {
	return poolID != "" && !r.value(poolStock).empty() && (!r.has(pool) || r.value(pool).cell.Text == poolID)
}
