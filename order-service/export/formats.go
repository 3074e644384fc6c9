package export

import (
	"encoding/json"
	"io"
	"iter"

	"flashsale/internal/formats/table"
)

// layout is how rows of one kind go into a table.
type layout[Row any] struct {
	title    string
	header   []string
	writeRow func(table.Writer, *Row) error
}

type writeFunc[Row any] func(io.Writer, iter.Seq2[Row, error]) error

type fileFormat[Row any] struct {
	contentType string
	write       writeFunc[Row]
}

func (l layout[Row]) formats() map[string]fileFormat[Row] {
	return map[string]fileFormat[Row]{
		"jsonl": {"application/x-ndjson", writeJSONL[Row]},
		"csv":   {"text/csv; charset=utf-8", l.asTable(table.NewCSVWriter)},
		"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
			l.asTable(func(out io.Writer, header []string) (table.Writer, error) {
				return table.NewXLSXWriter(out, l.title, header)
			})},
	}
}

func writeJSONL[Row any](out io.Writer, rows iter.Seq2[Row, error]) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for row, err := range rows {
		if err != nil {
			return err
		}
		if err := encoder.Encode(&row); err != nil {
			return err
		}
	}
	return nil
}

func (l layout[Row]) asTable(start func(io.Writer, []string) (table.Writer, error)) writeFunc[Row] {
	return func(out io.Writer, rows iter.Seq2[Row, error]) error {
		w, err := start(out, l.header)
		if err != nil {
			return err
		}
		for row, err := range rows {
			if err != nil {
				return err
			}
			if err := l.writeRow(w, &row); err != nil {
				return err
			}
		}
		return w.Close()
	}
}
