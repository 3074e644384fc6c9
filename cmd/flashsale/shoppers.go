package main

import (
	"context"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type shoppersCommand struct {
	clientFlags

	Erase shoppersEraseCommand `cmd:"" help:"Replace a shopper's id with a random one, and delete their account. This cannot be undone."`
}

type shoppersEraseCommand struct {
	Shopper string `arg:"" help:"The shopper's id. That of a built-in account is local:USERNAME."`
}

func (c *shoppersEraseCommand) Run(ctx context.Context, parent *shoppersCommand) error {
	return report(&parent.clientFlags, describeErasure, func(admin *client.Client) (sale.Erasure, error) { return admin.Erase(ctx, c.Shopper) })
}

func describeErasure(e sale.Erasure) string {
	text := "Found nothing to erase under that id. Case counts, and a built-in account's id is local:USERNAME.\n"
	if e != (sale.Erasure{Blocked: e.Blocked}) {
		var counts terminal.Table
		counts.Row("Orders", formatCount(e.Orders))
		counts.Row("Entries", formatCount(e.Entries))
		counts.Row("Accounts", formatCount(e.Accounts))
		counts.Row("Dead letters", formatCount(e.DeadLetters))
		counts.Row("Lines of the log", formatCount(e.LogLines))
		text = "Erased the shopper from:\n" + counts.String()
	}
	if e.Blocked {
		text += "Their block still holds the id. To be rid of it, remove the block and erase them again.\n"
	}
	return text
}
