package table

import (
	"errors"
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
	case errorValues[c.Text]:
		return errors.New(causeErrorValue)
	case strings.ContainsFunc(c.Text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return errors.New("holds a control character")
	default:
		return nil
	}
}

// Label reads the cell as text. A number keeps the zeros that its format shows.
func (c Cell) Label() (string, error) {
	switch {
	case c.Kind == KindDate:
		return "", errors.New("is a date cell; format the column as text and type the value again")
	case c.Kind != KindNumber:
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
