package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type clusterCommand struct {
	clientFlags
}

func (c *clusterCommand) Run(ctx context.Context) error {
	return report(&c.clientFlags, describeCluster, func(admin *client.Client) (sale.Cluster, error) { return admin.Cluster(ctx) })
}

func describeCluster(cluster sale.Cluster) string {
	var facts terminal.Table
	leader := "unknown"
	if cluster.Leader != nil {
		leader = *cluster.Leader
	}
	facts.Row("Leader", leader)
	facts.Row("Catalog version", formatCount(cluster.CatalogVersion))
	facts.Row("Wins to store", formatCount(cluster.Backlog))
	for _, server := range slices.Sorted(maps.Keys(cluster.Servers)) {
		state := "up"
		if !cluster.Servers[server] {
			state = "DOWN"
		}
		facts.Row(server, state)
	}
	if poll := cluster.LastPoll; poll != nil {
		outcome := "failed: " + poll.Error
		if poll.OK {
			outcome = fmt.Sprintf("%d seen, %d changed, %d skipped", poll.Seen, poll.Changed, len(poll.Skipped))
		}
		facts.Row("Last poll", formatTime(poll.At)+", "+outcome)
		for _, entry := range poll.Skipped {
			facts.Row("  skipped", entry.ID+": "+entry.Cause)
		}
		for _, warning := range poll.Warnings {
			facts.Row("  warning", warning.ActivityID+": "+warning.Detail)
		}
		for _, id := range poll.Missing {
			facts.Row("  missing", id+": no longer listed")
		}
	}

	var members terminal.Table
	members.Row("MEMBER", "ROLE", "ADDRESS", "STARTED", "CATALOG")
	for _, member := range cluster.Members {
		catalog := noValue
		if member.CatalogVersion != nil {
			catalog = formatCount(*member.CatalogVersion)
		}
		members.Row(member.Name, member.Role, member.Addr, formatTime(member.StartedAt), catalog)
	}
	return facts.String() + "\n" + members.String() + describeTroubles(cluster.Troubles)
}

func describeTroubles(troubles []sale.Trouble) string {
	if len(troubles) == 0 {
		return ""
	}
	var table terminal.Table
	table.Row("TROUBLE", "MET BY", "DETAIL")
	for _, trouble := range troubles {
		table.Row(trouble.About, cmp.Or(strings.Join(trouble.Members, ", "), noValue), trouble.Detail)
	}
	return "\n" + table.String()
}
