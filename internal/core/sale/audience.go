package sale

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxAudienceValues = 1000
	maxClaimRunes     = 256
)

// Audience is the shoppers whose token has a claim with one of some values.
type Audience struct {
	// Claim is a name, or a JSON pointer if it starts with a slash.
	Claim string   `json:"claim"`
	AnyOf []string `json:"any_of,omitempty"`
	// Label tells shoppers who is meant.
	Label string `json:"label,omitempty"`
}

// EarlyAccess lets an audience claim before the start.
type EarlyAccess struct {
	StartsAt time.Time `json:"starts_at"`
	Audience *Audience `json:"audience"`
}

// SellsFrom is when the first shoppers may claim.
func (h *Header) SellsFrom() time.Time {
	if h.EarlyAccess != nil {
		return h.EarlyAccess.StartsAt
	}
	return h.StartsAt
}

// Public is the audience as shoppers see it: without its values, which may be a guest list.
func (a *Audience) Public() *Audience {
	if a == nil {
		return nil
	}
	return &Audience{Claim: a.Claim, Label: a.Label}
}

// Public is the header as shoppers see it.
func (h *Header) Public() Header {
	public := *h
	if public.Audience = h.Audience.Public(); h.EarlyAccess != nil {
		public.EarlyAccess = &EarlyAccess{StartsAt: h.EarlyAccess.StartsAt, Audience: h.EarlyAccess.Audience.Public()}
	}
	return public
}

// Exclusion says why a shopper is not eligible.
type Exclusion string

// The exclusions.
const (
	ExcludedByBlock    Exclusion = "blocked"
	ExcludedByAudience Exclusion = "audience"
)

// Eligibility is what one shopper may claim in an activity.
type Eligibility struct {
	// EarlyAccess says that they are in its audience.
	EarlyAccess bool              `json:"early_access"`
	Items       []ItemEligibility `json:"items"`
}

// ItemEligibility is what one shopper may claim of an item.
type ItemEligibility struct {
	ItemID   string    `json:"item_id"`
	Eligible bool      `json:"eligible"`
	Reason   Exclusion `json:"reason,omitempty"`
	// Remaining is what their allowance leaves, and nil if there is none.
	Remaining *int64 `json:"remaining"`
}

// claimValue is text, also if it is written as true or 42, as YAML makes of those words.
type claimValue string

func (v *claimValue) read(raw json.RawMessage) error {
	switch raw[0] {
	case '"':
		return json.Unmarshal(raw, (*string)(v))
	case '{', '[', 'n':
		return errors.New("must be a string")
	default:
		*v = claimValue(raw)
		return nil
	}
}

func parseAudience(path string, document json.RawMessage) (*Audience, error) {
	if document == nil {
		return nil, nil
	}
	var values []json.RawMessage
	a, o := &Audience{}, openObject(path+"audience.", document)
	required(o, "claim", &a.Claim)
	required(o, "any_of", &values)
	optional(o, "label", &a.Label)
	for n, raw := range values {
		var value claimValue
		if err := value.read(raw); err != nil {
			o.fail(fmt.Sprintf("any_of[%d]", n), err.Error())
		}
		a.AnyOf = append(a.AnyOf, string(value))
	}
	return a, o.close(nil)
}

func parseEarlyAccess(document json.RawMessage) (_ *EarlyAccess, err error) {
	if document == nil {
		return nil, nil
	}
	var audience json.RawMessage
	early, o := &EarlyAccess{}, openObject("early_access.", document)
	required(o, "starts_at", &early.StartsAt)
	required(o, "audience", &audience)
	if err := o.close(nil); err != nil {
		return nil, err
	}
	early.Audience, err = parseAudience("early_access.", audience)
	return early, err
}

var badPointer = regexp.MustCompile(`^/.*~([^01]|$)`)

// normalizeAudience checks an audience, if there is one, and replaces it with a copy.
func normalizeAudience(path string, audience **Audience) error {
	if *audience == nil {
		return nil
	}
	a, path := **audience, path+"audience."
	a.AnyOf, *audience = slices.Clone(a.AnyOf), &a
	return cmp.Or(
		require(path+"claim", strings.TrimSpace(a.Claim) != "", "is required"),
		checkText(path+"claim", a.Claim, maxClaimRunes),
		require(path+"claim", !badPointer.MatchString(a.Claim), "is a JSON pointer, in which ~ is written ~0 and / is written ~1"),
		require(path+"any_of", len(a.AnyOf) > 0 && len(a.AnyOf) <= maxAudienceValues, fmt.Sprintf("must hold 1 to %d values", maxAudienceValues)),
		checkClaimValues(path, a.AnyOf),
		checkText(path+"label", a.Label, maxTitleRunes),
	)
}

func checkClaimValues(path string, values []string) error {
	for n, value := range values {
		field := fmt.Sprintf("%sany_of[%d]", path, n)
		if err := cmp.Or(require(field, value != "", "must not be empty"), checkText(field, value, maxClaimRunes)); err != nil {
			return err
		}
	}
	return nil
}

func (h *Header) normalizeEarlyAccess() error {
	if h.EarlyAccess == nil {
		return nil
	}
	early := &EarlyAccess{StartsAt: h.EarlyAccess.StartsAt.UTC(), Audience: h.EarlyAccess.Audience}
	h.EarlyAccess = early
	return cmp.Or(
		require("early_access", h.Draw == nil, "cannot be used with a draw, whose entries come first"),
		normalizeAudience("early_access.", &early.Audience),
		require("early_access.audience", early.Audience != nil, "is required"),
		checkTime("early_access.starts_at", &early.StartsAt),
		require("early_access.starts_at", early.StartsAt.Before(h.StartsAt), "must be before starts_at"),
	)
}
