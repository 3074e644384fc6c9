package shopperlist_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"flashsale/internal/formats/shopperlist"
	"flashsale/internal/formats/table"
)

func TestEveryFormOfAListGivesTheSameShoppers(t *testing.T) {
	want := []string{"007", "auth0|a", "-x,y", "机器人"}
	const lines = "007\r\n auth0|a \r\n\r\n\"-x,y\"\r\n机器人"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	require.NoError(t, err)
	var csv, xlsx strings.Builder
	csvWriter, err := table.NewCSVWriter(&csv, []string{"id", "shopper_id"})
	require.NoError(t, err)
	xlsxWriter, err := table.NewXLSXWriter(&xlsx, "Orders", []string{"id", "shopper_id"})
	require.NoError(t, err)
	for _, w := range []table.Writer{csvWriter, xlsxWriter} {
		for _, id := range want {
			w.Int(1)
			w.Text(id)
			require.NoError(t, w.EndRow())
		}
		require.NoError(t, w.Close())
	}
	for _, file := range []string{lines, "\ufeff" + lines + "\n", utf16, "Shopper ID\n" + lines, csv.String(), xlsx.String()} {
		got, err := shopperlist.Read([]byte(file))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestAListThatCouldNameOthersIsRefused(t *testing.T) {
	for file, cause := range map[string]string{
		"":                       "has no shoppers",
		"user,reason\na,bot":     "row 1 has several cells",
		"a\n1.23457E+17":         "row 2: \"1.23457E+17\" is a number that a spreadsheet has rounded",
		"a\n#N/A":                "is the error of a formula",
		"Ren\xe9e":               "is not UTF-8",
		strings.Repeat("a", 129): "is over 128 bytes",
	} {
		_, err := shopperlist.Read([]byte(file))
		assert.ErrorContains(t, err, cause)
	}
}
