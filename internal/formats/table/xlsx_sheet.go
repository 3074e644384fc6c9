package table

import (
	"cmp"
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sheetReader gathers the filled cells of one worksheet.
type sheetReader struct {
	book *workbook
	rows []Row
	// row and column, counted from 1, serve for cells that do not name their place.
	row, column int
}

func (w *workbook) readSheet(part string) ([]Row, error) {
	sheet := &sheetReader{book: w}
	err := w.walk(part, func(decoder *xml.Decoder, element xml.StartElement) error {
		switch element.Name.Local {
		case "row":
			sheet.row, sheet.column = sheet.row+1, 0
			if number, err := strconv.Atoi(attribute(element, "r")); err == nil {
				sheet.row = number
			}
		case "c":
			return sheet.readCell(decoder, element)
		case "mergeCell":
			return sheet.spreadDown(attribute(element, "ref"))
		}
		return nil
	})
	delete(w.parts, part) // Sheets that shared a part would get past the limit on size.
	return sheet.rows, err
}

func (s *sheetReader) readCell(decoder *xml.Decoder, element xml.StartElement) error {
	s.column++
	content, err := readContent(decoder)
	if err != nil {
		return err
	}
	if name := attribute(element, "r"); name != "" {
		if s.column, s.row, err = excelize.CellNameToCoordinates(name); err != nil {
			return errDamaged
		}
	}
	style, _ := strconv.Atoi(attribute(element, "s")) // A cell without one has style 0.
	cell, err := s.book.cellOf(content, attribute(element, "t"), style)
	if err != nil || !filled(cell) {
		return err
	}
	if last := len(s.rows) - 1; last < 0 || s.rows[last].Number < s.row {
		if err := s.book.spent.spend(1, 0, 0); err != nil {
			return err
		}
		s.rows = append(s.rows, Row{Number: s.row})
	} else if s.rows[last].Number > s.row {
		return errDamaged
	}
	return s.put(&s.rows[len(s.rows)-1], s.column-1, cell)
}

func (s *sheetReader) put(row *Row, column int, cell Cell) error {
	missing := max(0, column+1-len(row.Cells))
	if err := s.book.spent.spend(0, max(missing, 1), len(cell.Text)); err != nil {
		return err
	}
	row.Cells = append(row.Cells, make([]Cell, missing)...)
	row.Cells[column] = cell
	return nil
}

// spreadDown gives a merged cell's value to the filled rows that it spans.
func (s *sheetReader) spreadDown(area string) error {
	first, last, _ := strings.Cut(area, ":")
	column, top, topErr := excelize.CellNameToCoordinates(first)
	_, bottom, bottomErr := excelize.CellNameToCoordinates(cmp.Or(last, first))
	if topErr != nil || bottomErr != nil {
		return errDamaged
	}
	at, found := slices.BinarySearchFunc(s.rows, top, func(row Row, number int) int { return row.Number - number })
	if !found {
		return nil
	}
	cell := s.rows[at].Cell(column - 1)
	cell.Merged = true
	for at++; filled(cell) && at < len(s.rows) && s.rows[at].Number <= bottom; at++ {
		if err := s.put(&s.rows[at], column-1, cell); err != nil {
			return err
		}
	}
	return nil
}

// content is what a cell or a shared string holds.
type content struct {
	value, text          string
	hasValue, hasFormula bool
}

// readContent consumes the rest of the current element. It joins the runs of
// rich text, and leaves out their phonetic guides.
func readContent(decoder *xml.Decoder) (content, error) {
	var found content
	var value, text []byte
	inside := ""
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return found, errDamaged
		}
		switch token := token.(type) {
		case xml.StartElement:
			if inside = token.Name.Local; inside == "rPh" {
				if decoder.Skip() != nil {
					return found, errDamaged
				}
				continue
			}
			depth++
			found.hasValue = found.hasValue || inside == "v"
			found.hasFormula = found.hasFormula || inside == "f"
		case xml.EndElement:
			depth, inside = depth-1, ""
		case xml.CharData:
			switch inside {
			case "v":
				value = append(value, token...)
			case "t":
				text = append(text, token...)
			}
		}
	}
	found.value, found.text = string(value), string(text)
	return found, nil
}

func (w *workbook) cellOf(c content, cellType string, style int) (Cell, error) {
	value := trim(c.value)
	emptyResult := cellType == "str" && c.hasValue
	switch {
	case cellType == "inlineStr":
		return Cell{Text: unescapeText(c.text + c.value)}, nil
	case value == "" && c.hasFormula && !emptyResult:
		return Cell{Kind: KindBroken, Text: "is a formula that was never calculated; open the file in a spreadsheet and save it"}, nil
	case value == "":
		return Cell{}, nil
	}
	var format *numberFormat
	if style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	switch cellType {
	case "s":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(w.shared) {
			return Cell{}, errDamaged
		}
		return Cell{Text: w.shared[index]}, nil
	case "str":
		return Cell{Text: unescapeText(value)}, nil
	case "b":
		return Cell{Text: strings.ToUpper(strconv.FormatBool(value != "0"))}, nil
	case "e":
		return Cell{Kind: KindBroken, Text: causeErrorValue}, nil
	case "d":
		return isoDateCell(value, format), nil
	default:
		return numberCell(value, format, w.date1904), nil
	}
}

// escapedCharacter is how XLSX spells what XML cannot hold, such as _x000D_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescapeText(text string) string {
	if strings.Contains(text, "_x") {
		text = escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16) // The pattern allows only hex digits.
			return string(rune(uint16(code)))
		})
	}
	return trim(lineEnds.Replace(text))
}
