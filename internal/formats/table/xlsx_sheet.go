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

// sheetReader streams the filled cells of one worksheet. Excelize's stream hides
// a cell's type and format. Its grid cannot tell a formula that was never
// calculated from one that gave "", also pays for empty cells, and holds 119 MiB
// for 450,000 numbers where this holds 33.
type sheetReader struct {
	book *workbook
	rows []Row
	// row and column, counted from 1, serve for cells that do not name their place.
	row, column int
	hidden      bool
}

func (w *workbook) readSheet(part string) ([]Row, error) {
	sheet := &sheetReader{book: w}
	err := w.walk(part, func(decoder *xml.Decoder, element xml.StartElement) error {
		switch element.Name.Local {
		case "row":
			sheet.row, sheet.column = sheet.row+1, 0
			sheet.hidden, _ = strconv.ParseBool(attribute(element, "hidden")) // A row without it is shown.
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
	return sheet.rows, err
}

func (s *sheetReader) readCell(decoder *xml.Decoder, element xml.StartElement) error {
	var stored storedCell
	err := decoder.DecodeElement(&stored, &element)
	if s.column++; err == nil && stored.Name != "" {
		s.column, s.row, err = excelize.CellNameToCoordinates(stored.Name)
	}
	if err != nil {
		return errDamaged
	}
	cell, err := s.book.cellOf(stored)
	if err != nil || !cell.Filled() {
		return err
	}
	format := s.book.formatOf(stored)
	cell.struck = format != nil && format.struck
	if last := len(s.rows) - 1; last < 0 || s.rows[last].Number < s.row {
		if err := s.book.spent.spend(1, 0, 0); err != nil {
			return err
		}
		s.rows = append(s.rows, Row{Number: s.row, Hidden: s.hidden})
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
	for at++; cell.Filled() && at < len(s.rows) && s.rows[at].Number <= bottom; at++ {
		if err := s.put(&s.rows[at], column-1, cell); err != nil {
			return err
		}
	}
	return nil
}

type storedCell struct {
	Name    string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   int       `xml:"s,attr"`
	Formula *struct{} `xml:"f"`
	Value   *string   `xml:"v"`
	Inline  richText  `xml:"is"`
}

func (w *workbook) formatOf(c storedCell) *numberFormat {
	if c.Style < 0 || c.Style >= len(w.formats) {
		return nil
	}
	return w.formats[c.Style]
}

func (w *workbook) cellOf(c storedCell) (Cell, error) {
	value := trim(*cmp.Or(c.Value, new("")))
	emptyResult := c.Type == "str" && c.Value != nil
	switch {
	case c.Type == "inlineStr":
		return Cell{Text: c.Inline.String() + value}, nil
	case value == "" && c.Formula != nil && !emptyResult:
		return Cell{Kind: KindBroken, Text: "is a formula that was never calculated; open the file in a spreadsheet and save it"}, nil
	case value == "":
		return Cell{}, nil
	}
	format := w.formatOf(c)
	switch c.Type {
	case "s":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(w.shared) {
			return Cell{}, errDamaged
		}
		return Cell{Text: w.shared[index]}, nil
	case "str":
		return Cell{Text: richText{Plain: value}.String()}, nil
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

// richText leaves out the phonetic guides that Japanese text may carry.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (r richText) String() string {
	text := r.Plain + strings.Join(r.Runs, "")
	if strings.Contains(text, "_x") {
		text = escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16) // The pattern allows only hex digits.
			return string(rune(uint16(code)))
		})
	}
	return trim(lineEnds.Replace(text))
}
