package main

import (
	"context"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/money"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type activityCommand struct {
	clientFlags

	Apply   activityApplyCommand   `cmd:"" help:"Create or change activities from a JSON, YAML, CSV or XLSX file."`
	List    activityListCommand    `cmd:"" help:"List the activities."`
	Show    activityShowCommand    `cmd:"" help:"Show an activity with its items and counts."`
	Demand  activityDemandCommand  `cmd:"" help:"Show how many came, what they were told, and when each item ran out."`
	Copy    activityCopyCommand    `cmd:"" help:"Copy an activity to a new id and start."`
	Pause   activityPauseCommand   `cmd:"" help:"Stop selling until resumed."`
	Resume  activityResumeCommand  `cmd:"" help:"Undo a pause."`
	End     activityEndCommand     `cmd:"" help:"Stop selling for good. Orders carry on."`
	Delete  activityDeleteCommand  `cmd:"" help:"Remove an activity that has no orders, or a rehearsal with its orders."`
	Rebuild activityRebuildCommand `cmd:"" help:"Load an activity's state in Redis anew from the ledger."`
}

type activityArgument struct {
	ID string `arg:"" help:"The activity's id."`
}

// Validate keeps an empty shell variable from addressing the whole catalog.
func (a *activityArgument) Validate() error {
	if a.ID == "" {
		return sale.Invalid("<id>", "is required")
	}
	return nil
}

type itemArguments struct {
	activityArgument
	Item *string `placeholder:"ID" help:"Only this item."`
}

// Validate keeps an empty shell variable from switching the whole activity.
func (a *itemArguments) Validate() error {
	if a.Item != nil && *a.Item == "" {
		return sale.Invalid("--item", "must not be empty")
	}
	return a.activityArgument.Validate()
}

func (a *itemArguments) itemID() string {
	if a.Item == nil {
		return ""
	}
	return *a.Item
}

type (
	activityListCommand    struct{}
	activityShowCommand    struct{ activityArgument }
	activityPauseCommand   struct{ itemArguments }
	activityResumeCommand  struct{ itemArguments }
	activityEndCommand     struct{ activityArgument }
	activityDeleteCommand  struct{ activityArgument }
	activityRebuildCommand struct{ activityArgument }
)

func (*activityListCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeCatalog, func(admin *client.Client) (sale.Page[sale.AdminActivity], error) {
		activities, err := admin.Activities(ctx)
		return sale.Page[sale.AdminActivity]{Data: activities}, err
	})
}

func (c *activityShowCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		return admin.Activity(ctx, c.ID)
	})
}

func (c *activityPauseCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		return admin.Pause(ctx, c.ID, c.itemID())
	})
}

func (c *activityResumeCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		return admin.Resume(ctx, c.ID, c.itemID())
	})
}

func (c *activityEndCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		return admin.End(ctx, c.ID)
	})
}

func (c *activityRebuildCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		return admin.Rebuild(ctx, c.ID)
	})
}

type activityCopyCommand struct {
	activityArgument
	NewID     string    `arg:"" name:"new-id" help:"The copy's id."`
	StartsAt  time.Time `required:"" placeholder:"TIME" help:"The copy's start, such as 2027-01-10T10:00:00+08:00. Its other times move by as much."`
	Rehearsal *bool     `negatable:"" help:"Make the copy a rehearsal, or a real sale. The default is what the original is."`
}

func (c *activityCopyCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeActivity, func(admin *client.Client) (sale.AdminActivity, error) {
		twin, err := admin.CopyActivity(ctx, c.ID, c.NewID, c.StartsAt, c.Rehearsal)
		printWarnings(twin.Warnings)
		return twin.AdminActivity, err
	})
}

type deletion struct {
	Deleted string `json:"deleted"`
}

func (c *activityDeleteCommand) Run(ctx context.Context, parent *activityCommand) error {
	describe := func(d deletion) string { return d.Deleted + ": deleted\n" }
	return report(&parent.clientFlags, describe, func(admin *client.Client) (deletion, error) {
		return deletion{c.ID}, admin.DeleteActivity(ctx, c.ID)
	})
}

func describeCatalog(catalog sale.Page[sale.AdminActivity]) string {
	if len(catalog.Data) == 0 {
		return "No activities. Add one with `flashsale activity apply FILE`.\n"
	}
	var table terminal.Table
	table.Row("ID", "TITLE", "STATE", "STARTS", "ENDS", "ITEMS", "AVAILABLE", "HELD", "SOLD")
	for _, a := range catalog.Data {
		total := totalCounts(a)
		table.Row(a.ID, a.Title, markRehearsal(string(a.State), a.Rehearsal), formatTime(a.StartsAt), formatTime(a.EndsAt),
			formatCount(int64(len(a.Items))), formatCount(total.Available), formatCount(total.Held), formatCount(total.Sold))
	}
	return table.String()
}

// totalCounts counts a pool's units once, though each of its items offers them.
func totalCounts(a sale.AdminActivity) (total sale.Counts) {
	offered := map[string]int64{}
	for _, item := range a.Items {
		offered[item.Pool] += item.Available
		total.Held, total.Sold = total.Held+item.Held, total.Sold+item.Sold
	}
	total.Available = offered[""]
	for _, pool := range a.Pools {
		total.Available += min(offered[pool.ID], pool.Available)
	}
	return total
}

func formatMoney(minor int64, currency string) string {
	return money.Format(minor, currency) + " " + currency
}
