package table

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func known(heading string) bool { return slices.Contains([]string{"id", "title", "price"}, heading) }

func readOne(t *testing.T, file []byte) Table {
	t.Helper()
	tables, err := Read(file, "", known)
	require.NoError(t, err)
	require.Len(t, tables, 1)
	return tables[0]
}

// texts returns the cells under the header.
func texts(t Table) [][]string {
	var rows [][]string
	for _, row := range t.Rows {
		var cells []string
		for column := range t.Header.Cells {
			cells = append(cells, row.Cell(column).Text)
		}
		rows = append(rows, cells)
	}
	return rows
}

func TestCSVDialects(t *testing.T) {
	for name, file := range map[string]string{
		"commas":              "id,title,price\na,\"x, y\",\"2,4\"\nb,,5\n",
		"semicolons":          "id;title;price\na;x, y;2,4\nb;;5\n",
		"tabs":                "id\ttitle\tprice\na\tx, y\t2,4\nb\t\t5",
		"bars":                "id|title|price\n---|---|---\na|x, y|2,4\nb||5\n",
		"sep line":            "sep=:\r\nid:title:price\r\na:x, y:2,4\r\nb::5\r\n\x1a",
		"old Mac line ends":   "id;title;price\ra;x, y;2,4\rb;;5\r",
		"title and gaps":      "Winter, spring, and more, too\n\n;;\nid;title;price\n\na;x, y;2,4\n ; ;\n# a remark\nb;;5\n;;\n",
		"header twice":        "id;title;price\na;x, y;2,4\nid;title;price\nb;;5\n",
		"spaces near quotes":  "id, title, price\na, \"x, y\" , \"2,4\" \nb, , 5\n",
		"separator at an end": "id;title;price\na;x, y;2,4;\nb;;5;\n",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, [][]string{{"a", "x, y", "2,4"}, {"b", "", "5"}}, texts(readOne(t, []byte(file))))
		})
	}
}

func TestRowsAreNumberedAsASpreadsheetShowsThem(t *testing.T) {
	table := readOne(t, []byte("sep=,\nTitle\n\nid,title\na,\"two\nlines\"\n\nb,27\" screen\n"))
	assert.Equal(t, [][]string{{"a", "two\nlines"}, {"b", `27" screen`}}, texts(table))
	assert.Equal(t, []int{3, 4, 6}, []int{table.Header.Number, table.Rows[0].Number, table.Rows[1].Number})
}

func TestBrokenCSVIsRefused(t *testing.T) {
	for file, message := range map[string]string{
		"id,title\na,\"open\nb,swallowed\n":      "row 2, column B: a quote is not closed",
		"id,title,price\na\",\"open,5\n":         "row 2, column A: a quote is not closed",
		"id,price,stock\na,2,40,80\n":            "row 2, column price (B): the row has 4 cells and the header 3",
		"id,price,stock,note\na,2,40,80,\n":      "row 2, column price (B): the row has 5 cells",
		"id;title\na;one;two\n":                  "row 2, column C: the row has 3 cells",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 (xls)": "old .xls workbook",
	} {
		_, err := Read([]byte(file), "", known)
		assert.ErrorContains(t, err, message)
	}
}

func TestCSVLimits(t *testing.T) {
	for _, rest := range []string{strings.Repeat("a\n", MaxRows), strings.Repeat(",", MaxCells)} {
		_, err := Read([]byte("id,title\n"+rest), "", known)
		assert.ErrorIs(t, err, ErrTooLarge)
	}
}

func TestCodesKeepTheirZeros(t *testing.T) {
	for _, text := range []string{"007", "'007", `="007"`, "００７"} {
		code, err := Cell{Text: text}.Code()
		require.NoError(t, err)
		assert.Equal(t, "007", code)
	}
}

func TestLabelsLoseOnlyAGuard(t *testing.T) {
	for text, want := range map[string]string{"'-50% Coat": "-50% Coat", "'=A+": "=A+", "'007": "007", `="007"`: "007", "'90s": "'90s", "'Tis": "'Tis", "'": "'"} {
		label, err := Cell{Text: text}.Label()
		require.NoError(t, err)
		assert.Equal(t, want, label)
	}
}
