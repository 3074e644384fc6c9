package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type logCommand struct {
	clientFlags
	Activity string `env:"-" placeholder:"ID" help:"Only the changes of this activity and its orders."`
	Actor    string `env:"-" placeholder:"NAME" help:"Only those by this key's name, admin-token or poll."`
	Last     int    `env:"-" default:"100" placeholder:"N" help:"How many of the latest lines to show (default ${default})."`
}

func (c *logCommand) Validate() error {
	if c.Last < 1 {
		return errors.New("--last must be at least 1")
	}
	return nil
}

func (c *logCommand) Run(ctx context.Context) error {
	return report(&c.clientFlags, describeLog, func(admin *client.Client) (sale.Page[staff.Line], error) {
		lines, err := admin.Log(ctx, c.Activity, c.Actor, c.Last)
		slices.Reverse(lines)
		return sale.Page[staff.Line]{Data: lines}, err
	})
}

func describeLog(lines sale.Page[staff.Line]) string {
	if len(lines.Data) == 0 {
		return "No changes.\n"
	}
	var text strings.Builder
	say := func(format string, args ...any) {
		text.WriteString(terminal.Clean(fmt.Sprintf(format, args...)) + "\n")
	}
	for _, line := range lines.Data {
		say("%s  %s  %s  %s", formatTime(line.At), line.Actor, line.Action, line.Target)
		for _, change := range line.Changes {
			say("    %s: %s -> %s", change.Field, change.From, change.To)
		}
		if line.Reason != nil {
			say("    reason: %s", *line.Reason)
		}
	}
	return text.String()
}
