package table

import (
	"archive/zip"
	"compress/flate"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	// The attributes of each kind of cell. s counts in cellStyles, from 1.
	asText, asTime, asHeading, asInt, asBool = `s="1" t="inlineStr"`, `s="2"`, `s="3" t="inlineStr"`, `s="4"`, `t="b"`

	// A sheet has a frozen header, and columns wide enough for a time.
	sheetStart = xml.Header + `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<sheetFormatPr defaultColWidth="28" defaultRowHeight="15"/><sheetData>`
	sheetEnd = `</sheetData></worksheet>`

	unixEpochSerial = 25569
)

// asDecimal has the attributes of a number by its decimal places, of which no currency has more.
var asDecimal = []string{asInt, `s="5"`, `s="6"`, `s="7"`, `s="8"`}

func cellStyles() []excelize.Style {
	styles := []excelize.Style{{NumFmt: 49}, {CustomNumFmt: new(`yyyy\-mm\-dd\ hh:mm:ss.000" UTC"`)}, {Font: &excelize.Font{Bold: true}}, {NumFmt: 1}}
	for places := 1; places < len(asDecimal); places++ {
		styles = append(styles, excelize.Style{CustomNumFmt: new("0." + strings.Repeat("0", places))})
	}
	return styles
}

// xlsxWriter packs each row as it comes, and Excelize adds the rest of the
// workbook. Its own stream writer sends nothing before the last row, so a large
// export would time out, and it spills the rows, coupon codes included, to disk.
type xlsxWriter struct {
	archive   *zip.Writer
	name      string
	header    []string
	sheetRows int

	sheet               io.Writer
	sheets, row, column int
	cells               []byte
	err                 error
}

// NewXLSXWriter starts a workbook. Rows that one sheet cannot hold go on in
// sheets called "name 2" and so on, each with the header.
func NewXLSXWriter(out io.Writer, name string, header []string) (Writer, error) {
	return newXLSXWriter(out, name, header, excelize.TotalRows)
}

func newXLSXWriter(out io.Writer, name string, header []string, sheetRows int) (Writer, error) {
	w := &xlsxWriter{archive: zip.NewWriter(out), name: name, header: header, sheetRows: sheetRows}
	w.archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
	w.startSheet()
	return Writer{w}, w.err
}

func (w *xlsxWriter) printf(format string, args ...any) {
	if w.err == nil {
		_, w.err = fmt.Fprintf(w.sheet, format, args...)
	}
}

func (w *xlsxWriter) startSheet() {
	if w.sheets, w.row = w.sheets+1, 1; w.err == nil {
		w.sheet, w.err = w.archive.Create(fmt.Sprintf("xl/worksheets/sheet%d.xml", w.sheets))
	}
	w.printf(sheetStart)
	for _, heading := range w.header {
		w.add(asHeading, inlineText(heading))
	}
	w.err = w.EndRow()
}

// add starts a new sheet only when a row needs it, so none is left empty.
func (w *xlsxWriter) add(attributes, content string) {
	if w.row > w.sheetRows {
		w.printf(sheetEnd)
		w.startSheet()
	}
	if w.column++; content != "" {
		w.cells = append(w.cells, `<c r="`+ColumnName(w.column-1)+strconv.Itoa(w.row)+`" `+attributes+">"+content+"</c>"...)
	}
}

func inlineText(text string) string {
	if text == "" {
		return ""
	}
	escaped := make([]byte, 0, 128)
	for at, r := range text {
		switch {
		case r == '<' || r == '>' || r == '&' || r == '\r':
			escaped = fmt.Appendf(escaped, "&#%d;", r)
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff,
			r == '_' && escapedCharacter.MatchString(text[at:min(len(text), at+len("_x0000_"))]):
			escaped = fmt.Appendf(escaped, "_x%04X_", r)
		default:
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return `<is><t xml:space="preserve">` + string(escaped) + "</t></is>"
}

func (w *xlsxWriter) Text(text string) { w.add(asText, inlineText(text)) }

func (w *xlsxWriter) number(text string) {
	_, fraction, _ := strings.Cut(text, ".")
	w.add(asDecimal[min(len(fraction), len(asDecimal)-1)], "<v>"+text+"</v>")
}

var truthValues = map[bool]string{false: "<v>0</v>", true: "<v>1</v>"}

func (w *xlsxWriter) Bool(b bool) { w.add(asBool, truthValues[b]) }

func (w *xlsxWriter) Time(t time.Time) {
	days := unixEpochSerial + float64(t.UnixMilli())/float64((24*time.Hour).Milliseconds())
	w.add(asTime, "<v>"+strconv.FormatFloat(days, 'f', -1, 64)+"</v>")
}

func (w *xlsxWriter) EndRow() error {
	w.printf(`<row r="%d">%s</row>`, w.row, w.cells)
	w.row, w.column, w.cells = w.row+1, 0, w.cells[:0]
	return w.err
}

func (w *xlsxWriter) Close() error {
	w.printf(sheetEnd)
	book := excelize.NewFile().SetZipWriter(func(io.Writer) excelize.ZipWriter { return withoutSheets{w.archive} })
	failure := errors.Join(w.err, book.SetSheetName(book.GetSheetName(0), w.name))
	for n := 2; n <= w.sheets; n++ {
		_, err := book.NewSheet(fmt.Sprint(w.name, " ", n))
		failure = errors.Join(failure, err)
	}
	for _, style := range cellStyles() {
		_, err := book.NewStyle(&style)
		failure = errors.Join(failure, err)
	}
	if failure != nil {
		return failure
	}
	return book.Write(io.Discard)
}

// withoutSheets keeps Excelize's empty sheets out of an archive that has the real ones.
type withoutSheets struct{ *zip.Writer }

func (a withoutSheets) Create(name string) (io.Writer, error) {
	if strings.HasPrefix(name, "xl/worksheets/") {
		return io.Discard, nil
	}
	return a.Writer.Create(name)
}
