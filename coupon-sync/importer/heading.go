package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"flashsale/internal/formats/money"
)

const maxHeadingBytes = 100

var (
	// specs has each column under the key of every heading that means it.
	specs        = indexColumns()
	specKeys     = slices.Sorted(maps.Keys(specs))
	headingNote  = regexp.MustCompile(`^(.*?)[(\[](.*)[)\]][ *:]*$|^([^\p{Sc}]*)(\p{Sc})[ *:]*$`)
	currencySign = regexp.MustCompile(`^[A-Z]{0,2}\p{Sc}$`)
)

func indexColumns() map[string]columnSpec {
	all := []columnSpec{{name: activityID}, {name: itemID}}
	for _, column := range activityColumns {
		all = append(all, column.columnSpec)
	}
	for _, column := range itemColumns {
		all = append(all, column.columnSpec)
	}
	byKey := map[string]columnSpec{}
	for _, spec := range all {
		byKey[keyOf(spec.name)], byKey[keyOf(cmp.Or(spec.alias, spec.name))] = spec, spec
	}
	return byKey
}

// keyOf drops all that differs between "Item ID", "item_id" and "itemId*".
func keyOf(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(heading))
}

// heading is the text above a column, parted from a note in brackets or a final currency sign.
type heading struct{ key, note string }

func parseHeading(text string) heading {
	if len(text) > maxHeadingBytes {
		return heading{}
	}
	if parts := headingNote.FindStringSubmatch(norm.NFKC.String(text)); parts != nil && parts[1]+parts[3] != "" {
		return heading{key: keyOf(parts[1] + parts[3]), note: strings.ToUpper(strings.TrimSpace(parts[2] + parts[4]))}
	}
	return heading{key: keyOf(text)}
}

func isKnownHeading(text string) bool { return specs[parseHeading(text).key].name != "" }

func (h heading) namesCurrency() bool {
	return h.note != "" && money.Known(h.note) || currencySign.MatchString(h.note)
}

// column is not found if the heading is another's, or has a note, such as
// "(cents)" or "(old)", that may change its meaning.
func (h heading) column() (_ columnSpec, found bool) {
	spec, found := specs[h.key]
	return spec, found && (h.note == "" || h.note == "REQUIRED" || h.note == "OPTIONAL" || spec.kind == moneyKind && h.namesCurrency())
}

// resembles allows for a slip of the finger, and for a missing or added prefix
// as in "title" and "item price". "Coupon" and "value" resemble coupon_value.
func resembles(written, key string) bool {
	bare := func(key string) string { return strings.TrimPrefix(strings.TrimPrefix(key, "activity"), "item") }
	const lettersPerSlip = 5
	sameLetters := len(written) == len(key) && slices.Equal(slices.Sorted(slices.Values([]byte(written))), slices.Sorted(slices.Values([]byte(key))))
	return written == bare(key) || bare(written) == key || sameLetters || key == written+"value" || key == "coupon"+written ||
		levenshtein.ComputeDistance(written, key) <= min(2, len(key)/lettersPerSlip)
}
