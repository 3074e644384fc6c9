package table

import (
	"archive/zip"
	"compress/flate"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	mainSchema    = schemas + "spreadsheetml/2006/main"
	relationTypes = schemas + "officeDocument/2006/relationships"
	contentTypes  = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// The cell styles are: general, text, time, heading, whole number.
	stylesPart = `<styleSheet xmlns="` + mainSchema + `">` +
		`<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd\ hh:mm:ss.000&quot; UTC&quot;"/></numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		`<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>` +
		`<xf numFmtId="1" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
	asText, asTime, asHeading, asInt, asBool = `s="1" t="inlineStr"`, `s="2"`, `s="3" t="inlineStr"`, `s="4"`, `t="b"`

	// A sheet has a frozen header, and columns wide enough for a time.
	sheetStart = `<worksheet xmlns="` + mainSchema + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<sheetFormatPr defaultColWidth="28" defaultRowHeight="15"/><sheetData>`
	sheetEnd = `</sheetData></worksheet>`

	unixEpochSerial = 25569
)

// xlsxWriter packs each row as it comes. Excelize's stream writer holds the
// whole archive until the last row, and sends nothing before.
type xlsxWriter struct {
	archive         *zip.Writer
	name            string
	header, columns []string
	sheetRows       int

	sheet       io.Writer
	sheets      int
	row, column int
	cells       []byte
	err         error
}

// NewXLSXWriter starts a workbook. Rows that one sheet cannot hold go on in
// sheets called "name 2" and so on, each with the header.
func NewXLSXWriter(out io.Writer, name string, header []string) (Writer, error) {
	return newXLSXWriter(out, name, header, excelize.TotalRows)
}

func newXLSXWriter(out io.Writer, name string, header []string, sheetRows int) (*xlsxWriter, error) {
	w := &xlsxWriter{archive: zip.NewWriter(out), name: name, header: header, sheetRows: sheetRows}
	w.archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(out, flate.BestSpeed)
	})
	for column := range header {
		w.columns = append(w.columns, ColumnName(column))
	}
	w.startSheet()
	return w, w.err
}

func (w *xlsxWriter) write(text string) {
	if w.err == nil {
		_, w.err = io.WriteString(w.sheet, text)
	}
}

func (w *xlsxWriter) startPart(name, content string) {
	if w.err == nil {
		w.sheet, w.err = w.archive.Create(name)
	}
	w.write(xml.Header + content)
}

func (w *xlsxWriter) startSheet() {
	w.sheets, w.row = w.sheets+1, 1
	w.startPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", w.sheets), sheetStart)
	for _, heading := range w.header {
		w.addText(asHeading, heading)
	}
	w.err = w.EndRow()
}

// nextCell starts a new sheet only when a row needs it, so none is left empty.
func (w *xlsxWriter) nextCell() {
	if w.row > w.sheetRows {
		w.write(sheetEnd)
		w.startSheet()
	}
	w.column++
}

func (w *xlsxWriter) openCell(attributes string) {
	w.nextCell()
	w.cells = append(append(w.cells, `<c r="`...), w.columns[w.column-1]...)
	w.cells = strconv.AppendInt(w.cells, int64(w.row), 10)
	w.cells = append(append(append(w.cells, `" `...), attributes...), '>')
}

func (w *xlsxWriter) addValue(attributes, value string) {
	w.openCell(attributes)
	w.cells = append(append(append(w.cells, "<v>"...), value...), "</v></c>"...)
}

func (w *xlsxWriter) addText(attributes, text string) {
	w.openCell(attributes)
	w.cells = append(appendEscaped(append(w.cells, `<is><t xml:space="preserve">`...), text), "</t></is></c>"...)
}

func appendEscaped(to []byte, text string) []byte {
	for at, r := range text {
		switch {
		case r == '<' || r == '>' || r == '&' || r == '"' || r == '\r':
			to = fmt.Appendf(to, "&#%d;", r)
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff,
			r == '_' && escapedCharacter.MatchString(text[at:min(len(text), at+len("_x0000_"))]):
			to = fmt.Appendf(to, "_x%04X_", r)
		default:
			to = utf8.AppendRune(to, r)
		}
	}
	return to
}

func (w *xlsxWriter) Text(text string) {
	if text == "" {
		w.nextCell()
		return
	}
	w.addText(asText, text)
}

func (w *xlsxWriter) Int(n int64) {
	if text := strconv.FormatInt(n, 10); fitsNumberCell(n) {
		w.addValue(asInt, text)
	} else {
		w.Text(text)
	}
}

func (w *xlsxWriter) Bool(b bool) {
	value := "0"
	if b {
		value = "1"
	}
	w.addValue(asBool, value)
}

func (w *xlsxWriter) Time(t time.Time) {
	days := unixEpochSerial + float64(t.UnixMilli())/float64((24*time.Hour).Milliseconds())
	w.addValue(asTime, strconv.FormatFloat(days, 'f', -1, 64))
}

func (w *xlsxWriter) EndRow() error {
	if w.err == nil {
		_, w.err = fmt.Fprintf(w.sheet, `<row r="%d">%s</row>`, w.row, w.cells)
	}
	w.row, w.column, w.cells = w.row+1, 0, w.cells[:0]
	return w.err
}

func (w *xlsxWriter) Close() error {
	w.write(sheetEnd)
	var sheets, relations, types strings.Builder
	for n := 1; n <= w.sheets; n++ {
		name := w.name
		if n > 1 {
			name += " " + strconv.Itoa(n)
		}
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendEscaped(nil, name), n)
		relations.WriteString(relation(n, "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", n)))
		types.WriteString(override(fmt.Sprintf("worksheets/sheet%d", n), "worksheet"))
	}
	const relationsPart = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
	w.startPart("xl/styles.xml", stylesPart)
	w.startPart("xl/workbook.xml", `<workbook xmlns="`+mainSchema+`" xmlns:r="`+relationTypes+`">`+
		`<bookViews><workbookView/></bookViews><sheets>`+sheets.String()+`</sheets></workbook>`)
	w.startPart("xl/_rels/workbook.xml.rels", fmt.Sprintf(relationsPart, relations.String()+relation(w.sheets+1, "styles", "styles.xml")))
	w.startPart("_rels/.rels", fmt.Sprintf(relationsPart, relation(1, "officeDocument", "xl/workbook.xml")))
	w.startPart("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Default Extension="xml" ContentType="application/xml"/>`+
		override("workbook", "sheet.main")+override("styles", "styles")+types.String()+`</Types>`)
	if w.err != nil {
		return w.err
	}
	return w.archive.Close()
}

func relation(id int, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, relationTypes, kind, target)
}

func override(part, kind string) string {
	return fmt.Sprintf(`<Override PartName="/xl/%s.xml" ContentType="%s%s+xml"/>`, part, contentTypes, kind)
}
