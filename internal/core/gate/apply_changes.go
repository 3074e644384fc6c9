package gate

import (
	"context"
	"fmt"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var applyChangesScript = script("rate", "apply_changes")

// MaxReturns bounds one call of ApplyChanges, and so the time that it keeps Redis busy.
const MaxReturns = 1000

// ApplyChanges brings the ledger's sold counts and returns to the gate. It is safe
// to repeat, and fails with ErrNotOpen while the gate is being rebuilt.
func (g *Gates) ApplyChanges(ctx context.Context, activityID string, tallies map[string]sale.Tally, returns []sale.Return) (Report, error) {
	args := make([]any, 0, 1+4*len(tallies)+4*len(returns))
	args = append(args, len(tallies))
	for id, tally := range tallies {
		args = append(args, id, tally.Sold, tally.Version, encodeCodeLimits(tally))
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

// encodeCodeLimits writes what set_code_limits in stock.lua reads.
func encodeCodeLimits(tally sale.Tally) string {
	if tally.Codes.Uploaded == 0 {
		return ""
	}
	return fmt.Sprintf(" %d %d", tally.Codes.Units, tally.Codes.Orders)
}
