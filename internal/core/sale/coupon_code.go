package sale

import (
	"crypto/rand"
	"strings"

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

// NormalizeCouponCode undoes what typing and pasting do to a code. Case, width and
// look-alike letters do not count, nor does anything but Latin letters and digits:
// spaces, dashes, quotes, a chat's markup or invisible characters.
func NormalizeCouponCode(typed string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case 'A' <= r && r <= 'Z' || '0' <= r && r <= '9':
			return r
		default:
			return -1
		}
	}, strings.ToUpper(norm.NFKC.String(typed)))
}
