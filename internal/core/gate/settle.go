package gate

import (
	"context"
	"fmt"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var settleScript = script("settle")

// MaxReleases bounds one call of Settle, and so the time that it keeps Redis busy.
const MaxReleases = 1000

// Settle brings the ledger's sold counts and releases to the gate. It is safe
// to repeat, and fails with ErrNotOpen while the gate is being rebuilt.
func (s *Store) Settle(ctx context.Context, activityID string, tallies map[string]sale.Tally, releases []sale.Release) (Report, error) {
	args := make([]any, 0, 1+3*len(tallies)+4*len(releases))
	args = append(args, len(tallies))
	for id, tally := range tallies {
		args = append(args, id, tally.Sold, tally.Version)
	}
	for _, r := range releases {
		args = append(args, r.ItemID, message.EscapeShopper(r.ShopperID), int64(r.OrderID), r.Units)
	}
	report, err := decodeReply[Report](settleScript.Run(ctx, s.redis, gateKeys(activityID), args...))
	if err != nil {
		return report, fmt.Errorf("settle %s: %w", activityID, err)
	}
	if report.State != StateOpen {
		return report, ErrNotOpen
	}
	return report, nil
}
