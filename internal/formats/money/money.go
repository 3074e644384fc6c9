// Package money converts between a currency's minor units, in which all amounts
// are kept, and the major units that people write. No amount passes through a float.
package money

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	iso4217 "github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
)

// UsualDigits is the number of decimal places of most currencies, and of any
// code that ISO 4217 does not list.
const UsualDigits = 2

var plainDecimal = regexp.MustCompile(`^(-?[0-9]+)(?:\.([0-9]+))?$`)

// Known reports whether ISO 4217 lists the currency.
func Known(currency string) bool {
	_, known := iso4217.GetDigits(strings.ToUpper(currency))
	return known
}

// Digits returns the currency's decimal places in ISO 4217. Browsers'
// Intl.NumberFormat has other figures for some, such as IQD and IDR.
func Digits(currency string) int {
	if digits, known := iso4217.GetDigits(strings.ToUpper(currency)); known {
		return int(digits)
	}
	return UsualDigits
}

// UnusualDigits lists the currencies that do not have UsualDigits.
func UnusualDigits() map[string]int {
	unusual := map[string]int{}
	for _, currency := range iso4217.GetCurrencyCodes() {
		if digits := Digits(currency); digits != UsualDigits {
			unusual[currency] = digits
		}
	}
	return unusual
}

// Parse turns major units, written like 499 or 2.40, into minor units. It never rounds.
func Parse(major, currency string) (int64, error) {
	parts := plainDecimal.FindStringSubmatch(major)
	if parts == nil {
		return 0, errors.New("is not an amount such as 499.00")
	}
	digits, fraction := Digits(currency), strings.TrimRight(parts[2], "0")
	if len(fraction) > digits {
		return 0, fmt.Errorf("has more than the %d decimal places of %s; if a formula gives it, put that in ROUND(…, %[1]d)", digits, strings.ToUpper(currency))
	}
	minor, err := strconv.ParseInt(parts[1]+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return minor, nil
}

// Format writes minor units as major units, with all decimal places and no currency sign.
func Format(minor int64, currency string) string {
	return apd.New(minor, -int32(Digits(currency))).Text('f')
}
