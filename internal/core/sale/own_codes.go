package sale

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of a shop's own codes.
const (
	MaxCodeBytes = 64
	// MaxUnusedCodes is for each item.
	MaxUnusedCodes = 1_000_000
)

// CodeSource says who makes a coupon's codes.
type CodeSource string

// A normalized definition leaves CodesMinted out.
const (
	CodesMinted CodeSource = "minted"
	CodesOwn    CodeSource = "own"
)

// OwnCodesPer says what gets one of the shop's own codes, and is empty if nothing does. The terms may be nil.
func (t *CouponTerms) OwnCodesPer() CouponsPer {
	if t == nil || t.Codes != CodesOwn {
		return ""
	}
	return cmp.Or(t.Per, PerOrder)
}

// OwnCodesFor counts the shop's own codes that an order of that many units gets.
func (t *CouponTerms) OwnCodesFor(quantity int64) int64 {
	if t.OwnCodesPer() == "" {
		return 0
	}
	return t.Count(quantity)
}

// CodesFixed refuses to change how an item that has orders uses the shop's own codes.
func CodesFixed(itemID string) error {
	return FixedByOrders("whether item " + itemID + " has the shop's own codes, and what gets one,")
}

// CheckOwnCode says why a text cannot be a code.
func CheckOwnCode(code string) error {
	switch {
	case len(code) > MaxCodeBytes:
		return fmt.Errorf("is over %d bytes", MaxCodeBytes)
	case strings.ContainsFunc(code, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }):
		return errors.New("holds an invisible or damaged character")
	case LooseCouponCode(code) == "":
		return errors.New("has no letter or digit")
	default:
		return nil
	}
}

// UploadedCodes says what became of an upload.
type UploadedCodes struct {
	Added int64 `json:"added"`
	// Duplicates were known already, from this or any other item, or came twice.
	Duplicates int64 `json:"duplicates"`
	// Unused counts the item's codes that have not been given out.
	Unused int64 `json:"unused"`
}

// CodeTally counts the shop's own codes of an item.
type CodeTally struct {
	// Reserved codes are kept for the unpaid orders.
	Uploaded, Issued, Reserved int64
	CodeLimits
}

// CodeLimits are how far the codes reach, in terms that the gate counts anyway. A
// code for each unit bounds the units that are taken, and one for each order the
// orders ever won. Storing or confirming a win moves neither, so they also hold
// for a gate that is ahead of the ledger.
type CodeLimits struct{ Units, Orders int64 }

// Unused counts the codes that have not been given out.
func (c CodeTally) Unused() int64 { return c.Uploaded - c.Issued }

// Spare counts the codes that no order has or waits for.
func (c CodeTally) Spare() int64 { return c.Unused() - c.Reserved }

// ReckonCodeLimits works the limits out from a tally of stored orders.
func (t Tally) ReckonCodeLimits() CodeLimits {
	if t.Codes.Uploaded == 0 {
		return CodeLimits{}
	}
	return CodeLimits{Units: t.Codes.Spare() + t.Taken(), Orders: t.Codes.Spare() + t.Orders}
}

// codeRoom returns how many more units there are codes for, as code_room in lua/stock.lua does.
func (i *ItemStock) codeRoom() int64 {
	switch i.ownCodesPer {
	case PerUnit:
		return max(i.Codes.Units-i.Taken(), 0)
	case PerOrder:
		return max(i.Codes.Orders-i.Orders, 0) * i.maxQuantity
	default:
		return math.MaxInt64
	}
}
