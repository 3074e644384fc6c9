package table

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// exactDigits is how many digits of a number a spreadsheet keeps.
const exactDigits = 15

// errorValues are what a failed formula leaves, also in a CSV file.
var errorValues = map[string]bool{
	"#N/A": true, "#REF!": true, "#VALUE!": true, "#DIV/0!": true, "#NAME?": true,
	"#NUM!": true, "#NULL!": true, "#SPILL!": true, "#CALC!": true, "#ERROR!": true,
}

const causeErrorValue = "is the error of a formula"

// Err says why the cell has no usable value, if that is so.
func (c Cell) Err() error {
	switch {
	case c.Kind == KindBroken:
		return errors.New(c.Text)
	case c.struck:
		return errors.New("is struck through; delete it, or take the line off if it is to count")
	case errorValues[c.Text]:
		return errors.New(causeErrorValue)
	case strings.ContainsFunc(c.Text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return errors.New("holds a control character")
	default:
		return nil
	}
}

var scientific = regexp.MustCompile(`^[0-9]([.,][0-9]+)?E\+[0-9]{2}$`)

// Rounded refuses what a spreadsheet saves as CSV of a long id, such as a barcode, that it took for a number.
func (c Cell) Rounded() error {
	if scientific.MatchString(c.Text) {
		return errors.New("is a number that a spreadsheet has rounded; format the column as text and type the value again")
	}
	return nil
}

// guarded is text that an export has kept a spreadsheet from running or converting.
var guarded = regexp.MustCompile(`(?s)^'([-=+@＝＋－＠].*|[0-9]{3,})$|^="([^"]*)"$`)

// Label reads the cell as text. A number keeps the zeros that its format shows.
// A guard goes, as in '-50% Coat, but not the apostrophe of '90s.
func (c Cell) Label() (string, error) {
	switch {
	case c.Kind == KindDate:
		return "", errors.New("is a date cell; format the column as text and type the value again")
	case c.Kind != KindNumber:
		if inner := guarded.FindStringSubmatch(c.Text); inner != nil {
			return inner[1] + inner[2], nil
		}
		return c.Text, nil
	case len(strings.Trim(c.Text, "-")) > exactDigits && !strings.Contains(c.Text, "."):
		return "", errors.New("is a number cell of over 15 digits, which a spreadsheet does not keep; format the column as text and type the value again")
	default:
		return c.format.pad(c.Text), nil
	}
}

// Code reads an id or a keyword. It undoes full-width letters, and the two
// tricks that keep a spreadsheet from reading 007 as 7: '007 and ="007".
func (c Cell) Code() (string, error) {
	text, err := c.Label()
	text = fold(text)
	if inner, found := strings.CutPrefix(text, `="`); found {
		return strings.TrimSuffix(inner, `"`), err
	}
	return strings.TrimPrefix(text, "'"), err
}

// fold replaces full-width forms and special spaces with their ASCII twins.
func fold(text string) string {
	return strings.ReplaceAll(norm.NFKC.String(text), "\u2212", "-")
}
