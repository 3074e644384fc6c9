package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// limits are an item's bounds as its row keeps them: its own in columns, which
// the database checks too, and those that it shares with other items as JSON.
type limits struct {
	stock, firmStock, capacity int64
	shared                     string
}

func (a *Activity) limits() map[string]limits {
	all := map[string]limits{}
	for id, bounds := range sale.BoundsInForce(a.Spec, a.Pending) {
		var shared []byte
		if len(bounds) > 1 {
			shared, _ = json.Marshal(bounds[1:]) // Strings and numbers always encode.
		}
		all[id] = limits{bounds[0].Stock, bounds[0].Firm, bounds[0].Capacity, string(shared)}
	}
	return all
}

func (l limits) bounds(itemID string) (bounds []sale.Bound, err error) {
	if l.shared != "" {
		err = json.Unmarshal([]byte(l.shared), &bounds)
	}
	return append(bounds, sale.Bound{Name: itemID, Stock: l.stock, Firm: l.firmStock, Capacity: l.capacity}), err
}

// shelf is the items of a locked activity that a posting has read.
type shelf struct {
	stock    sale.Stock
	stored   map[string]sale.Tally
	supplies map[string]*supply
}

// stock returns an item's stock, for the caller to change its tally.
func (p *posting) stock(ctx context.Context, activityID, itemID string) (*sale.ItemStock, error) {
	b := p.books[activityID]
	if b == nil {
		return nil, fmt.Errorf("%w: there is no activity %q", errUnstorable, activityID)
	}
	if s := b.stock.Item(itemID); s != nil {
		return s, nil
	}
	shares, err := b.read(ctx, p.tx, "id = ?", activityID, itemID)
	if err == nil && shares {
		_, err = b.read(ctx, p.tx, "shared_bounds <> ''", activityID)
	}
	if err == nil && b.stock.Item(itemID) == nil {
		err = fmt.Errorf("%w: activity %q has no item %q", errUnstorable, activityID, itemID)
	}
	return b.stock.Item(itemID), err
}

// namedStock is stock for an item that a request names, and that may not exist.
func (p *posting) namedStock(ctx context.Context, item ItemKey) (*sale.ItemStock, error) {
	s, err := p.stock(ctx, item.ActivityID, item.ItemID)
	if errors.Is(err, errUnstorable) {
		return nil, sale.Errorf(sale.CodeNotFound, "no such activity or item")
	}
	return s, err
}

const shelfColumns = `i.id, i.stock, i.firm_stock, i.capacity, i.shared_bounds, i.held, i.sold, i.orders,
	i.code_supply, i.codes_uploaded, i.codes_issued, i.codes_reserved`

// read adds items to the shelf, and reports whether any of them shares a bound.
func (s *shelf) read(ctx context.Context, tx *sql.Tx, where string, args ...any) (anyShares bool, err error) {
	err = eachRow(ctx, tx, func(rows *sql.Rows) error {
		shares, err := s.scan(rows)
		anyShares = anyShares || shares
		return err
	}, "SELECT "+shelfColumns+" FROM items i WHERE activity_id = ? AND "+where, args...)
	return anyShares, err
}

// scan adds the item of shelfColumns, unless the shelf has it, and reads any further columns into more.
func (s *shelf) scan(rows *sql.Rows, more ...any) (shares bool, err error) {
	var id string
	var l limits
	var t sale.Tally
	codes := &supply{}
	err = rows.Scan(append([]any{
		&id, &l.stock, &l.firmStock, &l.capacity, &l.shared, &t.Held, &t.Sold, &t.Orders,
		&codes.id, &t.Codes.Uploaded, &t.Codes.Issued, &t.Codes.Reserved,
	}, more...)...)
	if err != nil || s.stock.Item(id) != nil {
		return false, err
	}
	if s.stored == nil {
		s.stored, s.supplies = map[string]sale.Tally{}, map[string]*supply{}
	}
	bounds, err := l.bounds(id)
	s.stock.Add(id, bounds, t)
	s.stored[id], s.supplies[id] = t, codes
	return l.shared != "", err
}

// writeCounts writes the tallies that have changed, and names the items whose sold count
// or code limits did, which the gate must hear.
func (p *posting) writeCounts(ctx context.Context, b *book) (soldChanged []string, err error) {
	for _, itemID := range slices.Sorted(maps.Keys(b.stored)) {
		tally, stored := b.stock.Item(itemID).Tally, b.stored[itemID]
		if tally == stored {
			continue
		}
		if tally.Sold != stored.Sold || tally.ReckonCodeLimits() != stored.ReckonCodeLimits() {
			soldChanged = append(soldChanged, itemID)
		}
		if _, err := p.tx.ExecContext(ctx, `UPDATE items SET held = ?, sold = ?, orders = ?, version = version + 1,
			code_supply = ?, codes_uploaded = ?, codes_issued = ?, codes_reserved = ? WHERE activity_id = ? AND id = ?`,
			tally.Held, tally.Sold, tally.Orders, b.supplies[itemID].id, tally.Codes.Uploaded, tally.Codes.Issued, tally.Codes.Reserved, b.id, itemID); err != nil {
			return nil, err
		}
	}
	return soldChanged, nil
}
