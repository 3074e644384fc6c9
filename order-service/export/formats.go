package export

import (
	"context"
	"encoding/json"
	"io"

	"flashsale/internal/formats/table"
)

// layout is how rows of one kind go into a table.
type layout[Row any] struct {
	title    string
	header   []string
	writeRow func(table.Writer, *Row) error
}

// contentTypes has every format.
var contentTypes = map[string]string{
	"jsonl": "application/x-ndjson",
	"csv":   "text/csv; charset=utf-8",
	"xlsx":  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (l layout[Row]) write(ctx context.Context, out io.Writer, format string, source Source[Row]) error {
	if format == "jsonl" {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return source(ctx, func(row *Row) error { return encoder.Encode(row) })
	}
	w, err := l.startTable(out, format)
	if err != nil {
		return err
	}
	if err := source(ctx, func(row *Row) error { return l.writeRow(w, row) }); err != nil {
		return err
	}
	return w.Close()
}

func (l layout[Row]) startTable(out io.Writer, format string) (table.Writer, error) {
	if format == "xlsx" {
		return table.NewXLSXWriter(out, l.title, l.header)
	}
	return table.NewCSVWriter(out, l.header)
}
