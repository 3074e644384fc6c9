// Package export streams orders or entries to an admin as JSONL, CSV or XLSX.
package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"flashsale/internal/core/sale"
)

const (
	// Timeout bounds one export. The server's write timeout must allow for it.
	Timeout = time.Hour
	// startTimeout bounds the wait for the first bytes, while a failure can still be answered.
	startTimeout = 20 * time.Second
	bufferBytes  = 64 << 10
	pageSize     = 2000
	pageTimeout  = 30 * time.Second
)

// File is an export under way. Closing Body stops it.
type File struct {
	Name, ContentType string
	Body              io.ReadCloser
}

// Source passes the rows of an export to visit, until that fails.
type Source[Row any] func(ctx context.Context, visit func(*Row) error) error

// Paged returns the source of a list that read gives page by page, each after
// the last row of the one before. So a slow download holds no connection.
func Paged[Row any](read func(ctx context.Context, after Row, limit int) ([]Row, error)) Source[Row] {
	return func(ctx context.Context, visit func(*Row) error) error {
		var last Row
		for {
			reading, cancel := context.WithTimeout(ctx, pageTimeout)
			rows, err := read(reading, last, pageSize)
			cancel()
			if err != nil {
				return err
			}
			for _, last = range rows {
				if err := visit(&last); err != nil {
					return err
				}
			}
			if len(rows) < pageSize {
				return nil
			}
		}
	}
}

// Start begins an export of orders in the format jsonl (the default), csv or xlsx. It returns
// once the first bytes are there, or with the failure before them. A later failure is an
// error of Body, so that nobody takes part of the orders for all of them.
func Start(format string, log *slog.Logger, orders Source[sale.Order]) (File, error) {
	return start(layout[sale.Order]{"Orders", header, writeRow}, format, log, orders)
}

func start[Row any](rows layout[Row], format string, log *slog.Logger, source Source[Row]) (File, error) {
	format = cmp.Or(format, "jsonl")
	if contentTypes[format] == "" {
		return File{}, sale.Invalid("format", "must be jsonl, csv or xlsx")
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	reader, writer := io.Pipe()
	go func() {
		defer cancel()
		err := rows.produce(ctx, writer, format, source)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) && !errors.Is(err, context.Canceled) {
			log.Error("export aborted", "error", err)
		}
		writer.CloseWithError(err)
	}()
	body := &transfer{Reader: bufio.NewReaderSize(reader, bufferBytes), pipe: reader, cancel: cancel}
	if err := body.awaitStart(writer); err != nil {
		return File{}, errors.Join(err, body.Close())
	}
	return File{Name: strings.ToLower(rows.title) + "." + format, ContentType: contentTypes[format], Body: body}, nil
}

// produce runs outside the handler, where no middleware would catch a panic.
func (l layout[Row]) produce(ctx context.Context, out io.Writer, format string, source Source[Row]) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("export panicked: %v", cause)
		}
	}()
	buffered := bufio.NewWriterSize(out, bufferBytes)
	if err := l.write(ctx, buffered, format, source); err != nil {
		// The wrapping also keeps a source's io.EOF from passing for the file's end.
		return fmt.Errorf("export: %w", err)
	}
	return buffered.Flush()
}

// transfer is a File's body. Closing it stops the producer.
type transfer struct {
	*bufio.Reader
	pipe   io.Closer
	cancel context.CancelFunc
}

func (t *transfer) awaitStart(writer *io.PipeWriter) error {
	timer := time.AfterFunc(startTimeout, func() { writer.CloseWithError(errors.New("export: the ledger sent nothing in time")) })
	defer timer.Stop()
	if _, err := t.Peek(1); err != io.EOF { //nolint:errorlint // Only the bare EOF is an empty file.
		return err
	}
	return nil
}

func (t *transfer) Close() error {
	t.cancel()
	return t.pipe.Close()
}
