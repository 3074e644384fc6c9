package sale

import (
	"cmp"
	"slices"
	"strings"
)

// The limits of allowances.
const (
	MaxPerShopper = 100
	MaxKeyBytes   = 64
)

// Allowance is the most units that a shopper's live orders may have, in the
// activity and of one item. Zero is no bound.
type Allowance struct {
	Activity int64 `json:"activity,omitempty"`
	Item     int64 `json:"item,omitempty"`
}

// Valid reports whether a definition could have set the allowance.
func (a Allowance) Valid() bool {
	return min(a.Activity, a.Item) >= 0 && max(a.Activity, a.Item) <= MaxPerShopper
}

// ValidKey reports whether an idempotency key is up to 64 visible ASCII characters.
func ValidKey(key string) bool {
	return len(key) <= MaxKeyBytes && !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' })
}

// CutKey reads ITEM or ITEM/KEY.
func CutKey(text string) (itemID, key string) {
	itemID, key, _ = strings.Cut(text, "/")
	return itemID, key
}

// JoinKey spells what CutKey reads.
func JoinKey(itemID, key string) string {
	if key == "" {
		return itemID
	}
	return itemID + "/" + key
}

// Allowance returns the allowance under which an item is claimed.
func (h *Header) Allowance(item Item) Allowance {
	return Allowance{Activity: h.MaxPerShopper, Item: item.MaxPerShopper}
}

// Applies reports whether there is any bound. Only then may a shopper have
// several live orders of an item, one for each key.
func (a Allowance) Applies() bool { return a != Allowance{} }

// Remaining says how many more units of an item a shopper with those live orders may take.
func (a Allowance) Remaining(holder []LiveClaim, itemID string) int64 {
	var all, ofItem int64
	for _, order := range holder {
		if all += order.Quantity; order.ItemID == itemID {
			ofItem += order.Quantity
		}
	}
	remaining := int64(MaxStock)
	if a.Activity > 0 {
		remaining = a.Activity - all
	}
	if a.Item > 0 {
		remaining = min(remaining, a.Item-ofItem)
	}
	return max(remaining, 0)
}

// HolderScope is what a gate keeps a shopper's live orders together by: the
// item, or the empty string where a limit spans the activity.
func (h *Header) HolderScope(itemID string) string {
	if h.MaxPerShopper > 0 {
		return ""
	}
	return h.LimitScope.Slot(itemID)
}

// HasAllowance reports whether a max_per_shopper applies to any item.
func (d *Definition) HasAllowance() bool {
	return slices.ContainsFunc(d.Items, func(item Item) bool { return d.Allowance(item).Applies() })
}

// parseAllowance refuses a written 0, which in a definition stands for no bound.
func parseAllowance(o *object, into *int64) {
	if optional(o, "max_per_shopper", into) && o.err == nil {
		o.err = checkRange(o.path+"max_per_shopper", *into, 1, MaxPerShopper)
	}
}

func (h *Header) checkAllowance(path string, units int64) error {
	if units == 0 {
		return nil
	}
	return cmp.Or(
		checkRange(path+"max_per_shopper", units, 1, MaxPerShopper),
		require(path+"max_per_shopper", h.LimitScope != ScopeActivity, `cannot be used with limit_scope "activity", which allows one order`),
	)
}
