package sale

import "strings"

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
