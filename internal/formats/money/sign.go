package money

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	iso4217 "github.com/bojanz/currency"
	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// everydaySigns are in use, but are not the symbol that CLDR has for any place.
var everydaySigns = map[string][]string{
	"CNY": {"元", "RMB"}, "JPY": {"円"}, "TWD": {"元", "NT$"}, "KRW": {"원"}, "SGD": {"S$"}, "AUD": {"AU$"}, "CAD": {"C$"},
	"CHF": {"Fr", "SFr"}, "INR": {"Rs"}, "RUB": {"руб", "р"}, "USD": {"US$"}, "TRY": {"TL"}, "UAH": {"грн"}, "VND": {"đ"},
}

// signs has each currency's international symbols, and those of the places that use it.
var signs = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, code := range iso4217.GetCurrencyCodes() {
		if unit, err := currency.ParseISO(code); err == nil {
			all[code] = []string{fmt.Sprint(currency.Symbol(unit)), fmt.Sprint(currency.NarrowSymbol(unit))}
		}
	}
	for place := currency.Query(); place.Next(); {
		region := place.Region().String()
		spoken, _ := language.Make("und-" + region).Base()
		if code, found := iso4217.ForCountryCode(region); found {
			local, _ := iso4217.GetSymbol(code, iso4217.NewLocale(spoken.String()+"-"+region))
			all[code] = append(all[code], local)
		}
	}
	return all
})

// IsSign reports whether sign, written beside an amount, can stand for the currency.
func IsSign(sign, code string) bool {
	code, sign = strings.ToUpper(code), bareSign(sign)
	matches := func(known string) bool { return strings.EqualFold(bareSign(known), sign) }
	return matches(code) || slices.ContainsFunc(everydaySigns[code], matches) || slices.ContainsFunc(signs()[code], matches)
}

func bareSign(sign string) string { return strings.TrimRight(norm.NFKC.String(sign), ".\u200f") }
