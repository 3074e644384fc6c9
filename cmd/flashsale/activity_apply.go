package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/activityfile"
	"flashsale/internal/formats/table"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/client"
)

type activityApplyCommand struct {
	File     string `arg:"" help:"The file, or - for standard input."`
	ID       string `name:"id" help:"Id for the one activity of a JSON or YAML file, in place of its own."`
	Timezone string `placeholder:"ZONE" help:"IANA zone, such as Asia/Shanghai, of the times without an offset in a CSV or XLSX file."`
	Encoding string `placeholder:"LABEL" help:"Encoding, such as gb18030 or windows-1250, of a text file that is not UTF-8 and has no byte order mark."`
	DryRun   bool   `help:"Print what would change, or what would be refused, and change nothing."`
	Strict   bool   `help:"Refuse the file if there is a warning."`
}

func (c *activityApplyCommand) Run(ctx context.Context, parent *activityCommand) error {
	content, err := readInput(c.File, httpapi.ImportBodyLimit)
	if err != nil {
		return err
	}
	options := client.ApplyOptions{Timezone: c.Timezone, Encoding: c.Encoding, DryRun: c.DryRun, Strict: c.Strict}
	apply := func(admin *client.Client) (sale.ImportResult, error) { return admin.Import(ctx, content, options) }
	if format := activityfile.Detect(c.File, content); format != activityfile.Sheet {
		activities, err := c.readActivities(format, content)
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		apply = func(admin *client.Client) (sale.ImportResult, error) { return putAll(ctx, admin, activities, options) }
	} else if c.ID != "" {
		return sale.Invalid("--id", "is for JSON and YAML; a sheet has the column activity_id")
	}
	return report(&parent.clientFlags, describeApplied, func(admin *client.Client) (sale.ImportResult, error) {
		result, err := apply(admin)
		printWarnings(result.Warnings)
		if refusal, ok := errors.AsType[*client.Error](err); ok && len(refusal.Errors) > 1 {
			for _, cell := range refusal.Errors {
				fmt.Fprintln(os.Stderr, terminal.Clean(cell.Detail))
			}
		}
		return result, err
	})
}

func (c *activityApplyCommand) readActivities(format activityfile.Format, content []byte) ([]activityfile.Activity, error) {
	if c.Encoding != "" {
		text, _, err := table.DecodeText(content, c.Encoding)
		if err != nil {
			return nil, exitError{err, exitInvalid}
		}
		content = []byte(text)
	}
	return activityfile.Read(c.File, format, content, c.ID)
}

// putAll tries several activities first, so that one's refusal leaves all as they
// were. If one is refused even so, it stops, and names those that it had applied.
func putAll(ctx context.Context, admin *client.Client, activities []activityfile.Activity, options client.ApplyOptions) (sale.ImportResult, error) {
	if len(activities) > 1 && !options.DryRun {
		if _, err := putAll(ctx, admin, activities, client.ApplyOptions{DryRun: true, Strict: options.Strict}); err != nil {
			return sale.ImportResult{}, err
		}
	}
	result := sale.ImportResult{DryRun: options.DryRun, Warnings: []sale.Warning{}}
	var applied []string
	for _, activity := range activities {
		reply, change, err := put(ctx, admin, activity, options)
		if err != nil && len(applied) > 0 {
			return result, fmt.Errorf("activity %s: %w; already applied: %s", activity.ID, err, strings.Join(applied, ", "))
		} else if err != nil {
			return result, fmt.Errorf("activity %s: %w", activity.ID, err)
		}
		result.Data, result.Changes = append(result.Data, reply.AdminActivity), append(result.Changes, change)
		if result.Warnings = append(result.Warnings, reply.Warnings...); !options.DryRun {
			applied = append(applied, activity.ID)
		}
	}
	return result, nil
}

func put(ctx context.Context, admin *client.Client, next activityfile.Activity, options client.ApplyOptions) (sale.PutResult, sale.Change, error) {
	var current *sale.Definition
	if stored, err := admin.Activity(ctx, next.ID); err == nil {
		current = new(stored.Definition())
	} else if sale.CodeOf(err) != sale.CodeNotFound {
		return sale.PutResult{}, sale.Change{}, err
	}
	reply, err := admin.PutDocument(ctx, next.ID, next.JSON, options)
	return reply, sale.Diff(current, next.Definition), err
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
	offer := fmt.Sprintf("%s at %s", formatStock(item), formatMoney(item.Price, currency))
	if item.Coupon != nil {
		offer += ", coupon: " + formatTerms(item.Coupon, currency)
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

var moneyField = regexp.MustCompile(`\.(price|value|max_value|min_spend)$`)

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
	case notNumber == nil && moneyField.MatchString(field):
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
