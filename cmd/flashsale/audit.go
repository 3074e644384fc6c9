package main

import (
	"cmp"
	"context"
	"fmt"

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
	return exitError{fmt.Errorf("the audit failed; problems: %d", len(verdict.Problems)), exitAuditFailed}
}

func describeAudit(verdict sale.Audit) string {
	text := "ok: the five promises hold.\n"
	if !verdict.OK {
		var table terminal.Table
		table.Row("PROMISE", "ACTIVITY", "ITEM", "PROBLEM")
		for _, problem := range verdict.Problems {
			table.Row(string(problem.Promise), cmp.Or(problem.ActivityID, noValue), cmp.Or(problem.ItemID, noValue), problem.Detail)
		}
		text = table.String()
	}
	if verdict.InFlight > 0 {
		text += fmt.Sprintf("In flight: %d claims and changes. Redis and the ledger are compared only for activities that have none.\n", verdict.InFlight)
	}
	return text
}
