package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxParts = 10_000
	// maxLoadedPartBytes bounds the parts that are decoded whole, which swells them.
	maxLoadedPartBytes = 16 << 20
)

var (
	loadedPart     = regexp.MustCompile(`(workbook|styles|calcchain|theme[0-9]*)\.xml$|\.rels$`)
	errDamaged     = errors.New("the XLSX file is cut short or damaged")
	errNotWorkbook = errors.New("the file is a ZIP archive but not a readable XLSX workbook; save it as .xlsx or CSV")
)

// workbook is an open XLSX file. Excelize reads its structure and styles. The
// cells are streamed by readSheet, because Excelize's own stream hides their
// types and formats, and its grid grows with the sheet's farthest cell.
type workbook struct {
	*excelize.File
	parts    map[string]*zip.File
	shared   []string
	formats  []*numberFormat
	date1904 bool
	spent    budget
}

func readWorkbook(file []byte, known func(string) bool) ([]Table, error) {
	parts, err := listParts(file)
	if err != nil {
		return nil, err
	}
	opened, err := excelize.OpenReader(bytes.NewReader(file),
		excelize.Options{UnzipSizeLimit: MaxUnpackedBytes, UnzipXMLSizeLimit: MaxUnpackedBytes})
	if err != nil {
		return nil, errNotWorkbook
	}
	defer func() { _ = opened.Close() }() // It only removes temporary files, and the limits allow none.
	book := &workbook{File: opened, parts: parts}
	sheetParts, err := book.load()
	if err != nil {
		return nil, err
	}
	var tables []Table
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		part, isWorksheet := sheetParts[sheet.ID]
		if !isWorksheet || sheet.State == "hidden" || sheet.State == "veryHidden" {
			continue
		}
		rows, err := book.readSheet(part)
		if err != nil {
			return nil, fmt.Errorf("sheet %.31q: %w", sheet.Name, err)
		}
		if t := (Table{Sheet: sheet.Name, date1904: book.date1904}); t.fill(rows, known) {
			tables = append(tables, t)
		}
	}
	return tables, nil
}

// listParts checks the declared sizes before anything is unpacked. A part that
// is larger than it declares fails in archive/zip.
func listParts(file []byte) (map[string]*zip.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, errDamaged
	}
	if len(archive.File) > maxParts {
		return nil, tooLarge("it has over %d parts", maxParts)
	}
	parts, room := map[string]*zip.File{}, uint64(MaxUnpackedBytes)
	for _, part := range archive.File {
		name := partName(part.Name)
		if part.UncompressedSize64 > room {
			return nil, tooLarge("it unpacks to over %d MiB", MaxUnpackedBytes>>20)
		}
		if part.UncompressedSize64 > maxLoadedPartBytes && loadedPart.MatchString(name) {
			return nil, tooLarge("its styles or structure unpack to over %d MiB", maxLoadedPartBytes>>20)
		}
		room -= part.UncompressedSize64
		parts[name] = part
	}
	return parts, nil
}

func partName(name string) string {
	return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(name, `\`, "/")), "/")
}

// load reads what all sheets share, and returns the worksheets' parts by relationship id.
func (w *workbook) load() (map[string]string, error) {
	properties, err := w.GetWorkbookProps()
	if err != nil || w.WorkBook == nil {
		return nil, errNotWorkbook
	}
	w.date1904 = properties.Date1904 != nil && *properties.Date1904
	w.loadFormats()
	roots, err := w.related("", "officeDocument")
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		stringParts, err := w.related(root, "sharedStrings")
		if err != nil {
			return nil, err
		}
		for _, part := range stringParts {
			if err := w.loadSharedStrings(part); err != nil {
				return nil, err
			}
			delete(w.parts, part)
		}
		return w.related(root, "worksheet")
	}
	return nil, errNotWorkbook
}

func (w *workbook) loadFormats() {
	if w.Styles == nil || w.Styles.CellXfs == nil {
		return
	}
	byID := map[int]*numberFormat{}
	if w.Styles.NumFmts != nil {
		for _, custom := range w.Styles.NumFmts.NumFmt {
			byID[custom.NumFmtID] = parseFormat(custom.FormatCode)
		}
	}
	w.formats = make([]*numberFormat, len(w.Styles.CellXfs.Xf))
	for n, style := range w.Styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		if w.formats[n] = byID[*style.NumFmtID]; w.formats[n] == nil {
			w.formats[n] = builtInFormat(*style.NumFmtID)
		}
	}
}

// related returns the parts of one type that a part refers to, by relationship id.
func (w *workbook) related(from, kind string) (map[string]string, error) {
	folder, name := path.Split(from)
	targets := map[string]string{}
	err := w.walk(folder+"_rels/"+name+".rels", func(_ *xml.Decoder, element xml.StartElement) error {
		if strings.HasSuffix(attribute(element, "Type"), "/"+kind) {
			target := attribute(element, "Target")
			if !strings.HasPrefix(target, "/") {
				target = path.Join(folder, target)
			}
			targets[attribute(element, "Id")] = partName(target)
		}
		return nil
	})
	return targets, err
}

func (w *workbook) loadSharedStrings(part string) error {
	if w.parts[part] == nil {
		return nil // Some programs name the part and then write every string inline.
	}
	return w.walk(part, func(decoder *xml.Decoder, element xml.StartElement) error {
		if element.Name.Local != "si" {
			return nil
		}
		if len(w.shared) == MaxCells {
			return tooLarge("it has over %d strings", MaxCells)
		}
		content, err := readContent(decoder)
		w.shared = append(w.shared, unescapeText(content.text))
		return err
	})
}

// walk calls visit for each element of a part that visit has not itself consumed.
func (w *workbook) walk(part string, visit func(*xml.Decoder, xml.StartElement) error) error {
	entry := w.parts[part]
	if entry == nil {
		return errNotWorkbook
	}
	reader, err := entry.Open()
	if err != nil {
		return errNotWorkbook
	}
	defer func() { _ = reader.Close() }() // It reads from memory.
	decoder := xml.NewDecoder(reader)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errDamaged
		}
		if element, starts := token.(xml.StartElement); starts {
			if err := visit(decoder, element); err != nil {
				return err
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}
