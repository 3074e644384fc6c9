package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/term"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
)

type ordersCommand struct {
	clientFlags

	Export      ordersExportCommand      `cmd:"" help:"Write the stored orders as CSV, JSONL or XLSX."`
	Acknowledge ordersAcknowledgeCommand `cmd:"" help:"Record that rejected orders were seen to, so that the audit passes again."`
}

type ordersAcknowledgeCommand struct {
	IDs []string `arg:"" name:"id" help:"The orders' ids."`
}

func (c *ordersAcknowledgeCommand) Run(ctx context.Context, parent *ordersCommand) error {
	describe := func(done sale.Page[sale.Acknowledgement]) string {
		return fmt.Sprintf("Orders acknowledged: %d\n", len(done.Data))
	}
	return report(&parent.clientFlags, describe, func(admin *client.Client) (done sale.Page[sale.Acknowledgement], _ error) {
		for _, id := range c.IDs {
			one, err := admin.Acknowledge(ctx, id)
			if err != nil {
				return done, fmt.Errorf("order %s: %w", id, err)
			}
			done.Data = append(done.Data, one)
		}
		return done, nil
	})
}

type ordersExportCommand struct {
	Activity string `placeholder:"ID" help:"Only this activity's orders."`
	Format   string `default:"" enum:",csv,jsonl,xlsx" placeholder:"FORMAT" help:"csv, jsonl or xlsx. The default follows the file's extension, then --json, and is otherwise csv."`
	Output   string `short:"o" placeholder:"FILE" help:"Write to this file, whole or not at all, and not to standard output."`
}

type exported struct {
	File   string `json:"file"`
	Format string `json:"format"`
	Bytes  int64  `json:"bytes"`
}

func (c *ordersExportCommand) Run(ctx context.Context, parent *ordersCommand) error {
	result := exported{File: c.Output, Format: c.format(parent.JSON)}
	download := func(admin *client.Client, to io.Writer) (err error) {
		// To the route, a mistyped id is a filter that matches nothing. Any other
		// failure here is coupon-sync's, which an export does not need.
		if c.Activity != "" {
			if _, err := admin.Activity(ctx, c.Activity); sale.CodeOf(err) == sale.CodeNotFound {
				return err
			}
		}
		result.Bytes, err = admin.ExportOrders(ctx, c.Activity, result.Format, to)
		return err
	}
	if c.Output != "" && c.Output != "-" && c.Output != os.Stdout.Name() {
		describe := func(e exported) string { return fmt.Sprintf("Wrote %s (%s, %d bytes).\n", e.File, e.Format, e.Bytes) }
		return report(&parent.clientFlags, describe, func(admin *client.Client) (exported, error) {
			err := writeWhole(c.Output, func(file io.Writer) error { return download(admin, file) })
			return result, err
		})
	}
	if result.Format == "xlsx" && term.IsTerminal(int(os.Stdout.Fd())) {
		return sale.Invalid("--output", "is needed, as XLSX is not text")
	}
	admin, err := parent.connect()
	if err != nil {
		return err
	}
	return download(admin, os.Stdout)
}

func (c *ordersExportCommand) format(wantsJSON bool) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), "."))
	switch {
	case c.Format != "":
		return c.Format
	case slices.Contains([]string{"csv", "jsonl", "xlsx"}, extension):
		return extension
	case wantsJSON || extension == "json" || extension == "ndjson":
		return "jsonl"
	default:
		return "csv"
	}
}

// writeWhole replaces the file only once write has succeeded. The file is its
// owner's alone, as coupon codes are worth money.
func writeWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		// A device or a pipe is written to, never replaced.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	partial, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = partial.Cleanup() }()
	if err := write(partial); err != nil {
		return err
	}
	return partial.CloseAtomicallyReplace()
}
