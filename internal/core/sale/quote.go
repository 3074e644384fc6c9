package sale

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Readings returns what a pasted id may stand for: itself, and itself without what
// a chat, a spreadsheet or a keyboard has added, as in #2136… and '2136….
func Readings(pasted string) []string {
	trimmed := strings.TrimFunc(pasted, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	bare := strings.TrimFunc(norm.NFKC.String(trimmed), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("#=`*<>(),.;:。", r)
	})
	return slices.DeleteFunc(slices.Compact([]string{pasted, trimmed, bare}), func(text string) bool { return text == "" })
}
