// Package export streams orders to an admin as JSONL, CSV or XLSX.
package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"time"

	"flashsale/internal/core/sale"
)

const (
	// Timeout bounds one export. The server's write timeout must allow for it.
	Timeout = time.Hour
	// startTimeout bounds the wait for the first bytes, while a failure can still be answered.
	startTimeout = 20 * time.Second
	bufferBytes  = 64 << 10
)

// File is an export under way. Closing Body stops it.
type File struct {
	Name, ContentType string
	Body              io.ReadCloser
}

// Start begins an export in the format jsonl (the default), csv or xlsx. It returns once
// the first bytes are there, or with the failure before them. A later failure is an
// error of Body, so that nobody takes part of the orders for all of them.
func Start(format string, log *slog.Logger, orders func(context.Context) iter.Seq2[sale.Order, error]) (File, error) {
	format = cmp.Or(format, "jsonl")
	chosen, known := formats[format]
	if !known {
		return File{}, sale.Invalid("format", "must be jsonl, csv or xlsx")
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	reader, writer := io.Pipe()
	go func() {
		defer cancel()
		err := produce(ctx, writer, chosen.write, orders)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) && !errors.Is(err, context.Canceled) {
			log.Error("export aborted", "error", err)
		}
		writer.CloseWithError(err)
	}()
	body := &transfer{Reader: bufio.NewReaderSize(reader, bufferBytes), pipe: reader, cancel: cancel}
	if err := body.awaitStart(writer); err != nil {
		return File{}, errors.Join(err, body.Close())
	}
	return File{Name: "orders." + format, ContentType: chosen.contentType, Body: body}, nil
}

// produce runs outside the handler, where no middleware would catch a panic.
func produce(ctx context.Context, out io.Writer, write writeFunc, orders func(context.Context) iter.Seq2[sale.Order, error]) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("export panicked: %v", cause)
		}
	}()
	buffered := bufio.NewWriterSize(out, bufferBytes)
	if err := write(buffered, orders(ctx)); err != nil {
		// The wrapping also keeps a source's io.EOF from passing for the file's end.
		return fmt.Errorf("export orders: %w", err)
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
	timer := time.AfterFunc(startTimeout, func() { writer.CloseWithError(errors.New("export orders: the ledger sent none in time")) })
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
