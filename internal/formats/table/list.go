package table

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"
)

// List is a sheet with too many rows to hold as a Table, and that may have no header.
type List struct {
	// Sheet and GuessedEncoding are as in a Table.
	Sheet, GuessedEncoding string
	// Each visits the filled rows, until visit fails. It may be called again.
	Each func(visit func(Row) error) error
}

// ReadLists returns a CSV file, or each visible sheet of an XLSX file that is not
// empty. The known headings serve to find a CSV file's delimiter.
func ReadLists(file []byte, encoding string, known func(heading string) bool) ([]List, error) {
	if IsWorkbook(file) || isOldWorkbook(file) {
		return readSheetLists(file)
	}
	text, t, err := openCSV(file, encoding, known)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(text) {
		if strings.Count(line, string(t.delimiter)) >= excelize.MaxColumns {
			return nil, tooLarge("a row has over %d cells", excelize.MaxColumns)
		}
	}
	each := func(visit func(Row) error) error { return eachFilledRow(text, t.delimiter, visit) }
	return []List{{GuessedEncoding: t.GuessedEncoding, Each: each}}, nil
}

func readSheetLists(file []byte) (lists []List, err error) {
	book, err := openWorkbook(file)
	if err != nil {
		return nil, err
	}
	book.spent.extraRows = excelize.TotalRows - MaxRows
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		part, isWorksheet := book.sheetParts[sheet.ID]
		if !isWorksheet || isHidden(sheet.State) {
			continue
		}
		rows, err := book.readSheet(part)
		if err != nil {
			return nil, fmt.Errorf("sheet %.31q: %w", sheet.Name, err)
		} else if len(rows) == 0 {
			continue
		}
		lists = append(lists, List{Sheet: sheet.Name, Each: func(visit func(Row) error) error {
			for _, row := range rows {
				if err := visit(row); err != nil {
					return err
				}
			}
			return nil
		}})
	}
	return lists, nil
}
