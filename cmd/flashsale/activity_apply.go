package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"flashsale/coupon-sync/importer"
	"flashsale/internal/core/sale"
	"flashsale/internal/formats/activityfile"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/client"
)

type activityApplyCommand struct {
	File     string `arg:"" help:"The file, or - for standard input."`
	ID       string `name:"id" help:"Id for the one activity of a JSON or YAML file, in place of its own."`
	Timezone string `placeholder:"ZONE" help:"IANA zone, such as Asia/Shanghai, of the times without an offset in a CSV or XLSX file."`
	Encoding string `placeholder:"LABEL" help:"Encoding, such as gb18030 or windows-1250, of a CSV file that is not UTF-8 and has no byte order mark."`
	DryRun   bool   `help:"Print what would change, and change nothing."`
}

func (c *activityApplyCommand) Run(ctx context.Context, parent *activityCommand) error {
	content, err := c.readFile()
	if err != nil {
		return err
	}
	var definitions []sale.Definition
	format := activityfile.Detect(c.File, content)
	if format != activityfile.Sheet {
		activities, err := activityfile.Read(c.File, format, content, c.ID)
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		for _, activity := range activities {
			definitions = append(definitions, activity.Definition)
		}
	} else if c.ID != "" {
		return sale.Invalid("--id", "is for JSON and YAML; a sheet has the column activity_id")
	}
	return report(&parent.clientFlags, describeApplied, func(admin *client.Client) (sale.ImportResult, error) {
		if format == activityfile.Sheet {
			return admin.Import(ctx, content, client.ApplyOptions{Timezone: c.Timezone, Encoding: c.Encoding, DryRun: c.DryRun})
		}
		return c.applyAll(ctx, admin, definitions)
	})
}

func (c *activityApplyCommand) readFile() ([]byte, error) {
	file := os.Stdin
	if c.File != "-" {
		var err error
		if file, err = os.Open(c.File); err != nil {
			return nil, exitError{err, exitInvalid}
		}
		defer func() { _ = file.Close() }()
	}
	content, err := io.ReadAll(io.LimitReader(file, httpapi.ImportBodyLimit+1))
	if err != nil {
		return nil, exitError{err, exitInvalid}
	}
	if len(content) > httpapi.ImportBodyLimit {
		return nil, sale.Errorf(sale.CodeTooLarge, "%s is over %d MiB", c.File, httpapi.ImportBodyLimit>>20)
	}
	return content, nil
}

// applyAll stops at the first refusal, and then names what it had applied.
func (c *activityApplyCommand) applyAll(ctx context.Context, admin *client.Client, definitions []sale.Definition) (sale.ImportResult, error) {
	result := sale.ImportResult{DryRun: c.DryRun}
	var applied []string
	for _, definition := range definitions {
		activity, change, err := c.apply(ctx, admin, definition)
		if err != nil && len(applied) > 0 {
			return result, fmt.Errorf("activity %s: %w; already applied: %s", definition.ID, err, strings.Join(applied, ", "))
		} else if err != nil {
			return result, fmt.Errorf("activity %s: %w", definition.ID, err)
		}
		result.Data, result.Changes = append(result.Data, activity), append(result.Changes, change)
		if !c.DryRun {
			applied = append(applied, definition.ID)
		}
	}
	return result, nil
}

func (c *activityApplyCommand) apply(ctx context.Context, admin *client.Client, next sale.Definition) (sale.AdminActivity, sale.Change, error) {
	var current *sale.Definition
	activity, err := admin.Activity(ctx, next.ID)
	if err == nil {
		current = new(activity.Definition())
	} else if sale.CodeOf(err) != sale.CodeNotFound {
		return activity, sale.Change{}, err
	}
	change := importer.Diff(current, next)
	if c.DryRun && activity.Source == sale.SourcePoll {
		return activity, change, sale.Errorf(sale.CodeConflict, "it is polled from the coupon service; change it there")
	} else if c.DryRun {
		return previewActivity(activity, next), change, nil
	}
	activity, err = admin.PutActivity(ctx, next)
	return activity, change, err
}

// previewActivity is what the stored activity, or the zero one, would be after a PUT.
func previewActivity(stored sale.AdminActivity, next sale.Definition) sale.AdminActivity {
	preview := stored
	preview.ID, preview.Header, preview.Items = next.ID, next.Header, nil
	if stored.ID == "" {
		preview.Source = sale.SourcePush
	}
	spec := sale.Spec{Definition: next, Controls: sale.Controls{Paused: stored.Paused, EndedAt: stored.EndedAt}}
	now := time.Now()
	preview.State = spec.Phase(now)
	for _, item := range next.Items {
		var before sale.AdminItem
		if n := slices.IndexFunc(stored.Items, func(i sale.AdminItem) bool { return i.ID == item.ID }); n >= 0 {
			before = stored.Items[n]
		}
		if before.Paused {
			spec.PausedItems = append(spec.PausedItems, item.ID)
		}
		counts := item.Counts(before.Held+before.Sold, before.Sold)
		preview.Items = append(preview.Items,
			sale.AdminItem{Item: item, Counts: counts, State: spec.ItemState(item, item.StockState(counts), now), Paused: before.Paused})
	}
	return preview
}

func describeApplied(result sale.ImportResult) string {
	verbs := map[sale.Action]string{sale.ActionCreate: "created", sale.ActionUpdate: "updated", sale.ActionUnchanged: "unchanged"}
	activities := map[string]sale.AdminActivity{}
	for _, activity := range result.Data {
		activities[activity.ID] = activity
	}
	var text strings.Builder
	for _, change := range result.Changes {
		verb, activity := verbs[change.Action], activities[change.ID]
		if result.DryRun && change.Action != sale.ActionUnchanged {
			verb = "would be " + verb
		}
		fmt.Fprintf(&text, "%s: %s\n", change.ID, verb)
		var details terminal.Table
		if change.Action == sale.ActionCreate {
			details.Row("", activity.Title+", "+formatTime(activity.StartsAt)+" to "+formatTime(activity.EndsAt))
			for _, item := range activity.Items {
				details.Row("", item.ID, item.Title, describeOffer(item.Item, activity.Currency))
			}
		}
		for _, field := range change.Fields {
			details.Row("", field.Field, describeFieldChange(field, change, activity.Currency))
		}
		text.WriteString(details.String())
	}
	if result.DryRun {
		text.WriteString("Dry run: nothing was changed.\n")
	}
	return text.String()
}

func describeOffer(item sale.Item, currency string) string {
	offer := fmt.Sprintf("%d at %s", item.Stock, formatMoney(item.Price, currency))
	if item.Coupon != nil {
		offer += ", coupon worth " + formatMoney(item.Coupon.Value, currency)
	}
	return offer
}

// describeFieldChange shows each side's money in that side's currency.
func describeFieldChange(field sale.FieldChange, change sale.Change, currency string) string {
	formerCurrency := currency
	for _, other := range change.Fields {
		if other.Field == "currency" {
			formerCurrency = strings.Trim(string(other.From), `"`)
		}
	}
	return describeValue(field.Field, field.From, formerCurrency) + " -> " + describeValue(field.Field, field.To, currency)
}

func describeValue(field string, value json.RawMessage, currency string) string {
	var (
		item   sale.Item
		moment time.Time
		text   string
	)
	minor, notNumber := strconv.ParseInt(string(value), 10, 64)
	switch {
	case len(value) == 0 || string(value) == "null":
		return "(none)"
	case notNumber == nil && (strings.HasSuffix(field, ".price") || strings.HasSuffix(field, ".value")):
		return formatMoney(minor, currency)
	case strings.HasSuffix(field, "]") && json.Unmarshal(value, &item) == nil:
		return describeOffer(item, currency)
	case (strings.HasSuffix(field, "_at") || field == "visible_from") && json.Unmarshal(value, &moment) == nil:
		return formatTime(moment)
	case json.Unmarshal(value, &text) == nil:
		return `"` + text + `"`
	default:
		return string(value)
	}
}
