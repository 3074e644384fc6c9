package importer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

const sku = "sku"

func (v value) sku(into *string) error {
	if err := v.label(into); err != nil {
		return err
	}
	switch {
	case v.cell.Kind == table.KindNumber && strings.Contains(*into, "."):
		return errDecimalID
	case sale.CheckSKU(sku, *into) != nil:
		return fmt.Errorf("must be at most %d bytes", sale.MaxSKUBytes)
	default:
		return v.cell.Rounded()
	}
}

// itemName returns the cell that says which item the row is: its item_id, or else its sku.
func (r row) itemName() value {
	id, code := r.value(itemID), r.value(sku)
	if !r.has(itemID) || id.empty() && !code.empty() {
		return code
	}
	return id
}

// addBySKU leaves the item's id to findBySKU, as it depends on what is stored.
func (a *activityRows) addBySKU(r row) error {
	v, item := r.value(sku), itemRow{row: r}
	if v.empty() {
		return errEmpty
	}
	if err := v.cell.Err(); err != nil {
		return err
	}
	if err := v.sku(&item.sku); err != nil {
		return err
	}
	item.sku = norm.NFC.String(item.sku) // A Mac may spell é as two characters.
	if first, repeated := a.skuRows[item.sku]; repeated {
		return errors.New("is already in " + first.placeOfRow(first.Number))
	}
	if a.skuRows == nil {
		a.skuRows = map[string]row{}
	}
	a.skuRows[item.sku], a.items = r, append(a.items, item)
	return nil
}

// findBySKU gives each row that has only a sku the id of its stored item, or a
// new one. A row that it refuses has none.
func (m *merger) findBySKU() {
	if len(m.skuRows) == 0 {
		return
	}
	taken, stored, alike := map[string]bool{}, map[string][]string{}, map[string]sale.Item{}
	for _, item := range m.next.Items {
		taken[item.ID] = true
		if code := norm.NFC.String(strings.TrimSpace(item.SKU)); code != "" {
			stored[code], alike[sale.LooseID(code)] = append(stored[code], item.ID), item
		}
	}
	// Shops have used their SKUs as ids.
	for _, item := range m.next.Items {
		if item.SKU == "" && stored[item.ID] == nil {
			stored[item.ID] = []string{item.ID}
		}
	}
	clear(m.positions)
	for n, r := range m.items {
		if r.sku == "" {
			taken[r.id], m.positions[r.id] = true, n
		}
	}
	for n := range m.items {
		r := &m.items[n]
		if r.sku == "" {
			continue
		}
		switch ids := stored[r.sku]; len(ids) {
		case 0:
			r.id = newItemID(r.sku, taken)
			// sale.Review warns of ids that are alike.
			if other, found := alike[sale.LooseID(r.sku)]; found && sale.LooseID(other.ID) != sale.LooseID(r.id) {
				m.found.warn(sale.Warning{Code: sale.WarnSimilarItemID, ActivityID: m.next.ID,
					Detail: fmt.Sprintf("%s: %q is a new item, which goes on sale beside %q; a sku must match exactly", r.place(sku), r.sku, other.SKU)})
			}
		case 1:
			r.id = ids[0]
		default:
			r.id = ""
			m.refuse(r.value(sku), fmt.Errorf("is the sku of several items, %s; say which in a column %s", sale.ListSome(ids), itemID))
			continue
		}
		if first, repeated := m.positions[r.id]; repeated {
			m.refuse(r.value(sku), fmt.Errorf("is item %s, which is already in %s", r.id, m.items[first].placeOfRow(m.items[first].Number)))
			r.id = ""
			continue
		}
		taken[r.id], m.positions[r.id] = true, n
	}
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// newItemID is the sku, if that is a free id. Otherwise it is what an id can have of it, and a
// hash of it all, so that A/1 and A+1 get their own ids whatever the order of the rows.
func newItemID(code string, taken map[string]bool) string {
	id, stem := code, strings.Trim(notInID.ReplaceAllString(code, "-"), "-.")
	for sum := sha256.Sum256([]byte(code)); taken[id] || sale.CheckItemID(itemID, id) != nil; sum = sha256.Sum256(sum[:]) {
		id = strings.TrimPrefix(fmt.Sprintf("%.48s-%x", stem, sum[:4]), "-")
	}
	return id
}
