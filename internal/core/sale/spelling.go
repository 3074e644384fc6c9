package sale

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	iso4217 "github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
)

// readValue reads one value of a definition, in any spelling that leaves no
// doubt. Its error is the cause, worded to follow the field's name.
func readValue(raw json.RawMessage, into any) (err error) {
	kind := "a string"
	switch into := into.(type) {
	case *amount:
		return into.read(raw)
	case *int64:
		*into, err = readWhole(string(raw), 0)
		return err
	case *time.Time:
		*into, err = ReadTime(raw)
		return err
	case **time.Time:
		*into = new(time.Time)
		return readValue(raw, *into)
	case *bool, **bool:
		kind = "true or false"
	case *[]json.RawMessage:
		kind = "a list"
	}
	if json.Unmarshal(raw, into) != nil {
		return errors.New("must be " + kind)
	}
	return nil
}

// readWhole also takes 600.0 and 6e2, which programs write for a float. It
// first moves the point to the right by shift places.
func readWhole(text string, shift int32) (int64, error) {
	const longest = 40
	number, _, err := apd.NewFromString(text[:min(len(text), longest)])
	if err != nil || len(text) > longest || number.Exponent > longest || number.Exponent < -longest {
		if strings.HasPrefix(text, `"`) {
			return 0, errors.New("must be a whole number, with no quotes, unit or separators")
		}
		return 0, errNotWhole
	}
	number.Exponent += shift
	whole, err := number.Int64()
	if err != nil {
		return 0, errNotWhole
	}
	return whole, nil
}

var errNotWhole = errors.New("must be a whole number")

// amount is money to be read.
type amount struct {
	minor    *int64
	currency string
}

// read refuses 499.00, which is a whole number but almost surely means 49900.
func (a *amount) read(raw json.RawMessage) (err error) {
	digits, known := iso4217.GetDigits(strings.ToUpper(a.currency))
	if !known {
		digits = 2
	}
	written := strings.Trim(string(raw), `"`)
	if digits == 0 || !strings.ContainsAny(written, ".,") {
		*a.minor, err = readWhole(string(raw), 0)
		return err
	}
	const rule = "must be a whole number: money is in minor units, with no decimal mark"
	switch minor, err := readWhole(written, int32(digits)); {
	case err != nil:
		return errors.New(rule)
	case minor != 0:
		return fmt.Errorf("%s, so write %s %s as %d", rule, written, strings.ToUpper(a.currency), minor)
	}
	return nil
}

// timeSpelling is RFC 3339, and what databases, YAML and strftime make of it.
var timeSpelling = regexp.MustCompile(`(?i)^"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:Z|UTC|([-+]\d\d)(?::?(\d\d))?)"$`)

// ReadTime reads a JSON time with an offset, in any spelling that leaves no doubt.
func ReadTime(raw json.RawMessage) (moment time.Time, err error) {
	var text string
	if json.Unmarshal(raw, &text) == nil { // Some programs escape the plus sign.
		raw = []byte(`"` + text + `"`)
	}
	if p := timeSpelling.FindStringSubmatch(string(raw)); p != nil {
		raw = fmt.Appendf(nil, `"%sT%s%s%s:%s"`, p[1], p[2], cmp.Or(p[3], ":00"), cmp.Or(p[4], "+00"), cmp.Or(p[5], "00"))
	}
	if moment.UnmarshalJSON(raw) != nil {
		return moment, errors.New("must be an RFC 3339 time with an offset, such as 2027-01-10T10:00:00+08:00")
	}
	return moment, nil
}
