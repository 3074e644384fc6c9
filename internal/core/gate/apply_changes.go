package gate

import (
	"context"
	"fmt"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var applyChangesScript = script("apply_changes")

// MaxReturns bounds one call of ApplyChanges, and so the time that it keeps Redis busy.
const MaxReturns = 1000

// ApplyChanges brings the ledger's sold counts and returns to the gate. It is safe
// to repeat, and fails with ErrNotOpen while the gate is being rebuilt.
func (g *Gates) ApplyChanges(ctx context.Context, activityID string, tallies map[string]sale.Tally, returns []sale.Return) (Report, error) {
	args := make([]any, 0, 1+3*len(tallies)+4*len(returns))
	args = append(args, len(tallies))
	for id, tally := range tallies {
		args = append(args, id, tally.Sold, tally.Version)
	}
	for _, r := range returns {
		args = append(args, r.ItemID, message.EscapeShopper(r.ShopperID), int64(r.OrderID), r.Units)
	}
	report, err := decodeReply[Report](applyChangesScript.Run(ctx, g.redis, gateKeys(activityID), args...))
	if err != nil {
		return report, fmt.Errorf("apply changes to %s: %w", activityID, err)
	}
	if report.State != StateOpen {
		return report, ErrNotOpen
	}
	return report, nil
}
