package sale

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	iso4217 "github.com/bojanz/currency"
)

// Review returns the warnings for replacing current, which is nil for a new
// activity, with next, which is normalized. The tallies are the ledger's, by item.
// Items with the same fault share one warning, so the list stays short.
func Review(current *Spec, next Definition, tallies map[string]Tally, now time.Time) []Warning {
	r := review{current: cmp.Or(current, &Spec{}), next: next, tallies: tallies, now: now}
	warnings := append(r.ofHeader(), r.ofItems()...)
	for n := range warnings {
		warnings[n].ActivityID = next.ID
	}
	return warnings
}

type review struct {
	current *Spec
	next    Definition
	tallies map[string]Tally
	now     time.Time
}

func (r review) ofHeader() (warnings []Warning) {
	warn := func(code WarningCode, format string, args ...any) {
		warnings = append(warnings, Warnf(code, format, args...))
	}
	h := r.next.Header
	if _, known := iso4217.GetDigits(h.Currency); !known {
		warn(WarnUnknownCurrency, "currency %s is not an ISO 4217 code, such as CNY or JPY; its amounts are shown with two decimal places", h.Currency)
	}
	switch {
	case h.VisibleFrom == nil:
	case !h.VisibleFrom.Before(h.EndsAt):
		warn(WarnNeverVisible, "visible_from is not before ends_at, so no shopper will see the sale while it runs")
	case h.EarlyAccess != nil && h.VisibleFrom.After(h.SellsFrom()):
		warn(WarnVisibleLate, "visible_from is after early access starts, so its audience misses the first %v", h.VisibleFrom.Sub(h.SellsFrom()))
	case h.VisibleFrom.After(h.StartsAt):
		warn(WarnVisibleLate, "visible_from is after starts_at, so shoppers miss the first %v of the sale", h.VisibleFrom.Sub(h.StartsAt))
	}
	switch {
	case r.current.EndedAt != nil && r.current.ETag() != r.next.ETag():
		warn(WarnAlreadyOver, "the sale was ended for good, and neither new dates nor new stock reopen it; use a new id")
	case !h.EndsAt.After(r.now):
		warn(WarnAlreadyOver, "ends_at, %s, is in the past, so nothing will be sold", h.EndsAt.Format(time.RFC3339))
	}
	if hasHTML(h.Title, h.Description) {
		warn(WarnHTMLInText, causeHTML)
	}
	return warnings
}

const causeHTML = "the title or description holds HTML, which shoppers will see as it is written; use plain text"

var htmlMarkup = regexp.MustCompile(`(?i)</[a-z][a-z0-9]*>|<(p|br|hr|li|img|div|span)(\s[^<>]*)?/?>|&([a-z]{2,8}|#[0-9]{2,6}|#x[0-9a-f]{2,5});`)

func hasHTML(title, description string) bool {
	return htmlMarkup.MatchString(title) || htmlMarkup.MatchString(description)
}

// itemChecks each get an item as it is, which is the zero Item for a new one, and as it will be.
var itemChecks = []struct {
	code    WarningCode
	cause   string
	applies func(r review, before, item Item) bool
}{
	{WarnHTMLInText, causeHTML, func(_ review, _, item Item) bool { return hasHTML(item.Title, item.Description) }},
	{WarnOneCouponPerOrder, "max_quantity lets a shopper pay for several units, but an order gets one coupon, worth no more than for one unit; set the coupon's per to unit",
		func(_ review, _, item Item) bool {
			return item.Coupon.Count(item.MaxQuantity) == 1 && item.Price > 0 && item.MaxQuantity > 1
		}},
	{WarnCouponExpiresEarly, "the coupon's expires_at is in the past, so the item is not sold",
		func(r review, _, item Item) bool { return expiresBefore(item, r.now) }},
	{WarnCouponExpiresEarly, "the coupon's expires_at is before the sale and its time to pay are over; the item is not sold from then on",
		func(r review, _, item Item) bool {
			return !expiresBefore(item, r.now) && expiresBefore(item, r.lastConfirmation(item))
		}},
	{WarnCouponRemoved, "the coupon is removed, and the item sells on without one",
		func(_ review, before, item Item) bool { return before.Coupon != nil && item.Coupon == nil }},
	{WarnIssuedCouponsUnchanged, "the coupon changes for new orders only; those already won keep their terms, and issued coupons can be voided or extended",
		func(r review, before, item Item) bool {
			return r.tallies[item.ID].Taken() > 0 && before.Coupon != nil && !reflect.DeepEqual(before.Coupon, item.Coupon)
		}},
}

func expiresBefore(item Item, moment time.Time) bool {
	return item.Coupon != nil && item.Coupon.ExpiresAt != nil && item.Coupon.ExpiresAt.Before(moment)
}

// lastConfirmation is when the last order of the item can get its coupon.
func (r review) lastConfirmation(item Item) time.Time {
	if item.Price == 0 {
		return r.next.EndsAt
	}
	return r.next.EndsAt.Add(time.Duration(r.next.PayWithinSeconds+r.next.GraceSeconds) * time.Second)
}

func (r review) ofItems() (warnings []Warning) {
	stored := make(map[string]Item, len(r.current.Items))
	for _, item := range r.current.Items {
		stored[item.ID] = item
	}
	warn := func(code WarningCode, names []string, cause string) {
		if len(names) == 1 {
			warnings = append(warnings, Warnf(code, "item %s: %s", names[0], cause))
		} else if len(names) > 1 {
			warnings = append(warnings, Warnf(code, "items %s: %s", ListSome(names), cause))
		}
	}
	for _, check := range itemChecks {
		var ids []string
		for _, item := range r.next.Items {
			if check.applies(r, stored[item.ID], item) {
				ids = append(ids, item.ID)
			}
		}
		warn(check.code, ids, check.cause)
	}
	warn(WarnSimilarItemID, lookalikes(r.next.Items, stored), "this is a new item, which goes on sale beside the other; ids must match exactly")
	return warnings
}

// lookalikes names the new items whose id is probably meant as that of an item that stays.
func lookalikes(items []Item, stored map[string]Item) (names []string) {
	staying := map[string]string{}
	for _, item := range items {
		if _, stays := stored[item.ID]; stays {
			staying[LooseID(item.ID)] = item.ID
		}
	}
	for _, item := range items {
		if _, stays := stored[item.ID]; !stays && staying[LooseID(item.ID)] != "" {
			names = append(names, fmt.Sprintf("%s (like %s)", item.ID, staying[LooseID(item.ID)]))
		}
	}
	return names
}

var idSeparators = strings.NewReplacer("-", "", "_", "")

// LooseID drops what people and spreadsheets change in an id without meaning
// to: its case, its separators and its leading zeros.
func LooseID(id string) string {
	return strings.TrimLeft(idSeparators.Replace(strings.ToLower(id)), "0")
}
