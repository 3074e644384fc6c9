package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/shopperlist"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/client"
)

type blocksCommand struct {
	clientFlags

	List   blocksListCommand   `cmd:"" default:"withargs" help:"List the blocked shoppers. This is the default."`
	Add    blocksAddCommand    `cmd:"" help:"Refuse these shoppers' claims and entries in every sale. Their orders stay."`
	Remove blocksRemoveCommand `cmd:"" help:"Let shoppers in again."`
}

type blocksListCommand struct {
	Shopper string `env:"-" placeholder:"ID" help:"Only this shopper."`
}

func (c *blocksListCommand) Run(ctx context.Context, parent *blocksCommand) error {
	return report(&parent.clientFlags, describeBlocks, func(admin *client.Client) (sale.Page[sale.Block], error) {
		blocks, err := admin.Blocks(ctx, c.Shopper)
		return sale.Page[sale.Block]{Data: blocks}, err
	})
}

func describeBlocks(blocks sale.Page[sale.Block]) string {
	if len(blocks.Data) == 0 {
		return "No blocks.\n"
	}
	var table terminal.Table
	table.Row("SHOPPER", "BLOCKED", "REASON")
	for _, block := range blocks.Data {
		reason := noValue
		if block.Reason != nil {
			reason = *block.Reason
		}
		table.Row(block.ShopperID, formatTime(block.BlockedAt), reason)
	}
	return table.String()
}

type shopperArguments struct {
	Shoppers []string `arg:"" optional:"" name:"shopper" sep:"none" help:"The shoppers' ids."`
	File     string   `env:"-" placeholder:"FILE" help:"More ids: one a line, or the column shopper_id of a CSV or XLSX file, such as an export. - is standard input."`
}

func (a *shopperArguments) Validate() error {
	if len(a.Shoppers) == 0 && a.File == "" {
		return errors.New("give shoppers' ids or --file")
	}
	return nil
}

// ids names each shopper once, as an export may many times.
func (a *shopperArguments) ids() ([]string, error) {
	if a.File == "" {
		return a.Shoppers, nil
	}
	content, err := readInput(a.File, httpapi.ImportBodyLimit)
	if err != nil {
		return nil, err
	}
	listed, err := shopperlist.Read(content)
	if err != nil {
		return nil, exitError{fmt.Errorf("%s: %w", a.File, err), exitInvalid}
	}
	slices.Sort(listed)
	return append(a.Shoppers, slices.Compact(listed)...), nil
}

type blocksAddCommand struct {
	shopperArguments
	Reason string `env:"-" placeholder:"TEXT" help:"A note for staff. Shoppers do not see it."`
}

func (c *blocksAddCommand) Run(ctx context.Context, parent *blocksCommand) error {
	ids, err := c.ids()
	if err != nil {
		return err
	}
	describe := func(r sale.BlockResult) string {
		return fmt.Sprintf("Blocked %d more, and %d in all.\n", r.Changed, r.Total)
	}
	return report(&parent.clientFlags, describe, func(admin *client.Client) (sale.BlockResult, error) {
		return admin.Block(ctx, sale.BlockRequest{ShopperIDs: ids, Reason: c.Reason})
	})
}

type blocksRemoveCommand struct{ shopperArguments }

func (c *blocksRemoveCommand) Run(ctx context.Context, parent *blocksCommand) error {
	ids, err := c.ids()
	if err != nil {
		return err
	}
	describe := func(r sale.BlockResult) string {
		return fmt.Sprintf("Let %d in again; %d still blocked.\n", r.Changed, r.Total)
	}
	return report(&parent.clientFlags, describe, func(admin *client.Client) (sale.BlockResult, error) {
		return admin.Unblock(ctx, sale.BlockRequest{ShopperIDs: ids})
	})
}
