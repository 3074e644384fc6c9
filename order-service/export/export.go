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

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
)

const (
	// Timeout bounds one export. The server's write timeout must allow for it.
	Timeout = time.Hour
	// startTimeout bounds the wait for the first bytes, while a failure can still be answered.
	startTimeout = 20 * time.Second
	bufferBytes  = 64 << 10
)

// Send makes the orders the reply, in the format jsonl (the default), csv or xlsx.
// It returns once the transfer has started, so orders must not touch c. A failure
// before then is returned. A later one closes the connection without the last
// chunk, so that no client takes part of the orders for all of them.
func Send(c *fiber.Ctx, format string, log *slog.Logger, orders func(context.Context) iter.Seq2[sale.Order, error]) error {
	format = cmp.Or(format, "jsonl")
	chosen, known := formats[format]
	if !known {
		return sale.Invalid("format", "must be jsonl, csv or xlsx")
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
		return errors.Join(err, body.Close())
	}
	httpapi.NoStore(c)
	c.Set(fiber.HeaderContentType, chosen.contentType)
	c.Set(fiber.HeaderContentDisposition, `attachment; filename="orders.`+format+`"`)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Response().SetBodyStream(body, -1)
	return nil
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

// transfer is the reply's body. The server closes it when the reply ends or the
// client leaves, which stops the producer.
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
