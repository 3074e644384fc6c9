package sale

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Resembles reports whether a name is within that many slips of a known one. A slip
// is a letter that is wrong, missing, added or out of place. Case, separators and
// a final "id" cost nothing.
func Resembles(given, known string, slips int) bool {
	if len(given) > 2*len(known)+len("_id") {
		return false
	}
	given, known = squeeze(given), squeeze(known)
	return countSlips(given, known) <= slips || countSlips(strings.TrimSuffix(given, "id"), strings.TrimSuffix(known, "id")) <= slips
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func squeeze(name string) string { return separators.Replace(strings.ToLower(name)) }

func countSlips(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}
