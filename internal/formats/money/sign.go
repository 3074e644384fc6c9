package money

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/currency"
)

// localSigns are in everyday use but not among the international symbols.
var localSigns = map[string][]string{
	"CNY": {"元", "RMB"}, "JPY": {"円"}, "TWD": {"元"}, "KRW": {"원"},
	"CHF": {"Fr", "SFr"}, "INR": {"Rs"}, "RUB": {"руб", "р"}, "USD": {"US$"},
}

// IsSign reports whether sign, written beside an amount, can stand for the currency.
func IsSign(sign, code string) bool {
	code = strings.ToUpper(code)
	signs := append([]string{code}, localSigns[code]...)
	if unit, err := currency.ParseISO(code); err == nil {
		signs = append(signs, fmt.Sprint(currency.Symbol(unit)), fmt.Sprint(currency.NarrowSymbol(unit)))
	}
	sign = strings.TrimSuffix(sign, ".")
	return slices.ContainsFunc(signs, func(known string) bool { return strings.EqualFold(known, sign) })
}
