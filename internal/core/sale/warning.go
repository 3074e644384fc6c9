package sale

import (
	"fmt"
	"strings"
)

// WarningCode is the stable name of a warning, as clients see it.
type WarningCode string

// The warnings about a definition, and then those about the file that it came from.
const (
	WarnUnknownCurrency        WarningCode = "unknown_currency"
	WarnNeverVisible           WarningCode = "never_visible"
	WarnVisibleLate            WarningCode = "visible_late"
	WarnAlreadyOver            WarningCode = "already_over"
	WarnHTMLInText             WarningCode = "html_in_text"
	WarnSimilarItemID          WarningCode = "similar_item_id"
	WarnOneCouponPerOrder      WarningCode = "one_coupon_per_order"
	WarnCouponExpiresEarly     WarningCode = "coupon_expires_early"
	WarnCouponRemoved          WarningCode = "coupon_removed"
	WarnIssuedCouponsUnchanged WarningCode = "issued_coupons_unchanged"
	WarnItemWithdrawn          WarningCode = "item_withdrawn"
	WarnDrawWithAccounts       WarningCode = "draw_with_accounts"

	WarnIgnoredField    WarningCode = "ignored_field"
	WarnIgnoredColumn   WarningCode = "ignored_column"
	WarnIgnoredRow      WarningCode = "ignored_row"
	WarnIgnoredSheet    WarningCode = "ignored_sheet"
	WarnHiddenRows      WarningCode = "hidden_rows"
	WarnTakenOffSale    WarningCode = "taken_off_sale"
	WarnValueCleared    WarningCode = "value_cleared"
	WarnGuessedEncoding WarningCode = "guessed_encoding"
)

// Warning is something that was accepted, but is probably not what its author meant.
type Warning struct {
	Code WarningCode `json:"code"`
	// ActivityID is empty in a warning about a whole file.
	ActivityID string `json:"activity_id,omitempty"`
	Detail     string `json:"detail"`
}

// Warnf returns a warning with a formatted detail.
func Warnf(code WarningCode, format string, args ...any) Warning {
	return Warning{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (w Warning) String() string {
	if w.ActivityID == "" {
		return fmt.Sprintf("%s (%s)", w.Detail, w.Code)
	}
	return fmt.Sprintf("activity %s: %s (%s)", w.ActivityID, w.Detail, w.Code)
}

// ListSome joins names for a message, and only counts those past the twentieth.
func ListSome(names []string) string {
	const most = 20
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// RefuseWarnings is the refusal of a strict request, or nil if there are no warnings.
func RefuseWarnings(warnings []Warning) error {
	if len(warnings) == 0 {
		return nil
	}
	var texts []string
	for _, warning := range warnings {
		texts = append(texts, warning.String())
	}
	return &InputError{Detail: "strict is set, and there are warnings: " + ListSome(texts), Warnings: warnings}
}
