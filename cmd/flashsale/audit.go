package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/tools/client"
)

type auditCommand struct {
	clientFlags
	Activity string `placeholder:"ID" help:"Only this activity."`
}

func (c *auditCommand) Run(ctx context.Context) error {
	var verdict sale.Audit
	err := report(&c.clientFlags, describeAudit, func(admin *client.Client) (_ sale.Audit, err error) {
		verdict, err = admin.Audit(ctx, c.Activity)
		return verdict, err
	})
	if err != nil || verdict.OK {
		return err
	}
	return exitError{fmt.Errorf("the audit failed; problems: %d, servers in trouble: %d", len(verdict.Problems), len(verdict.Troubles)), exitAuditFailed}
}

func describeAudit(verdict sale.Audit) string {
	var text string
	switch {
	case len(verdict.Problems) > 0:
		text = describeProblems(verdict.Problems)
	case !verdict.OK:
		text = "The data shows no problem, but a server takes no writes.\n"
	case len(verdict.NotChecked) > 0:
		text = "ok: no problem in what was checked.\n"
	default:
		text = "ok: the seven promises hold.\n"
	}
	if len(verdict.NotChecked) > 0 {
		var table terminal.Table
		table.Row("NOT CHECKED", "TITLE", "REASON")
		for _, skipped := range verdict.NotChecked {
			table.Row(skipped.ActivityID, skipped.Title, skipped.Reason)
		}
		text += fmt.Sprintf("\n%sClaims and changes in flight: %d. Redis and the ledger are compared only for activities that have none.\n", table.String(), verdict.InFlight)
	}
	return text + describeTroubles(verdict.Troubles)
}

func describeProblems(problems []sale.Problem) string {
	var table terminal.Table
	var rejected []string
	table.Row("PROMISE", "ACTIVITY", "ITEM", "PROBLEM")
	for _, problem := range problems {
		table.Row(string(problem.Promise), cmp.Or(problem.ActivityID, noValue), cmp.Or(problem.ItemID, noValue), problem.Detail)
		for _, id := range problem.RejectedOrders {
			rejected = append(rejected, id.String())
		}
	}
	if rejected == nil {
		return table.String()
	}
	return table.String() + "Once they are seen to: flashsale orders acknowledge " + strings.Join(rejected, " ") + "\n"
}
