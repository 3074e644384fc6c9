package token

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"flashsale/internal/core/sale"
)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// InAudience reports whether a token has the claim that an audience asks for.
// Everyone is in a nil audience. The token must have passed Verify.
func InAudience(token string, audience *sale.Audience) bool {
	if audience == nil {
		return true
	}
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, _ := strictBase64.DecodeString(payload) // Verify has decoded it before.
	value := findClaim(gjson.ParseBytes(claims), audience.Claim)
	wanted := func(value gjson.Result) bool {
		if value.Type == gjson.String {
			return slices.Contains(audience.AnyOf, value.Str)
		}
		return value.Type != gjson.Null && value.Type != gjson.JSON && slices.Contains(audience.AnyOf, value.Raw)
	}
	return wanted(value) || value.IsArray() && slices.ContainsFunc(value.Array(), wanted)
}

func findClaim(value gjson.Result, claim string) gjson.Result {
	pointer, isPointer := strings.CutPrefix(claim, "/")
	if !isPointer {
		return value.Get(gjson.Escape(claim))
	}
	for name := range strings.SplitSeq(pointer, "/") {
		if value.Type != gjson.JSON { // Get would look for JSON inside a string.
			return gjson.Result{}
		}
		value = value.Get(gjson.Escape(pointerEscapes.Replace(name)))
	}
	return value
}

// claimTree is a claim that is to be signed: values, or an object of more claims.
type claimTree struct {
	values []string
	fields map[string]*claimTree
}

// nest puts each claim where findClaim will look for it.
func nest(claims map[string][]string) *claimTree {
	root := &claimTree{}
	for claim, values := range claims {
		tree := root
		for _, name := range ClaimPath(claim) {
			if tree.fields == nil {
				tree.fields = map[string]*claimTree{}
			}
			tree.fields[name] = cmp.Or(tree.fields[name], &claimTree{})
			tree = tree.fields[name]
		}
		tree.values = values
	}
	return root
}

// ClaimPath returns the names that lead to a claim, which is a name or a JSON pointer.
func ClaimPath(claim string) []string {
	pointer, isPointer := strings.CutPrefix(claim, "/")
	if !isPointer {
		return []string{claim}
	}
	names := strings.Split(pointer, "/")
	for n, name := range names {
		names[n] = pointerEscapes.Replace(name)
	}
	return names
}

func (t *claimTree) MarshalJSON() ([]byte, error) {
	switch {
	case t.fields != nil:
		return json.Marshal(t.fields)
	case len(t.values) == 1:
		return json.Marshal(t.values[0])
	default:
		return json.Marshal(t.values)
	}
}
