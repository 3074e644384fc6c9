package sale

import (
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	crockford        = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	couponCodeLength = 16
)

// NewCouponCode returns 79 random bits in Crockford base 32. The first symbol is
// from G to Z, so no spreadsheet takes the code for a number.
func NewCouponCode() string {
	var code [couponCodeLength]byte
	_, _ = rand.Read(code[:]) // crypto/rand does not fail.
	code[0] |= 16
	for i, b := range code {
		code[i] = crockford[b%32]
	}
	return string(code[:])
}

// MayBeMinted reports whether NewCouponCode could have returned the code.
func MayBeMinted(code string) bool {
	return len(code) == couponCodeLength && strings.Trim(code, crockford) == ""
}

// NormalizeCouponCode undoes what typing and pasting do to a code. Case, width and
// look-alike letters do not count, nor does anything but Latin letters and digits:
// spaces, dashes, quotes, a chat's markup or invisible characters.
func NormalizeCouponCode(typed string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, LooseCouponCode(typed))
}

// LooseCouponCode is NormalizeCouponCode for a shop's own code, in which other scripts count too.
func LooseCouponCode(typed string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		default:
			return -1
		}
	}, strings.ToUpper(norm.NFKC.String(typed)))
}
