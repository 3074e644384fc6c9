package export

import (
	"encoding/json"
	"io"
	"iter"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

type writeFunc func(io.Writer, iter.Seq2[sale.Order, error]) error

var formats = map[string]struct {
	contentType string
	write       writeFunc
}{
	"jsonl": {"application/x-ndjson", writeJSONL},
	"csv":   {"text/csv; charset=utf-8", asTable(table.NewCSVWriter)},
	"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		asTable(func(out io.Writer, header []string) (table.Writer, error) {
			return table.NewXLSXWriter(out, "Orders", header)
		})},
}

func writeJSONL(out io.Writer, orders iter.Seq2[sale.Order, error]) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for order, err := range orders {
		if err != nil {
			return err
		}
		if err := encoder.Encode(&order); err != nil {
			return err
		}
	}
	return nil
}

func asTable(start func(io.Writer, []string) (table.Writer, error)) writeFunc {
	return func(out io.Writer, orders iter.Seq2[sale.Order, error]) error {
		w, err := start(out, header)
		if err != nil {
			return err
		}
		for order, err := range orders {
			if err != nil {
				return err
			}
			if err := writeRow(w, &order); err != nil {
				return err
			}
		}
		return w.Close()
	}
}
