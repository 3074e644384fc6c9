package sale

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// Fields that the admin's GET adds, and that may therefore be sent back.
var (
	readOnlyActivityFields = []string{"state", "paused", "ended_at", "archived_at", "source", "revision", "has_orders", "warnings"}
	readOnlyItemFields     = []string{"state", "paused", "available", "held", "sold", "next_release_at", "unused_codes", "waiting", "entries"}
)

// ParseDefinition reads an activity from JSON, refusing unknown fields, and
// normalizes it. If id is empty, the document must give one; otherwise the two
// must agree. Its error is a *FieldError.
func ParseDefinition(id string, document []byte) (Definition, error) {
	d := Definition{ID: id, Header: DefaultHeader()}
	if !utf8.Valid(document) {
		return d, Invalid("body", "must be UTF-8")
	}
	var items, pools []json.RawMessage
	var audience, earlyAccess, draw json.RawMessage
	o := openObject("", bytes.TrimPrefix(document, []byte("\ufeff")))
	optional(o, "id", &d.ID)
	required(o, "title", &d.Title)
	optional(o, "description", &d.Description)
	optional(o, "image_url", &d.ImageURL)
	required(o, "starts_at", &d.StartsAt)
	required(o, "ends_at", &d.EndsAt)
	optional(o, "visible_from", &d.VisibleFrom)
	required(o, "currency", &d.Currency)
	optional(o, "pay_within_seconds", &d.PayWithinSeconds)
	optional(o, "grace_seconds", &d.GraceSeconds)
	optional(o, "limit_scope", &d.LimitScope)
	optional(o, "challenge", &d.Challenge)
	optional(o, "enabled", &d.Enabled)
	optional(o, "rehearsal", &d.Rehearsal)
	parseAllowance(o, &d.MaxPerShopper)
	optional(o, "pools", &pools)
	optional(o, "audience", &audience)
	optional(o, "early_access", &earlyAccess)
	optional(o, "draw", &draw)
	optional(o, "waitlist", &d.Waitlist)
	if optional(o, "offer_seconds", &d.OfferSeconds) && d.OfferSeconds == 0 {
		o.fail("offer_seconds", "must be at least 1; leave it out for pay_within_seconds")
	}
	required(o, "items", &items)
	if err := o.close(readOnlyActivityFields); err != nil {
		return d, err
	}
	if id != "" && d.ID != id {
		return d, Invalid("id", "must be %q, as in the URL", id)
	}
	var errs [4]error
	d.Pools, errs[0] = parsePools(pools)
	d.Audience, errs[1] = parseAudience("", audience)
	d.EarlyAccess, errs[2] = parseEarlyAccess(earlyAccess)
	d.Draw, errs[3] = parseDraw(draw)
	if err := cmp.Or(errs[:]...); err != nil {
		return d, err
	}
	for n, raw := range items {
		item, err := parseItem(fmt.Sprintf("items[%d].", n), raw, d.Currency)
		if err != nil {
			return d, err
		}
		d.Items = append(d.Items, item)
	}
	return d.Normalize()
}

func parseItem(path string, document []byte, currency string) (Item, error) {
	item := DefaultItem()
	var coupon, audience json.RawMessage
	var releases []json.RawMessage
	o := openObject(path, document)
	required(o, "id", &item.ID)
	optional(o, "sku", &item.SKU)
	optional(o, "title", &item.Title)
	optional(o, "description", &item.Description)
	optional(o, "image_url", &item.ImageURL)
	required(o, "price", &amount{&item.Price, currency})
	optional(o, "pool", &item.Pool)
	if item.Pool == "" {
		required(o, "stock", (*int64)(&item.Stock))
	} else if !optional(o, "stock", (*int64)(&item.Stock)) {
		item.Stock = NoOwnStock
	}
	parseAllowance(o, &item.MaxPerShopper)
	optional(o, "releases", &releases)
	optional(o, "audience", &audience)
	optional(o, "max_quantity", &item.MaxQuantity)
	optional(o, "overbook", &item.Overbook)
	optional(o, "enabled", &item.Enabled)
	optional(o, "coupon", &coupon)
	var errs [2]error
	item.Releases, errs[0] = parseReleases(path, releases)
	item.Audience, errs[1] = parseAudience(path, audience)
	if err := cmp.Or(o.close(readOnlyItemFields), errs[0], errs[1]); err != nil || coupon == nil {
		return item, err
	}
	var err error
	item.Coupon, err = parseCoupon(path+"coupon.", coupon, currency)
	return item, err
}
