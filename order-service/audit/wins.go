package audit

import (
	"context"
	"fmt"
	"strings"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const (
	maxRejectedOrders = 100
	// parkedPerPage is small, since one body can have 2 MB.
	parkedPerPage = 20
)

// checkRejections reports the rejected orders that nobody has acknowledged.
func (f *findings) checkRejections(ctx context.Context, view *ledger.Examination) error {
	for item, sums := range view.Sums {
		if sums.Rejected == 0 {
			continue
		}
		ids, err := view.Unacknowledged(ctx, item, maxRejectedOrders)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			f.add(sale.Problem{
				Promise: sale.WinKept, ActivityID: item.ActivityID, ItemID: item.ItemID, RejectedOrders: ids,
				Detail: fmt.Sprintf("wins that the ledger rejected: %d; make it up to their shoppers, and acknowledge the orders", sums.Rejected),
			})
		}
	}
	return nil
}

// checkParked reports the parked messages that no activity's counts show: those
// that cannot be read, and dead letters of activities that the ledger lacks. For
// one activity's audit, an unreadable message counts if it mentions the id.
func (a Auditor) checkParked(ctx context.Context, f *findings, activityID string) error {
	for after := int64(0); ; {
		page, err := a.Ledger.ParkedMessages(ctx, ledger.ParkedFilter{}, after, parkedPerPage)
		if len(page) == 0 {
			return err
		}
		for _, parked := range page {
			after = parked.ID
			m, unreadable := message.Decode(parked.Body)
			if unreadable != nil && strings.Contains(parked.Body, activityID) {
				f.report(sale.WinKept, activityID, "", "parked message %d cannot be read, and may hold wins: %v", parked.ID, unreadable)
			}
			if parked.RetryAt != nil || f.deadReported[m.ActivityID] || activityID != "" && m.ActivityID != activityID {
				continue
			}
			wins, err := a.Ledger.Unstored(ctx, m)
			if err != nil {
				return err
			}
			if wins > 0 {
				f.report(sale.WinKept, m.ActivityID, "", "dead letter %d holds wins or entries that are not stored (%d): %s", parked.ID, wins, parked.Cause)
			}
		}
	}
}
