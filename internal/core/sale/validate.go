package sale

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits of a definition.
const (
	MaxItems          = 1000
	MaxStock          = 100_000_000
	MaxIDBytes        = 64
	MaxShopperIDBytes = 128
	MaxSKUBytes       = 128
	// MaxMoney keeps every amount exact in a JavaScript number.
	MaxMoney = 1<<53 - 1

	maxSeconds          = 366 * 24 * 60 * 60
	maxTitleRunes       = 300
	maxDescriptionRunes = 5000
	maxURLBytes         = 2048
)

var (
	idPattern       = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	itemIDPattern   = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9_.-]{0,63}$`)
	currencyPattern = regexp.MustCompile(`^[A-Za-z]{3}$`)
)

// CheckID refuses what cannot be the id of an activity.
func CheckID(field, id string) error {
	if !idPattern.MatchString(id) {
		return Invalid(field, "must be 1 to 64 letters, digits, '_' or '-'")
	}
	return nil
}

// CheckItemID also allows points, as SKUs have them. One in front could make the
// path segment "..", which clients and proxies resolve.
func CheckItemID(field, id string) error {
	return require(field, itemIDPattern.MatchString(id), "must be 1 to 64 letters, digits, '_', '-' or '.', and not start with '.'")
}

// CheckSKU refuses what cannot be a shop's own name for an item.
func CheckSKU(field, sku string) error {
	return require(field, len(sku) <= MaxSKUBytes && utf8.ValidString(sku), "must be at most 128 bytes of UTF-8")
}

// ValidShopperID reports whether id is 1 to 128 bytes of UTF-8.
func ValidShopperID(id string) bool {
	return id != "" && len(id) <= MaxShopperIDBytes && utf8.ValidString(id)
}

// NormalizeCurrency returns a three-letter currency code in upper case.
func NormalizeCurrency(code string) (string, error) {
	if !currencyPattern.MatchString(code) {
		return "", Invalid("currency", "must be a three-letter ISO 4217 code, such as CNY")
	}
	return strings.ToUpper(code), nil
}

// Normalize checks the definition and returns it in canonical form, sharing no
// memory with d. Its error is a *FieldError.
func (d Definition) Normalize() (Definition, error) {
	if faults := leaves(d.normalize()); len(faults) > 0 {
		return d, faults[0]
	}
	return d, nil
}

// Faults lists all that Normalize would refuse, of which it reports the first.
func (d Definition) Faults() []*FieldError { return leaves(d.normalize()) }

func leaves(err error) (faults []*FieldError) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			faults = append(faults, leaves(each)...)
		}
	} else if fault, ok := errors.AsType[*FieldError](err); ok {
		faults = append(faults, fault)
	}
	return faults
}

func (d *Definition) normalize() error {
	errs := []error{CheckID("id", d.ID), d.Header.normalize()}
	if len(d.Items) == 0 || len(d.Items) > MaxItems {
		return errors.Join(append(errs, Invalid("items", "must hold 1 to %d items", MaxItems))...)
	}
	d.Items = slices.Clone(d.Items)
	seen := make(map[string]bool, len(d.Items))
	for n := range d.Items {
		item, path := &d.Items[n], fmt.Sprintf("items[%d].", n)
		if errs = append(errs, item.normalize(path, &d.Header)); seen[item.ID] {
			errs = append(errs, Invalid(path+"id", "%q is used twice", item.ID))
		}
		seen[item.ID] = true
	}
	return errors.Join(errs...)
}

func (h *Header) normalize() error {
	h.Enabled = normalSwitch(h.Enabled)
	var currencyErr error
	h.Currency, currencyErr = NormalizeCurrency(h.Currency)
	h.StartsAt, h.EndsAt, h.VisibleFrom = h.StartsAt.UTC(), h.EndsAt.UTC(), inUTC(h.VisibleFrom)
	return errors.Join(
		require("title", strings.TrimSpace(h.Title) != "", "is required"),
		checkTexts("", h.Title, h.Description, h.ImageURL),
		checkTime("starts_at", &h.StartsAt),
		checkTime("ends_at", &h.EndsAt),
		checkTime("visible_from", h.VisibleFrom),
		require("ends_at", h.EndsAt.After(h.StartsAt), "must be after starts_at"),
		currencyErr,
		checkRange("pay_within_seconds", h.PayWithinSeconds, 1, maxSeconds),
		checkRange("grace_seconds", h.GraceSeconds, 0, maxSeconds),
		require("limit_scope", h.LimitScope == ScopeItem || h.LimitScope == ScopeActivity, `must be "item" or "activity"`),
		require("challenge", h.Challenge == ChallengeNone || h.Challenge == ChallengeCaptcha, `must be "none" or "captcha"`),
		h.checkAllowance("", h.MaxPerShopper),
		h.normalizePools(),
		normalizeAudience("", &h.Audience),
		h.normalizeEarlyAccess(),
		h.normalizeLine(),
	)
}

func (i *Item) normalize(path string, h *Header) error {
	i.Enabled = normalSwitch(i.Enabled)
	if i.Title == "" {
		i.Title = i.ID
	}
	return errors.Join(
		CheckItemID(path+"id", i.ID),
		checkTexts(path, i.Title, i.Description, i.ImageURL),
		CheckSKU(path+"sku", i.SKU),
		h.checkStock(path, *i),
		i.normalizeReleases(path, h),
		normalizeAudience(path, &i.Audience),
		h.checkAllowance(path, i.MaxPerShopper),
		checkRange(path+"max_quantity", i.MaxQuantity, 1, MaxStock),
		checkRange(path+"price", i.Price, 0, MaxMoney/max(i.MaxQuantity, 1)),
		checkRange(path+"overbook", i.Overbook, 0, MaxStock),
		require(path+"overbook", i.Overbook == 0 || i.Price > 0, "must be 0 at price 0, where every win is sold at once"),
		i.normalizeCoupon(path),
	)
}

func checkTexts(path, title, description, imageURL string) error {
	return errors.Join(
		checkText(path+"title", title, maxTitleRunes),
		checkText(path+"description", description, maxDescriptionRunes),
		require(path+"image_url", imageURL == "" || IsWebURL(imageURL), "must be an http or https URL of at most 2048 bytes"),
	)
}

func checkText(field, text string, maxRunes int) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxRunes {
		return Invalid(field, "must be UTF-8 text of at most %d characters", maxRunes)
	}
	return nil
}

// ParseWebURL accepts an http or https URL of a usable length.
func ParseWebURL(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && len(text) <= maxURLBytes && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// IsWebURL reports whether ParseWebURL accepts text.
func IsWebURL(text string) bool {
	_, ok := ParseWebURL(text)
	return ok
}

func checkTime(field string, t *time.Time) error {
	switch {
	case t == nil:
		return nil
	case t.IsZero():
		return Invalid(field, "is required")
	default:
		return require(field, t.Unix() > 0 && t.Year() <= 9999, "must be between the years 1970 and 9999")
	}
}

func checkRange(field string, value, lowest, highest int64) error {
	if value < lowest || value > highest {
		return Invalid(field, "must be from %d to %d", lowest, highest)
	}
	return nil
}

func require(field string, holds bool, cause string) error {
	if holds {
		return nil
	}
	return &FieldError{Field: field, Cause: cause}
}

func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
