package sale

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"
)

// Fields that the admin's GET adds, and that may therefore be sent back.
var (
	readOnlyActivityFields = []string{"state", "paused", "ended_at", "archived_at", "source", "revision", "warnings"}
	readOnlyItemFields     = []string{"state", "paused", "available", "held", "sold"}
)

// ParseDefinition reads an activity from JSON, refusing unknown fields, and
// normalizes it. If id is empty, the document must give one; otherwise the two
// must agree. Its error is a *FieldError.
func ParseDefinition(id string, document []byte) (Definition, error) {
	d := Definition{ID: id, Header: DefaultHeader()}
	if !utf8.Valid(document) {
		return d, Invalid("body", "must be UTF-8")
	}
	var items []json.RawMessage
	o := openObject("", document)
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
	required(o, "items", &items)
	if err := o.close(readOnlyActivityFields); err != nil {
		return d, err
	}
	if id != "" && d.ID != id {
		return d, Invalid("id", "must be %q, as in the URL", id)
	}
	for n, raw := range items {
		item, err := parseItem(fmt.Sprintf("items[%d].", n), raw)
		if err != nil {
			return d, err
		}
		d.Items = append(d.Items, item)
	}
	return d.Normalize()
}

func parseItem(path string, document []byte) (Item, error) {
	item := DefaultItem()
	var coupon json.RawMessage
	o := openObject(path, document)
	required(o, "id", &item.ID)
	optional(o, "title", &item.Title)
	optional(o, "description", &item.Description)
	optional(o, "image_url", &item.ImageURL)
	required(o, "price", &item.Price)
	required(o, "stock", &item.Stock)
	optional(o, "max_quantity", &item.MaxQuantity)
	optional(o, "overbook", &item.Overbook)
	optional(o, "enabled", &item.Enabled)
	optional(o, "coupon", &coupon)
	if err := o.close(readOnlyItemFields); err != nil || coupon == nil {
		return item, err
	}
	item.Coupon = &CouponTerms{}
	o = openObject(path+"coupon.", coupon)
	required(o, "value", &item.Coupon.Value)
	optional(o, "expires_at", &item.Coupon.ExpiresAt)
	return item, o.close(nil)
}

// object reads a JSON object field by field, because encoding/json does not
// name the field for a bad time, a missing value or an element of a list.
type object struct {
	path   string
	unread map[string]json.RawMessage
	err    error
}

func openObject(path string, document []byte) *object {
	o := &object{path: path}
	err := json.Unmarshal(document, &o.unread)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		o.err = Invalid("body", "is not JSON: %v at byte %d", syntax, syntax.Offset)
	} else if err != nil || o.unread == nil {
		field := "body"
		if path != "" {
			field = path[:len(path)-1]
		}
		o.err = Invalid(field, "must be a JSON object")
	}
	return o
}

func optional[T any](o *object, name string, into *T) (found bool) {
	raw, found := o.unread[name]
	delete(o.unread, name)
	if !found || string(raw) == "null" {
		return false
	}
	if json.Unmarshal(raw, into) != nil && o.err == nil {
		o.err = Invalid(o.path+name, "must be %s", describeType(into))
	}
	return true
}

func required[T any](o *object, name string, into *T) {
	if !optional(o, name, into) && o.err == nil {
		o.err = Invalid(o.path+name, "is required")
	}
}

// close reports an unknown field first: a misspelt name explains a missing one.
func (o *object) close(ignored []string) error {
	for _, name := range slices.Sorted(maps.Keys(o.unread)) {
		if !slices.Contains(ignored, name) {
			return Invalid(o.path+name, "is not a known field")
		}
	}
	return o.err
}

func describeType(target any) string {
	switch target.(type) {
	case *int64:
		return "a whole number"
	case *time.Time, **time.Time:
		return "an RFC 3339 time with an offset, such as 2027-01-10T10:00:00+08:00"
	case *Switch:
		return "true or false"
	case *[]json.RawMessage:
		return "a list"
	default:
		return "a string"
	}
}
