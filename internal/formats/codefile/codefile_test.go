package codefile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"flashsale/internal/formats/codefile"
)

func workbook(t *testing.T, change func(*excelize.File) error, rows ...[]any) string {
	book := excelize.NewFile()
	for n, row := range rows {
		cell, _ := excelize.CoordinatesToCellName(1, n+1)
		require.NoError(t, book.SetSheetRow("Sheet1", cell, &row))
	}
	if change != nil {
		require.NoError(t, change(book))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestFilesAsShopsExportThemGiveTheSameCodes(t *testing.T) {
	for name, file := range map[string]string{
		"list":             "007\n#a-O1\n12345",
		"Windows":          "\ufeff007\r\n\r\n #a-O1 \r\n12345,\r\n",
		"heading":          "Coupons\ncode\n007\n#a-O1\ncode\n12345\n",
		"table":            "Export of 3 January\n\nid;Discount Code;value\n1;'007;2,50\n---\n2;\"#a-O1\";2,50\n# a note\n3;12345;2,50\nTotal;;7,50\n",
		"titled table":     "Coupons\r\nNote;Discount code*\r\n5\" shoes;007\r\nhat, red;#a-O1\r\n;12345\r\n",
		"code among codes": "coupon,Code\nWinter,=\"007\"\nWinter,#a-O1\nWinter,12345\n",
		"GB18030":          "\xd3\xc5\xbb\xdd\xc2\xeb\t\xc3\xe6\xd6\xb5\n007\t5\n#a-O1\t5\n12345\t5\n",
		"XLSX":             workbook(t, nil, []any{"note", "Code"}, []any{"x", "007"}, []any{nil, "#a-O1"}, []any{"y", 12345}),
		"XLSX list":        workbook(t, nil, []any{nil, "007"}, []any{nil, "#a-O1"}, []any{nil, 12345}),
	} {
		codes, err := codefile.Read([]byte(file), codefile.Options{})
		require.NoError(t, err, name)
		assert.Equal(t, []string{"007", "#a-O1", "12345"}, codes, name)
	}
	codes, err := codefile.Read([]byte("Name,Code\nsave 10 ＡＢ,x\n"), codefile.Options{Column: "name"})
	require.NoError(t, err)
	assert.Equal(t, []string{"save 10 ＡＢ"}, codes)
}

func TestWhatMayNotBeACodeIsRefused(t *testing.T) {
	const four = "A1B2\nA1B3\nA1B4\nA1B5\n"
	hide := func(book *excelize.File) error { return book.SetRowVisible("Sheet1", 2, false) }
	for file, cause := range map[string]string{
		"code\n":                                 "no codes",
		"A1,10\nA2,10":                           "row 1: has several cells",
		"A1;10\nA2;10":                           "row 1: has several cells",
		"code\nA1,B":                             "row 2: has more cells",
		"A1\nCODE\nA2":                           `row 1: "A1" is above the heading`,
		"promo code,gift code\na,b":              "both A and B",
		"code\n1.23457E+15":                      "rounded",
		"code\nA1\n#N/A":                         "row 3",
		"A1\nTotal: 1":                           "looks like a total",
		"Gutschein\n" + four:                     "looks like a heading",
		four + "Page 1 of 1":                     "looks like a footer",
		"A\u200b1":                               "invisible",
		"caf\xe9-1":                              "name the encoding",
		`{"codes": ["A1"]}`:                      "row 1: looks like JSON",
		`["A1"]`:                                 "row 1: looks like JSON",
		`{"code":"A1"}` + "\n" + `{"code":"A2"}`: "row 1: looks like JSON",
		"A1\n?!":                                 "no letter or digit",
		strings.Repeat("A", 65):                  "over 64 bytes",
		workbook(t, hide, []any{"A1"}, []any{"A2"}): "row 2: is hidden",
	} {
		_, err := codefile.Read([]byte(file), codefile.Options{})
		assert.ErrorContains(t, err, cause, "%.40q", file)
	}
}
