package main

import (
	"context"
	"fmt"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/codefile"
	"flashsale/internal/tools/client"
)

// maxCodeFileBytes holds a million rows of a shop's export.
const maxCodeFileBytes = 512 << 20

type couponsUploadCommand struct {
	couponArguments
	File     string `arg:"" help:"A code a line, or a CSV or XLSX table with a code column; - for standard input."`
	Column   string `placeholder:"HEADING" help:"The column that holds the codes, if its heading is not a usual one."`
	Encoding string `placeholder:"LABEL" help:"Encoding, such as gb18030, of a text file that is not UTF-8 and has no byte order mark."`
}

// Run checks the whole file before it sends the first part.
func (c *couponsUploadCommand) Run(ctx context.Context, parent *couponsCommand) error {
	content, err := readInput(c.File, maxCodeFileBytes)
	if err != nil {
		return err
	}
	codes, err := codefile.Read(content, codefile.Options{Encoding: c.Encoding, Column: c.Column})
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return report(&parent.clientFlags, describeUploaded, func(admin *client.Client) (sale.UploadedCodes, error) {
		bar := newProgressBar("Uploading", len(codes))
		defer func() { _ = bar.Clear() }()
		result, err := admin.UploadCodes(ctx, c.ID, c.Item, codes, func(count int) { _ = bar.Add(count) }) // A bar that cannot be drawn is no reason to stop.
		if err != nil && result.Added > 0 {
			err = fmt.Errorf("codes added: %d, which sending the file again skips; then: %w", result.Added, err)
		}
		return result, err
	})
}

func describeUploaded(u sale.UploadedCodes) string {
	return fmt.Sprintf("Codes added: %d\nKnown already, or repeated: %d\nUnused now: %d\n", u.Added, u.Duplicates, u.Unused)
}
