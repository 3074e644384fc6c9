package sale

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// object reads a JSON object field by field, because encoding/json does not
// name the field for a bad time, a missing value or an element of a list.
type object struct {
	path   string
	unread map[string]json.RawMessage
	known  []string
	err    error
}

func openObject(path string, document []byte) *object {
	o := &object{path: path, unread: map[string]json.RawMessage{}}
	if path == "" {
		if err := CheckJSON(document); err != nil {
			o.err = Invalid("body", "%v", err)
			return o
		}
	}
	// The document is valid JSON from here on.
	decoder := json.NewDecoder(bytes.NewReader(document))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		o.err = Invalid(cmp.Or(strings.TrimSuffix(path, "."), "body"), "must be a JSON object")
		return o
	}
	for decoder.More() {
		var value json.RawMessage
		key, _ := decoder.Token()
		_ = decoder.Decode(&value)
		name, _ := key.(string)
		if first, repeated := o.unread[name]; repeated && !bytes.Equal(first, value) {
			o.fail(name, "is given twice, with different values")
		}
		o.unread[name] = value
	}
	return o
}

// CheckJSON names the line and the character at which a document stops being JSON.
func CheckJSON(document []byte) error {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(document, new(json.RawMessage)))
	if !broken {
		return nil
	}
	at := max(syntax.Offset-1, 0)
	line := 1 + bytes.Count(document[:at], []byte("\n"))
	// The library would name only the first byte of a no-break space or a curly quote.
	if r, size := utf8.DecodeRune(document[at:]); size > 1 {
		return fmt.Errorf("line %d: not JSON: invalid character %s", line, NameCharacter(r))
	}
	return fmt.Errorf("line %d: not JSON: %w", line, syntax)
}

// NameCharacter shows a character that is invisible, or looks like another.
func NameCharacter(r rune) string {
	switch r {
	case '\u00a0':
		return "U+00A0 (a no-break space)"
	case '\t':
		return "U+0009 (a tab)"
	default:
		return fmt.Sprintf("%#U", r)
	}
}

func (o *object) fail(name, cause string) {
	if o.err == nil {
		o.err = &FieldError{Field: o.path + name, Cause: cause}
	}
}

func optional[T any](o *object, name string, into *T) (found bool) {
	raw, found := o.unread[name]
	delete(o.unread, name)
	o.known = append(o.known, name)
	if !found || string(raw) == "null" {
		return false
	}
	if err := readValue(raw, into); err != nil {
		o.fail(name, err.Error())
	}
	return true
}

func required[T any](o *object, name string, into *T) {
	if !optional(o, name, into) {
		o.fail(name, "is required")
	}
}

// close reports an unknown field first: a misspelt name explains a missing one.
func (o *object) close(ignored []string) error {
	for _, name := range slices.Sorted(maps.Keys(o.unread)) {
		if slices.Contains(ignored, name) {
			continue
		}
		for slips := range 3 {
			if n := slices.IndexFunc(o.known, func(known string) bool { return Resembles(name, known, min(slips, len(known)/2-1)) }); n >= 0 {
				return Invalid(o.path+name, "is not a known field; did you mean %s?", o.known[n])
			}
		}
		return Invalid(o.path+name, "is not a known field")
	}
	return o.err
}
