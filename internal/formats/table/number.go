package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// groupedDigits matches groups of three and India's groups of two, with G for the mark.
const groupedDigits = `[1-9][0-9]{0,2}(?:G[0-9]{3})+|[1-9][0-9]?(?:G[0-9]{2})+G[0-9]{3}`

var (
	// numberForms has the two ways to write a number, by decimal mark.
	numberForms = map[byte]*regexp.Regexp{'.': numberForm(`\.`, `[, '’]`), ',': numberForm(`,`, `[. '’]`)}
	// withUnit splits a cell into the words before a number, the number and the words after.
	withUnit    = regexp.MustCompile(`^((?:[^0-9.,()+-]+\.?)?) *([-+]?[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[eE][-+]?[0-9]{1,2})?|-)(?:[.,]--?)? *((?:[^0-9.,()+-]+\.?)?)$`)
	errNoNumber = errors.New("is not a number")
)

func numberForm(decimalMark, groupMarks string) *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)([0-9]*|` + strings.ReplaceAll(groupedDigits, "G", groupMarks) + `)(?:` + decimalMark + `([0-9]+))?([eE].+)?$`)
}

// Numbers reads the numbers of one table.
type Numbers struct {
	delimiter rune
	// decimalMark is the one that the table's unambiguous cells agree on, or 0.
	decimalMark byte
	mixed       bool
}

// Numbers learns from the cells in the columns how the table writes numbers.
func (t *Table) Numbers(columns ...int) Numbers {
	n := Numbers{delimiter: t.delimiter}
	for _, row := range t.Rows {
		for _, column := range columns {
			cell := row.Cell(column)
			if cell.Kind != KindText || !strings.ContainsAny(cell.Text, ".,") {
				continue
			}
			digits, _ := splitUnit(cell.Text)
			point, comma := readAs(digits, '.'), readAs(digits, ',')
			if (point == "") == (comma == "") {
				continue
			}
			mark := byte('.')
			if point == "" {
				mark = ','
			}
			if n.decimalMark != 0 && n.decimalMark != mark {
				return Numbers{mixed: true}
			}
			n.decimalMark = mark
		}
	}
	return n
}

// Decimal returns the cell's number in the form -1234.5, and the unit written
// beside it or in its format, such as a currency sign. The value is due to have at most that many
// decimal places, which helps to decide what 1,234 means.
func (n Numbers) Decimal(cell Cell, places int) (number, unit string, err error) {
	switch {
	case cell.Kind == KindDate:
		return "", "", errors.New("is a date cell, not a number; format the column as numbers and type the value again")
	case cell.Kind == KindNumber:
		if whole, _, _ := strings.Cut(cell.Text, "."); len(whole)+places > exactDigits {
			return "", "", errors.New("has more digits than a spreadsheet keeps")
		}
		if cell.format == nil || cell.Text == "0" {
			return cell.Text, "", nil
		} else if cell.format.scaled {
			return "", "", errors.New("is shown as another number by the cell's format; give the column a plain number format")
		}
		return cell.Text, cell.format.unit, nil
	case wholeDigits.MatchString(cell.Text):
		return cell.Text, "", nil
	}
	digits, unit := splitUnit(cell.Text)
	if digits == "-" && unit != "" {
		return "0", unit, nil // The accounting format shows zero as "$ -".
	}
	point, comma := readAs(digits, '.'), readAs(digits, ',')
	switch {
	case point == "" && comma == "":
		return "", "", errNoNumber
	case point == "":
		number = comma
	case comma == "" || comma == point:
		number = point
	case places == 0 && unit != "": // Money with no decimal places, as in 2.000 kr.
		number = strings.NewReplacer(".", "", ",", "", "+", "").Replace(digits)
	default:
		if number, err = n.resolve(digits, places); err != nil {
			return "", "", err
		}
	}
	number, err = withoutExponent(number)
	return number, unit, err
}

func splitUnit(text string) (digits, unit string) {
	parts := withUnit.FindStringSubmatch(strings.TrimPrefix(fold(text), "'"))
	if parts == nil {
		return "", ""
	}
	return parts[2], strings.TrimSpace(parts[1] + parts[3])
}

// readAs returns the number in plain form, or "" if it is none with that decimal mark.
func readAs(digits string, decimalMark byte) string {
	parts := numberForms[decimalMark].FindStringSubmatch(digits)
	if parts == nil || parts[2]+parts[3] == "" {
		return ""
	}
	whole := string(slices.DeleteFunc([]rune(parts[2]), func(r rune) bool { return r < '0' || r > '9' }))
	if parts[4] != "" && whole != parts[2] {
		return "" // Nobody groups digits before an exponent.
	}
	whole = cmp.Or(whole, "0")
	if parts[3] != "" {
		whole += "." + parts[3]
	}
	return strings.TrimPrefix(parts[1], "+") + whole + parts[4]
}

// resolve reads a number like 1,234 or 1.234, whose one mark could be either kind.
func (n Numbers) resolve(digits string, places int) (string, error) {
	mark := digits[strings.IndexAny(digits, ".,")]
	thousands, fraction := strings.Replace(digits, string(mark), "", 1), strings.Replace(digits, ",", ".", 1)
	// Spreadsheets part cells with semicolons where the comma is the decimal mark.
	customary := byte('.')
	if n.delimiter == ';' {
		customary = ','
	}
	undecided := n.decimalMark == 0 && !n.mixed
	switch {
	case n.decimalMark != 0 && n.decimalMark != mark:
		return strings.TrimPrefix(thousands, "+"), nil
	case places >= 3 && (n.decimalMark == mark || undecided && mark == customary):
		return strings.TrimPrefix(fraction, "+"), nil
	case undecided && mark != customary && (places == 0 || places < 3 && n.delimiter == ','):
		return strings.TrimPrefix(thousands, "+"), nil
	default:
		return "", fmt.Errorf("is ambiguous: it could be %s, or a number with three decimal places; write it without a thousands separator and with at most %d decimal places",
			thousands, min(places, 2))
	}
}

// withoutExponent refuses what a narrow column has rounded, such as 1.23E+05.
func withoutExponent(number string) (string, error) {
	if !strings.ContainsAny(number, "eE") {
		return number, nil
	}
	exact, _, err := apd.NewFromString(number)
	if err != nil || len(number) > maxNumberBytes {
		return "", errNoNumber
	}
	if exact.Exponent > 0 && strings.Contains(number, ".") {
		return "", errors.New("is in scientific notation, which may have lost digits; write the number in full")
	}
	return exact.Text('f'), nil
}
