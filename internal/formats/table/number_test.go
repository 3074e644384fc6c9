package table

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// column returns a table with one column of text.
func column(delimiter rune, cells ...string) *Table {
	t := &Table{delimiter: delimiter}
	for _, text := range cells {
		t.Rows = append(t.Rows, Row{Cells: []Cell{{Text: text}}})
	}
	return t
}

func TestNumberSpellings(t *testing.T) {
	for text, want := range map[string][2]string{
		"2,4": {"2.4"}, "2.40": {"2.40"}, ".5": {"0.5"}, "0,125": {"0.125"}, "+7": {"7"}, "−3": {"-3"}, "１２．５": {"12.5"},
		"1,234.50": {"1234.50"}, "1.234,50": {"1234.50"}, "1 234,50": {"1234.50"}, "1\u202f234": {"1234"}, "1'234.50": {"1234.50"},
		"1,234,567": {"1234567"}, "1.234.567": {"1234567"}, "12,34,567": {"1234567"}, "1234.500": {"1234.500"},
		"1e+05": {"100000"}, "1.999E+03": {"1999"}, "499,-": {"499"},
		"¥499.00": {"499.00", "¥"}, "￥ 5": {"5", "¥"}, "2,40 €": {"2.40", "€"}, "Rs. 20": {"20", "Rs."}, "10元": {"10", "元"}, "$ -": {"0", "$"},
	} {
		number, unit, err := Numbers{}.Decimal(Cell{Text: text}, 2)
		require.NoError(t, err, text)
		assert.Equal(t, want, [2]string{number, unit}, text)
	}
	for _, text := range []string{"", "-", "free", "1,2,3", "12 34", "1.2.3", "(5)", "5-", "10-20", "1,23.4", "1.23E+05"} {
		_, _, err := Numbers{}.Decimal(Cell{Text: text}, 2)
		assert.Error(t, err, text)
	}
}

func TestOneMarkBeforeThreeDigits(t *testing.T) {
	const refused = ""
	for _, c := range []struct {
		delimiter rune
		cells     []string
		places    int
		want      string
	}{
		{',', []string{"50,000"}, 0, "50000"},
		{';', []string{"50.000"}, 0, "50000"},
		{',', []string{"50.000"}, 0, refused},
		{';', []string{"50,000"}, 0, refused},
		{',', []string{"1.000", "2.40"}, 0, refused},
		{',', []string{"1,299"}, 2, "1299"},
		{',', []string{"1.500"}, 2, refused},
		{';', []string{"1.500"}, 2, refused},
		{';', []string{"1.500", "2,40"}, 2, "1500"},
		{';', []string{"1,500", "2.40"}, 2, "1500"},
		{';', []string{"1.500", "2,40", "2.40"}, 2, refused},
		{',', []string{"1.500"}, 3, "1.500"},
		{';', []string{"1,500"}, 3, "1.500"},
		{',', []string{"1,500"}, 3, refused},
	} {
		table := column(c.delimiter, c.cells...)
		number, _, err := table.Numbers(0).Decimal(table.Rows[0].Cell(0), c.places)
		assert.Equal(t, c.want, number, "%+v", c)
		if c.want == refused {
			assert.ErrorContains(t, err, "is ambiguous")
		}
	}
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"2,4", "1.234,50 €", "$ -", "1e+05", "1,000", "+1.000"} {
		f.Add(seed, "2.40")
	}
	plain := regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
	f.Fuzz(func(t *testing.T, text, neighbour string) {
		if number, _, err := column(';', text, neighbour).Numbers(0).Decimal(Cell{Text: text}, 2); err == nil {
			require.Regexp(t, plain, number)
		}
	})
}
