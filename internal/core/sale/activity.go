package sale

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"
)

// LimitScope says over what a shopper may have one live order.
type LimitScope string

// The limit scopes.
const (
	ScopeItem     LimitScope = "item"
	ScopeActivity LimitScope = "activity"
)

// Slot names the place that a shopper's live order for the item occupies.
func (s LimitScope) Slot(itemID string) string {
	if s == ScopeActivity {
		return ""
	}
	return itemID
}

// Challenge is what a shopper must pass with each claim.
type Challenge string

// The challenges.
const (
	ChallengeNone    Challenge = "none"
	ChallengeCaptcha Challenge = "captcha"
)

// Source says who owns an activity's definition.
type Source string

// The sources.
const (
	SourcePush Source = "push"
	SourcePoll Source = "poll"
)

// Definition is an activity as an admin writes it.
type Definition struct {
	ID string `json:"id"`
	Header
	Items []Item `json:"items"`
}

// Header is the part of a definition that is not about single items.
type Header struct {
	Title            string     `json:"title"`
	Description      string     `json:"description,omitempty"`
	ImageURL         string     `json:"image_url,omitempty"`
	StartsAt         time.Time  `json:"starts_at"`
	EndsAt           time.Time  `json:"ends_at"`
	VisibleFrom      *time.Time `json:"visible_from,omitempty"`
	Currency         string     `json:"currency"`
	PayWithinSeconds int64      `json:"pay_within_seconds"`
	GraceSeconds     int64      `json:"grace_seconds"`
	LimitScope       LimitScope `json:"limit_scope"`
	Challenge        Challenge  `json:"challenge"`
	Enabled          Switch     `json:"enabled,omitempty"`
	// Rehearsal is a sale for trying things out: unlisted, with no events, and with coupons that cannot be spent.
	Rehearsal bool `json:"rehearsal,omitempty"`
	// MaxPerShopper is 0 for none, here and on an item.
	MaxPerShopper int64  `json:"max_per_shopper,omitempty"`
	Pools         []Pool `json:"pools,omitempty"`
	// Draw and Waitlist give each item a line. OfferSeconds is the time to pay for
	// an order from it, and 0 for PayWithinSeconds.
	Draw         *Draw `json:"draw,omitempty"`
	Waitlist     bool  `json:"waitlist,omitempty"`
	OfferSeconds int64 `json:"offer_seconds,omitempty"`
	// Audience is nil for everyone, here and on an item.
	Audience    *Audience    `json:"audience,omitempty"`
	EarlyAccess *EarlyAccess `json:"early_access,omitempty"`
}

// Item is one thing on offer. Money is in the currency's minor unit.
type Item struct {
	ID            string       `json:"id"`
	SKU           string       `json:"sku,omitempty"`
	Title         string       `json:"title"`
	Description   string       `json:"description,omitempty"`
	ImageURL      string       `json:"image_url,omitempty"`
	Price         int64        `json:"price"`
	Stock         OwnStock     `json:"stock"`
	Pool          string       `json:"pool,omitempty"`
	Releases      []Release    `json:"releases,omitempty"`
	Audience      *Audience    `json:"audience,omitempty"`
	MaxQuantity   int64        `json:"max_quantity"`
	MaxPerShopper int64        `json:"max_per_shopper,omitempty"`
	Overbook      int64        `json:"overbook"`
	Coupon        *CouponTerms `json:"coupon,omitempty"`
	Enabled       Switch       `json:"enabled,omitempty"`
}

// Expired reports whether the item's coupon could no longer be spent, which ends its sale.
func (i *Item) Expired(now time.Time) bool {
	return i.Coupon != nil && i.Coupon.ExpiresAt != nil && !now.Before(*i.Coupon.ExpiresAt)
}

// DefaultHeader returns a header with the defaults of the optional fields.
func DefaultHeader() Header {
	return Header{PayWithinSeconds: 900, LimitScope: ScopeItem, Challenge: ChallengeNone}
}

// DefaultItem returns an item with the defaults of the optional fields.
func DefaultItem() Item { return Item{MaxQuantity: 1} }

// Item returns the item with that id.
func (d Definition) Item(id string) (Item, bool) {
	i := slices.IndexFunc(d.Items, func(item Item) bool { return item.ID == id })
	if i < 0 {
		return Item{}, false
	}
	return d.Items[i], true
}

// ETag is a quoted entity tag that is equal for equal normalized definitions.
func (d Definition) ETag() string {
	encoded, _ := json.Marshal(d) // Normalize keeps times within what JSON can hold.
	sum := sha256.Sum256(encoded)
	return `"` + hex.EncodeToString(sum[:12]) + `"`
}

// Controls are an admin's switches, which no edit of the definition undoes.
type Controls struct {
	Paused      bool       `json:"paused,omitempty"`
	PausedItems []string   `json:"paused_items,omitempty"`
	EndedAt     *time.Time `json:"ended_at,omitempty"`
	Deleted     bool       `json:"deleted,omitempty"`
	// HadLine says that an earlier definition took entries.
	HadLine bool `json:"had_line,omitempty"`
}

// Spec is one revision of an activity: all that decides whether a claim can win.
type Spec struct {
	Definition
	Controls
}

// ItemPaused reports whether the item is paused or disabled, alone or with the activity.
func (s *Spec) ItemPaused(item Item) bool {
	return s.Paused || s.Disabled() || item.Disabled() || slices.Contains(s.PausedItems, item.ID)
}

// OverAt is when selling stops, by the window or by an admin's hand.
func (s *Spec) OverAt() time.Time {
	if s.EndedAt != nil && s.EndedAt.Before(s.EndsAt) {
		return *s.EndedAt
	}
	return s.EndsAt
}

// Visible reports whether shoppers may know of the activity.
func (s *Spec) Visible(now time.Time) bool {
	return s.VisibleFrom == nil || !now.Before(*s.VisibleFrom)
}

// Listed reports whether shoppers find the activity without knowing its id.
func (s *Spec) Listed(now time.Time) bool { return s.Visible(now) && !s.Rehearsal }

// Discarded reports whether the activity is deleted together with its orders and entries.
func (s *Spec) Discarded() bool { return s.Deleted && s.Rehearsal }

// Phase is the activity's state: upcoming, entering, early_access, open, paused or ended.
func (s *Spec) Phase(now time.Time) State {
	switch {
	case s.EndedAt != nil || !now.Before(s.EndsAt):
		return StateEnded
	case s.Paused || s.Disabled():
		return StatePaused
	case s.Entering(now):
		return StateEntering
	case now.Before(s.SellsFrom()):
		return StateUpcoming
	case now.Before(s.StartsAt):
		return StateEarlyAccess
	default:
		return StateOpen
	}
}

// ItemState is the state of an item whose stock alone would put it in state stock.
func (s *Spec) ItemState(item Item, stock State, now time.Time) State {
	phase := s.Phase(now)
	switch {
	case phase == StateEnded || item.Expired(now):
		return StateEnded
	case s.ItemPaused(item):
		return StatePaused
	case phase == StateUpcoming || phase == StateEntering || stock == StateOpen:
		return phase
	default:
		return stock
	}
}
