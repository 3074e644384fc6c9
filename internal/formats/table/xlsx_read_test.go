package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

const firstSheet = "Sheet1"

// workbookWith returns a workbook with the heading id in A1, after edit has added to it.
func workbookWith(t testing.TB, edit func(*excelize.File)) []byte {
	t.Helper()
	file := excelize.NewFile()
	require.NoError(t, file.SetCellStr(firstSheet, "A1", "id"))
	edit(file)
	packed, err := file.WriteToBuffer()
	require.NoError(t, err)
	return packed.Bytes()
}

// withPart returns a copy of a workbook in which one part has other content.
func withPart(t testing.TB, workbook []byte, name, content string) []byte {
	t.Helper()
	source, err := zip.NewReader(bytes.NewReader(workbook), int64(len(workbook)))
	require.NoError(t, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, part := range source.File {
		if part.Name != name {
			require.NoError(t, archive.Copy(part))
		}
	}
	part, err := archive.Create(name)
	require.NoError(t, err)
	_, err = io.WriteString(part, content)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

const firstSheetPart, headerRow = "xl/worksheets/sheet1.xml", `<worksheet><sheetData><row><c t="s"><v>0</v></c></row>`

func workbookOfRows(t testing.TB, rows string) []byte {
	t.Helper()
	return withPart(t, workbookWith(t, func(*excelize.File) {}), firstSheetPart, headerRow+rows+sheetEnd)
}

func styledCell(t *testing.T, stored string, style excelize.Style, date1904 bool) (Table, Cell) {
	t.Helper()
	table := readOne(t, workbookWith(t, func(file *excelize.File) {
		id, err := file.NewStyle(&style)
		require.NoError(t, err)
		require.NoError(t, file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
		require.NoError(t, file.SetCellDefault(firstSheet, "A2", stored))
		require.NoError(t, file.SetCellStyle(firstSheet, "A2", "A2", id))
	}))
	return table, table.Rows[0].Cell(0)
}

func custom(format string) excelize.Style { return excelize.Style{CustomNumFmt: &format} }

func TestNumberCells(t *testing.T) {
	for _, c := range []struct {
		stored       string
		style        excelize.Style
		value, label string
	}{
		{"2.3999999999999999", excelize.Style{}, "2.4", "2.4"},
		{"7.0000000000000007E-2", excelize.Style{NumFmt: 2}, "0.07", "0.07"},
		{"5E4", excelize.Style{NumFmt: 3}, "50000", "50000"},
		{"0", excelize.Style{}, "0", "0"},
		{"1.234", custom(`[$€-407] #,##0.00;[Red]-#,##0.00`), "1.234", "1.234"},
		{"7", custom("000"), "7", "007"},
		{"12345", custom("000"), "12345", "12345"},
		{"7", custom(`0_ `), "7", "7"},
		{"7", custom(`0_);[Red]\(0\)`), "7", "7"},
		{"7", custom(`General`), "7", "7"},
		{"1007", custom(`"SKU-"00\-000`), "1007", "SKU-01-007"},
		{"0.15", excelize.Style{NumFmt: 9}, "15%", "15%"},
	} {
		_, cell := styledCell(t, c.stored, c.style, false)
		label, err := cell.Label()
		require.NoError(t, err)
		assert.Equal(t, [2]string{c.value, c.label}, [2]string{cell.Text, label})
	}
	_, long := styledCell(t, "1.23456789012346E+18", excelize.Style{}, false)
	_, err := long.Code()
	assert.ErrorContains(t, err, "over 15 digits")
}

func TestWhatAFormatSaysOfANumber(t *testing.T) {
	const scaled = "(scaled)"
	for format, want := range map[string]string{
		`#,##0.00`: "", `0_);[Red]\(0\)`: "", `#\ ##0`: "", `#,##0".-"`: "", `[$-409]0.00`: "", `[>=100000]##\,##\,##0;##,##0`: "",
		`[$€-407]\ #,##0.00`: "€", `#,##0.00\ "€"`: "€", `"$"#,##0.00`: "$", `\$0`: "$", `0\ [$USD]`: "USD", `0"万"`: "万", `General" min"`: "min",
		`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`: "$", `_-* #,##0\ _€_-;\-* #,##0\ _€_-`: "", `_ "￥"* #,##0.00_ `: "¥",
		`#,##0,`: scaled, `0.0,,"M"`: scaled, `0\.00`: scaled, `"$"0"."00`: scaled,
	} {
		table, cell := styledCell(t, "5000", custom(format), false)
		_, unit, err := table.Numbers(0).Decimal(cell, 2)
		if err != nil {
			unit = scaled
		}
		assert.Equal(t, want, unit, format)
	}
}

func TestAZoneInAFormatCountsOrIsRefused(t *testing.T) {
	zone := time.FixedZone("", 3600)
	for suffix, hour := range map[string]int{``: 11, `" Uhr"`: 11, `\ AM/PM`: 11, `" UTC"`: 12, `"Z"`: 12, `"+08:00"`: 4, `" GMT-5"`: 17, `" PST"`: 0} {
		table, cell := styledCell(t, "46402.5", custom("yyyy-mm-dd hh:mm"+suffix), false)
		end, err := table.Times(0).End(cell, zone)
		assert.Equal(t, hour == 0, err != nil, suffix)
		assert.Equal(t, hour, end.Hour(), suffix)
	}
}

func TestAStruckCellHasNoValue(t *testing.T) {
	for _, stored := range []string{"14", "text"} {
		_, cell := styledCell(t, stored, excelize.Style{Font: &excelize.Font{Strike: true}}, false)
		assert.ErrorContains(t, cell.Err(), "struck through")
	}
}

func TestDateCells(t *testing.T) {
	for _, c := range []struct {
		stored   string
		style    excelize.Style
		date1904 bool
		want     string
	}{
		{"46402.416666666664", excelize.Style{NumFmt: 22}, false, "2027-01-15 10:00:00"},
		{"44940.416666666664", excelize.Style{NumFmt: 22}, true, "2027-01-15 10:00:00"},
		{"46402.416667", custom(`yyyy"年"m"月"d"日"`), false, "2027-01-15 10:00:00"},
		{"46402.999988425923", excelize.Style{NumFmt: 14}, false, "2027-01-15 23:59:59"},
		{"46402", custom("d/m/yy h:mm AM/PM"), false, "2027-01-15 00:00:00"},
		{"44940.5", excelize.Style{}, true, "2027-01-15 12:00:00"},
	} {
		table, cell := styledCell(t, c.stored, c.style, c.date1904)
		end, err := table.Times(0).End(cell, time.UTC)
		require.NoError(t, err)
		assert.Equal(t, c.want, end.Format(time.DateTime))
	}
	for _, style := range []excelize.Style{{NumFmt: 14}, {NumFmt: 31}, custom("[$-F800]dddd, mmmm dd, yyyy")} {
		table, cell := styledCell(t, "46402", style, false)
		_, err := table.Times(0).End(cell, time.UTC)
		require.ErrorContains(t, err, "date with no time")
		_, err = cell.Code()
		require.ErrorContains(t, err, "is a date cell")
		_, _, err = table.Numbers(0).Decimal(cell, 2)
		require.ErrorContains(t, err, "is a date cell")
	}
}

func TestKindsOfStoredCells(t *testing.T) {
	for stored, want := range map[string]Cell{
		`<c><f>1+1</f><v>2</v></c>`:                  {Kind: KindNumber, Text: "2"},
		`<c t="str"><f>A1</f><v> a_x000D_b </v></c>`: {Text: "a\nb"},
		`<c t="b"><v>1</v></c>`:                      {Text: "TRUE"},
		`<c t="d"><v>2027-01-15T10:00:00Z</v></c>`:   {Kind: KindDate, Text: "2027-01-15T10:00:00"},
		`<c t="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is></c>`: {Text: "東京"},
	} {
		assert.Equal(t, want, readOne(t, workbookOfRows(t, "<row>"+stored+"</row>")).Rows[0].Cell(0))
	}
	for stored, cause := range map[string]string{
		`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`: "error of a formula",
		`<c><f>1+1</f><v></v></c>`:              "never calculated",
		`<c t="str"><f>1+1</f></c>`:             "never calculated",
	} {
		assert.ErrorContains(t, readOne(t, workbookOfRows(t, "<row>"+stored+"</row>")).Rows[0].Cell(0).Err(), cause)
	}
	assert.Empty(t, readOne(t, workbookOfRows(t, `<row><c t="str"><f>""</f><v></v></c></row>`)).Rows)
}

func TestSheetsAndMergedCells(t *testing.T) {
	tables, err := Read(workbookWith(t, func(file *excelize.File) {
		for _, name := range []string{"Notes", "Hidden", "More"} {
			_, err := file.NewSheet(name)
			require.NoError(t, err)
		}
		require.NoError(t, file.SetCellStr("Notes", "A1", "Call the supplier"))
		require.NoError(t, file.SetCellStr("Hidden", "A1", "id"))
		require.NoError(t, file.SetSheetVisible("Hidden", false))
		require.NoError(t, file.SetSheetCol("More", "A3", &[]string{"id", "a"}))
		require.NoError(t, file.SetSheetCol("More", "B3", &[]string{"title", "x", "y", "z"}))
		require.NoError(t, file.MergeCell("More", "A4", "A5"))
	}), "", known)
	require.NoError(t, err)
	require.Len(t, tables, 3)
	assert.True(t, tables[1].Hidden)
	tables = tables[1:]
	assert.Equal(t, "More", tables[1].Sheet)
	assert.Equal(t, [][]string{{"a", "x"}, {"a", "y"}, {"", "z"}}, texts(tables[1]))
	assert.True(t, tables[1].Rows[1].Cell(0).Merged)
}

func TestDamagedWorkbooksAreRefused(t *testing.T) {
	whole := workbookOfRows(t, "")
	for name, file := range map[string][]byte{
		"cut archive":       whole[:len(whole)/2],
		"cut sheet":         withPart(t, whole, firstSheetPart, headerRow+"<row><c><v>1</v></c></row>"),
		"no workbook":       withPart(t, whole, "_rels/.rels", "<Relationships/>"),
		"missing string":    workbookOfRows(t, `<row><c t="s"><v>9</v></c></row>`),
		"rows out of order": workbookOfRows(t, `<row r="5"><c><v>1</v></c></row><row r="2"><c><v>1</v></c></row>`),
	} {
		_, err := Read(file, "", known)
		assert.ErrorContains(t, err, "XLSX", name)
	}
}

func TestWorkbooksThatSwellAreRefused(t *testing.T) {
	var wide strings.Builder
	for row := 2; row < 200; row++ {
		fmt.Fprintf(&wide, `<row><c r="XFD%d"><v>1</v></c></row>`, row)
	}
	oneStringOften := workbookOfRows(t, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 100))
	for name, file := range map[string][]byte{
		"zip bomb":               withPart(t, workbookOfRows(t, ""), "xl/media/image1.png", strings.Repeat(" ", MaxUnpackedBytes)),
		"many styles":            withPart(t, workbookOfRows(t, ""), "xl/styles.xml", "<styleSheet><cellXfs>"+strings.Repeat("<xf/>", 3_000_000)+"</cellXfs></styleSheet>"),
		"long calculation chain": withPart(t, workbookOfRows(t, ""), "xl/calcChain.xml", "<calcChain>"+strings.Repeat("<c/>", 3_000_000)+"</calcChain>"),
		"far cells":              workbookOfRows(t, wide.String()),
		"one string often":       withPart(t, oneStringOften, "xl/sharedStrings.xml", "<sst><si><t>"+strings.Repeat("x", 1<<20)+"</t></si></sst>"),
	} {
		_, err := Read(file, "", known)
		assert.ErrorIs(t, err, ErrTooLarge, name)
	}
}

// FuzzWorkbookParts changes the XML, which fuzzing whole files would seldom reach through their checksums.
func FuzzWorkbookParts(f *testing.F) {
	parts := []string{firstSheetPart, "xl/styles.xml", "xl/workbook.xml", "xl/sharedStrings.xml", "xl/_rels/workbook.xml.rels"}
	f.Add(uint8(0), headerRow+`<row r="2"><c r="B2" s="0"><f>1</f><v>1E3</v></c></row></sheetData><mergeCell ref="B2:B9"/></worksheet>`)
	f.Add(uint8(1), `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="d"/></numFmts><cellXfs><xf/><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`)
	f.Add(uint8(2), `<workbook><workbookPr date1904="1"/><sheets><sheet name="a" id="rId1"/></sheets></workbook>`)
	f.Add(uint8(3), `<sst><si><r><t>i</t></r><t>_x0064_</t></si></sst>`)
	f.Add(uint8(4), `<Relationships><Relationship Id="rId1" Type="/worksheet" Target="/`+firstSheetPart+`"/></Relationships>`)
	base := workbookOfRows(f, `<row><c s="2"><v>46402.5</v></c></row>`)
	f.Fuzz(func(t *testing.T, part uint8, content string) {
		tables, _ := Read(withPart(t, base, parts[int(part)%len(parts)], content), "", known)
		for _, table := range tables {
			for _, row := range table.Rows {
				require.Greater(t, row.Number, table.Header.Number)
			}
		}
	})
}

func FuzzNumberFormat(f *testing.F) {
	for _, seed := range []string{"000", `"SKU-"00\-000`, "[$-F800]dddd", "0.0%", `_("$"* #,##0_);[Red]\(0\)`} {
		f.Add(seed, uint32(7))
	}
	f.Fuzz(func(t *testing.T, code string, number uint32) {
		require.NotEmpty(t, parseFormat(code).pad(fmt.Sprint(number)))
	})
}
