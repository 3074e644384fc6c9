package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

var (
	riskyTexts = []string{
		"1234567890123456789", "007", "=1+1", "+8613800000000", "-2", "@SUM(A1)", "\t=1", " =1", "＝1", "'quoted", "#N/A",
		"1e5", "1.50", "1-2", "3/4", "12:30", "50%", "$5", "(5)", "TRUE", "MAR1", "1-Jan", "１２",
	}
	plainTexts = []string{"alice", "17", "0", "17-L", "7K3M9QXW", "张三", "a,\"b\"\nc", "<b>&amp;", "a=1", "may", "_x0041_", "local:7"}
)

func writeTexts(t *testing.T, w Writer, texts []string) {
	t.Helper()
	for _, text := range texts {
		w.Text(text)
		require.NoError(t, w.EndRow())
	}
	require.NoError(t, w.Close())
}

func TestCSVShieldsOnlyRiskyText(t *testing.T) {
	for prefix, texts := range map[string][]string{"'": riskyTexts, "": plainTexts} {
		var file bytes.Buffer
		w, err := NewCSVWriter(&file, []string{"id"})
		require.NoError(t, err)
		writeTexts(t, w, texts)
		rows, err := csv.NewReader(&file).ReadAll()
		require.NoError(t, err)
		assert.Equal(t, "\ufeffid", rows[0][0])
		for n, text := range texts {
			assert.Equal(t, prefix+text, rows[n+1][0])
		}
	}
}

func sheetsOf(t *testing.T, file io.Reader) map[string][][]string {
	t.Helper()
	book, err := excelize.OpenReader(file)
	require.NoError(t, err)
	sheets := map[string][][]string{}
	for _, name := range book.GetSheetList() {
		sheets[name], err = book.GetRows(name)
		require.NoError(t, err)
	}
	return sheets
}

func TestXLSXShowsTextAsWritten(t *testing.T) {
	texts := append(append([]string{"bell\a", "a\r\nb"}, riskyTexts...), plainTexts...)
	var file bytes.Buffer
	w, err := NewXLSXWriter(&file, "Orders", []string{"id"})
	require.NoError(t, err)
	writeTexts(t, w, texts)
	rows := sheetsOf(t, &file)["Orders"]
	for n, text := range texts {
		assert.Equal(t, text, rows[n+1][0])
	}
}

func TestXLSXValues(t *testing.T) {
	var file bytes.Buffer
	w, err := NewXLSXWriter(&file, "Orders", strings.Fields("a b c d e"))
	require.NoError(t, err)
	w.Int(49900)
	w.Text("")
	w.Int(math.MaxInt64)
	w.Bool(true)
	w.Time(time.Date(2027, 1, 15, 10, 0, 1, 0, time.FixedZone("", 8*3600)))
	require.NoError(t, w.EndRow())
	require.NoError(t, w.Close())
	assert.Equal(t, []string{"49900", "", "9223372036854775807", "TRUE", "2027-01-15 02:00:01.000 UTC"}, sheetsOf(t, &file)["Orders"][1])
}

func TestXLSXGoesOnInMoreSheets(t *testing.T) {
	var file bytes.Buffer
	w, err := newXLSXWriter(&file, "Orders", []string{"id"}, 3)
	require.NoError(t, err)
	writeTexts(t, w, []string{"a", "b", "c", "d"})
	assert.Equal(t, map[string][][]string{
		"Orders":   {{"id"}, {"a"}, {"b"}},
		"Orders 2": {{"id"}, {"c"}, {"d"}},
	}, sheetsOf(t, &file))
}
