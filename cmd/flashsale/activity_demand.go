package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type activityDemandCommand struct{ activityArgument }

func (c *activityDemandCommand) Run(ctx context.Context, parent *activityCommand) error {
	return report(&parent.clientFlags, describeDemand, func(admin *client.Client) (sale.Demand, error) { return admin.Demand(ctx, c.ID) })
}

// describeDemand has a column for each outcome that anyone met, the most common first.
func describeDemand(demand sale.Demand) string {
	total := demand.Total.Answers
	outcomes := slices.SortedFunc(maps.Keys(total), func(a, b sale.Code) int { return cmp.Or(cmp.Compare(total[b], total[a]), cmp.Compare(a, b)) })
	var table terminal.Table
	heads := []string{"ITEM", "VISITORS"}
	for _, outcome := range outcomes {
		heads = append(heads, strings.ToUpper(string(outcome)))
	}
	table.Row(append(heads, "RAN OUT")...)
	row := func(name string, turnout sale.Turnout, ranOut string) {
		cells := []string{name, formatCount(turnout.Visitors)}
		for _, outcome := range outcomes {
			cells = append(cells, formatCount(turnout.Answers[outcome]))
		}
		table.Row(append(cells, ranOut)...)
	}
	for _, item := range demand.Items {
		ranOut := noValue
		if item.SoldOutAt != nil {
			ranOut = formatTime(*item.SoldOutAt)
		}
		row(item.ID, item.Turnout, ranOut)
	}
	row("(all)", demand.Total, noValue)
	return table.String()
}
