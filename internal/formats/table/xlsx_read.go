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
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxParts = 10_000
	// Excelize decodes some parts whole, at up to 200 bytes for an element. Excel's
	// own limit of 65,490 styles stays within these bounds.
	maxLoadedPartBytes = 16 << 20
	maxLoadedElements  = 300_000
	// maxFormulas bounds the calculation chain, whose elements are small.
	maxFormulas = 1_000_000
)

var (
	loadedPart     = regexp.MustCompile(`(?i)(workbook|styles|calcchain|theme[0-9]*)\.xml$|\.rels$`)
	errDamaged     = errors.New("the XLSX file is cut short or damaged")
	errNotWorkbook = errors.New("the file is a ZIP archive but not a readable XLSX workbook; save it as .xlsx or CSV")
)

// workbook is an XLSX file that Excelize has unpacked, with its structure and styles.
type workbook struct {
	*excelize.File
	// parts has what is still unread, by partName.
	parts map[string][]byte
	// sheetParts has the worksheets' parts by relationship id.
	sheetParts map[string]string
	shared     []string
	formats    []*numberFormat
	date1904   bool
	spent      budget
}

func isOldWorkbook(file []byte) bool { return bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) }

func isHidden(sheetState string) bool { return sheetState == "hidden" || sheetState == "veryHidden" }

func openWorkbook(file []byte) (*workbook, error) {
	if isOldWorkbook(file) {
		return nil, errors.New("the file is an old .xls workbook, or has a password; save it as .xlsx without one, or as CSV")
	}
	if err := checkSizes(file); err != nil {
		return nil, err
	}
	// With these limits Excelize makes no temporary files, so there is nothing to close.
	opened, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: MaxUnpackedBytes, UnzipXMLSizeLimit: MaxUnpackedBytes})
	if err != nil || opened.WorkBook == nil || len(opened.WorkBook.Sheets.Sheet) == 0 {
		return nil, errNotWorkbook
	}
	book := &workbook{File: opened, parts: map[string][]byte{}, sheetParts: map[string]string{}, formats: formatsOf(opened)}
	return book, book.load()
}

func readWorkbook(file []byte, known func(string) bool) ([]Table, error) {
	book, err := openWorkbook(file)
	if err != nil {
		return nil, err
	}
	var tables []Table
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		part, isWorksheet := book.sheetParts[sheet.ID]
		if !isWorksheet {
			continue
		}
		t, spent := Table{Sheet: sheet.Name, Hidden: isHidden(sheet.State), date1904: book.date1904}, book.spent
		if t.Hidden {
			book.spent = budget{rows: MaxRows - headerSearchRows - 1, cells: MaxCells - excelize.MaxColumns} // Enough to find a header.
		}
		rows, err := book.readSheet(part)
		if err != nil && !t.Hidden {
			return nil, fmt.Errorf("sheet %.31q: %w", sheet.Name, err)
		}
		hasHeader := t.fill(rows, known)
		if t.Hidden {
			book.spent, t.Above, t.Rows = spent, nil, nil
		}
		if hasHeader {
			tables = append(tables, t)
		}
	}
	return tables, nil
}

// checkSizes goes by the declared sizes. A part that is larger than it declares fails in archive/zip.
func checkSizes(file []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return errDamaged
	}
	if len(archive.File) > maxParts {
		return tooLarge("it has over %d parts", maxParts)
	}
	room := uint64(MaxUnpackedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return tooLarge("it unpacks to over %d MiB", MaxUnpackedBytes>>20)
		}
		room -= part.UncompressedSize64
		if loadedPart.MatchString(part.Name) {
			if err := checkLoadedPart(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkLoadedPart(part *zip.File) error {
	if part.UncompressedSize64 > maxLoadedPartBytes {
		return tooLarge("its styles or structure unpack to over %d MiB", maxLoadedPartBytes>>20)
	}
	reader, err := part.Open()
	if err != nil {
		return errDamaged
	}
	content, err := io.ReadAll(reader)
	if err != nil {
		return errDamaged
	}
	most := maxLoadedElements
	if strings.HasSuffix(partName(part.Name), "calcchain.xml") {
		most = maxFormulas
	}
	if bytes.Count(content, []byte("<"))-bytes.Count(content, []byte("</")) > most {
		return tooLarge("its styles or structure have over %d entries", most)
	}
	return nil
}

func partName(name string) string { return strings.TrimPrefix(strings.ToLower(name), "/") }

// load reads what all sheets share.
func (w *workbook) load() error {
	w.date1904 = w.WorkBook.WorkbookPr != nil && w.WorkBook.WorkbookPr.Date1904
	var relations string
	for name, content := range w.Pkg.Range {
		part := partName(name.(string))
		if w.parts[part] = content.([]byte); strings.HasPrefix(path.Base(part), "workbook") && path.Ext(part) == ".rels" {
			relations = part
		}
	}
	return w.walk(relations, func(_ *xml.Decoder, relation xml.StartElement) error {
		target := attribute(relation, "Target")
		if !path.IsAbs(target) {
			target = path.Join(relations, "../..", target)
		}
		switch part, kind := partName(target), path.Base(attribute(relation, "Type")); {
		case kind == "worksheet":
			w.sheetParts[attribute(relation, "Id")] = part
		case kind == "sharedStrings" && w.parts[part] != nil: // Some programs name the part and then write every string inline.
			return w.walk(part, w.readShared)
		}
		return nil
	})
}

func (w *workbook) readShared(decoder *xml.Decoder, element xml.StartElement) error {
	var text richText
	if element.Name.Local != "si" {
		return nil
	} else if decoder.DecodeElement(&text, &element) != nil {
		return errDamaged
	}
	if w.shared = append(w.shared, text.String()); len(w.shared) > MaxCells {
		return tooLarge("it has over %d strings", MaxCells)
	}
	return nil
}

// walk calls visit for each element of a part that visit has not itself consumed.
// A part can be walked once, or sheets that shared one would get past the limit on size.
func (w *workbook) walk(part string, visit func(*xml.Decoder, xml.StartElement) error) error {
	content, found := w.parts[part]
	if delete(w.parts, part); !found {
		return errNotWorkbook
	}
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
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
	if n := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); n >= 0 {
		return element.Attr[n].Value
	}
	return ""
}
