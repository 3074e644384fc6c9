package audit

import (
	"maps"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// checkEntries checks what must hold of a line at every moment.
func (f *findings) checkEntries(activityID string, sums ledger.LineSums) {
	if !maps.EqualFunc(sums.Counted, sums.Counters, maps.Equal) {
		f.report(sale.EntryKept, activityID, "", "the entries that are there are not those that were stored")
	}
	if sums.Sealed >= 0 && sums.InDraw != sums.Sealed {
		f.report(sale.EntryKept, activityID, "", "entries in the sealed list: %d; in the draw: %d", sums.Sealed, sums.InDraw)
	}
	if sums.Orderless > 0 {
		f.report(sale.WinKept, activityID, "", "entries that have won, and have no order: %d", sums.Orderless)
	}
}

// checkTurns needs a line at rest, since wins reach the ledger in any order.
func (f *findings) checkTurns(activityID string, sums ledger.LineSums) {
	for wish, own := range sums.Turns {
		for other, turns := range sums.Turns {
			waiting, winner := own.FirstWaiting, turns.LastWinner
			if other.ItemID == wish.ItemID && other.Quantity >= wish.Quantity && waiting.ID != 0 && waiting.Place < winner.Place {
				f.report(sale.NobodyPassedOver, activityID, wish.ItemID, "entry %s got nothing, though %s, which is behind it, has won", waiting.ID, winner.ID)
				break
			}
		}
	}
}

// compareLine checks a gate at rest against the entries.
func (f *findings) compareLine(activityID string, sums ledger.LineSums, status gate.Status) {
	for itemID, live := range status.Items {
		if stored := sums.Counted[itemID]; live.Entries != stored.Total() || live.Waiting != stored[sale.EntryWaiting].Count {
			f.report(sale.EntryKept, activityID, itemID, "entries in Redis: %d, with %d waiting; in the ledger: %d, with %d waiting",
				live.Entries, live.Waiting, stored.Total(), stored[sale.EntryWaiting].Count)
		}
	}
}
