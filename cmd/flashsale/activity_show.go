package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
)

func describeActivity(a sale.AdminActivity) string {
	var facts terminal.Table
	timeRow := func(name string, t *time.Time) {
		if t != nil {
			facts.Row(name, formatTime(*t))
		}
	}
	facts.Row("Activity", a.ID)
	facts.Row("Title", a.Title)
	facts.Row("State", string(a.State))
	if a.Rehearsal {
		facts.Row("Rehearsal", "not listed, sends no events, and its coupons cannot be spent")
	}
	timeRow("Visible from", a.VisibleFrom)
	if early := a.EarlyAccess; early != nil {
		facts.Row("Early access", formatTime(early.StartsAt)+", for "+formatAudience(early.Audience))
	}
	if a.Draw != nil {
		timeRow("Draw opens", &a.Draw.OpensAt)
	}
	timeRow("Starts", &a.StartsAt)
	timeRow("Ends", &a.EndsAt)
	timeRow("Ended early", a.EndedAt)
	timeRow("Archived", a.ArchivedAt)
	facts.Row("Pay within", fmt.Sprintf("%d s, and %d s of grace", a.PayWithinSeconds, a.GraceSeconds))
	if a.Waitlist {
		facts.Row("Waiting list", "true")
	}
	if a.OfferSeconds > 0 {
		facts.Row("Pay from the line", fmt.Sprintf("%d s", a.OfferSeconds))
	}
	if a.Audience != nil {
		facts.Row("Audience", formatAudience(a.Audience))
	}
	facts.Row("Limit", formatLimit(a.Definition()))
	for _, pool := range a.Pools {
		facts.Row("Pool "+pool.ID, fmt.Sprintf("%s units: %s available, %s held, %s sold",
			formatCount(pool.Stock), formatCount(pool.Available), formatCount(pool.Held), formatCount(pool.Sold)))
	}
	facts.Row("Challenge", string(a.Challenge))
	facts.Row("Source", fmt.Sprintf("%s, revision %d", a.Source, a.Revision))
	if a.Disabled() {
		facts.Row("Enabled", "false")
	}
	if upstream := a.Upstream; upstream != nil {
		timeRow("Missing upstream since", upstream.MissingSince)
		if upstream.Error != nil {
			facts.Row("Entry skipped", *upstream.Error)
		}
		for _, warning := range upstream.Warnings {
			facts.Row("Warning", warning.Detail)
		}
	}

	var items terminal.Table
	items.Row("ITEM", "TITLE", "STATE", "PRICE", "COUPON", "STOCK", "AVAILABLE", "HELD", "SOLD")
	for _, item := range a.Items {
		stock := formatStock(item.Item)
		if item.Overbook > 0 {
			stock += "+" + formatCount(item.Overbook)
		}
		items.Row(item.ID, item.Title, string(item.State), formatMoney(item.Price, a.Currency), formatCoupon(item, a.Currency),
			stock, formatCount(item.Available), formatCount(item.Held), formatCount(item.Sold))
	}
	return facts.String() + "\n" + items.String() + describeItemRules(a.Items)
}

func formatStock(item sale.Item) string {
	switch {
	case item.Pool == "":
		return formatCount(int64(item.Stock))
	case item.Stock == sale.NoOwnStock:
		return "pool " + item.Pool
	default:
		return formatCount(int64(item.Stock)) + " of pool " + item.Pool
	}
}

func formatLimit(d sale.Definition) string {
	var limits []string
	if d.MaxPerShopper > 0 {
		limits = append(limits, english.Plural(int(d.MaxPerShopper), "unit", "")+" per shopper")
	}
	for _, item := range d.Items {
		if item.MaxPerShopper > 0 {
			limits = append(limits, fmt.Sprintf("%d of %s per shopper", item.MaxPerShopper, item.ID))
		}
	}
	if slices.ContainsFunc(d.Items, func(item sale.Item) bool { return !d.Allowance(item).Applies() }) {
		limits = append(limits, "one live order per shopper and "+string(d.LimitScope))
	}
	return strings.Join(limits, "; ")
}

// describeItemRules is empty if no item has any.
func describeItemRules(items []sale.AdminItem) string {
	var rules terminal.Table
	for _, item := range items {
		if item.SKU != "" {
			rules.Row(item.ID, "SKU", item.SKU)
		}
		if item.MaxQuantity > 1 {
			rules.Row(item.ID, "Quantity", fmt.Sprintf("up to %d in an order", item.MaxQuantity))
		}
		if item.Audience != nil {
			rules.Row(item.ID, "Audience", formatAudience(item.Audience))
		}
		if len(item.Releases) > 0 {
			rules.Row(item.ID, "Releases", formatReleases(item))
		}
		if len(item.Entries) > 0 {
			rules.Row(item.ID, "Entries", formatEntries(item.Entries))
		}
	}
	if text := rules.String(); text != "" {
		return "\n" + text
	}
	return ""
}

func formatEntries(counts sale.EntryCounts) string {
	var parts []string
	for _, status := range sale.EntryStatuses {
		if count := counts[status].Count; count > 0 {
			parts = append(parts, formatCount(count)+" "+string(status))
		}
	}
	return strings.Join(parts, ", ")
}

// formatAudience writes it as an import reads it.
func formatAudience(audience *sale.Audience) string {
	text := audience.Claim + "=" + sale.ListSome(audience.AnyOf)
	if audience.Label != "" {
		text += " (" + audience.Label + ")"
	}
	return text
}

// formatReleases names only the next few, as there may be a hundred.
func formatReleases(item sale.AdminItem) string {
	var coming []string
	var units int64
	for _, release := range item.Releases {
		if item.NextReleaseAt != nil && !release.At.Before(*item.NextReleaseAt) {
			coming, units = append(coming, fmt.Sprintf("%d at %s", release.Units, formatTime(release.At))), units+release.Units
		}
	}
	if len(coming) == 0 {
		return fmt.Sprintf("%d of %[1]d have come", len(item.Releases))
	}
	const shown = 3
	text := fmt.Sprintf("%d of %d to come, with %s: %s", len(coming), len(item.Releases), english.Plural(int(units), "unit", ""), strings.Join(coming[:min(len(coming), shown)], ", "))
	if len(coming) > shown {
		text += ", …"
	}
	return text
}
