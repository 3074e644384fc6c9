// Package shopperlist reads shoppers' ids from a file: one a line, or the column
// shopper_id of a table.
package shopperlist

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

var heading = regexp.MustCompile(`(?i)^shopper[ _-]?ids?$`)

// Read returns at least one id, or an error that names the row.
func Read(file []byte) (ids []string, err error) {
	tables, err := readTables(file)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		column := slices.IndexFunc(t.Header.Cells, func(cell table.Cell) bool { return heading.MatchString(cell.Text) })
		for _, row := range t.Rows {
			id, err := idIn(row.Cell(column), t.Sheet == "")
			if err != nil {
				return nil, fmt.Errorf("row %d: %.64q %w", row.Number, row.Cell(column).Text, err)
			} else if id != "" {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("has no shoppers: give an id a line, or a table with a column shopper_id")
	}
	return ids, nil
}

func readTables(file []byte) ([]table.Table, error) {
	tables, err := table.Read(file, "", heading.MatchString)
	if err != nil || table.IsWorkbook(file) {
		return tables, err
	}
	text, guessed, err := table.DecodeText(file, "")
	switch {
	case err != nil || guessed != "": // A garbled id would name nobody, and nobody would notice.
		return nil, errors.New("is not UTF-8; save it as XLSX, or as CSV UTF-8")
	case len(tables) > 0:
		return tables, nil
	default:
		return underHeading(text)
	}
}

// underHeading makes a table of a text that has an id a line.
func underHeading(text string) ([]table.Table, error) {
	t := table.Table{Header: table.Row{Cells: []table.Cell{{Text: "shopper_id"}}}}
	for n, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		id := strings.TrimSpace(line)
		if len(id) > 1 && id[0] == '"' && id[len(id)-1] == '"' && strings.Count(id, `"`) == 2 {
			id = id[1 : len(id)-1]
		} else if strings.ContainsAny(id, ",;\t") {
			return nil, fmt.Errorf("row %d has several cells, but no heading says shopper_id; if it is one id, put it in quotes", n+1)
		}
		t.Rows = append(t.Rows, table.Row{Number: n + 1, Cells: []table.Cell{{Text: id}}})
	}
	return []table.Table{t}, nil
}

func idIn(cell table.Cell, inText bool) (string, error) {
	id, err := cell.Label()
	if inText {
		id = strings.TrimPrefix(cell.Text, "'") // An export puts it before what a spreadsheet would change.
	} else if cell.Kind == table.KindText {
		id = cell.Text
	}
	if err == nil && id != "" && !sale.ValidShopperID(id) {
		err = fmt.Errorf("is over %d bytes", sale.MaxShopperIDBytes)
	}
	return id, cmp.Or(cell.Err(), cell.Rounded(), err)
}
