package catalog

import (
	"context"
	"slices"
	"time"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

// Forecast is what an edit would do if it were applied now.
type Forecast struct {
	// Activity is as it would be, or nil with Err.
	Activity *ledger.Activity
	Warnings []sale.Warning
	// Err is the refusal that the edit would meet.
	Err error
}

// Foresee tries edits of definitions on the activities that Find returned, and changes nothing.
func (c *Catalog) Foresee(ctx context.Context, stored map[string]*ledger.Activity, edits ...Edit) ([]Forecast, error) {
	forecasts, review := make([]Forecast, 0, len(edits)), c.Reviewer(ctx)
	for chunk := range slices.Chunk(edits, chunkSize) {
		var ids []string
		for _, edit := range chunk {
			if stored[edit.ID] != nil {
				ids = append(ids, edit.ID)
			}
		}
		tallies, err := c.liveTallies(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, edit := range chunk {
			forecasts = append(forecasts, edit.foresee(stored[edit.ID], tallies[edit.ID], review))
		}
	}
	return forecasts, nil
}

func (e Edit) foresee(current *ledger.Activity, tallies map[string]sale.Tally, review Reviewer) Forecast {
	next, _, err := e.next(current)
	activity := ledger.Activity{ID: e.ID, Source: e.Source}
	if current != nil {
		activity = *current
	}
	if err == nil && current != nil {
		err = sale.CheckEdit(current.Spec, &next, tallies)
	}
	if err != nil {
		return Forecast{Err: err}
	}
	warnings := review(activity.Spec, next.Definition, tallies, time.Now())
	activity.Spec = &next
	return Forecast{Activity: &activity, Warnings: warnings}
}

// liveTallies returns the ledger's tallies by activity and item, with the queued
// wins of each open gate added.
func (c *Catalog) liveTallies(ctx context.Context, ids []string) (map[string]map[string]sale.Tally, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	tallies, err := c.Ledger.Tallies(ctx, ids...)
	if err != nil {
		return nil, err
	}
	reading, cancel := context.WithTimeout(ctx, gateReadTimeout)
	defer cancel()
	for n, status := range c.Gates.InspectItems(reading, ids...) {
		for itemID, live := range status.Items {
			if tally, stored := tallies[ids[n]][itemID]; stored {
				tally.Held, tally.Orders = max(live.Taken-tally.Sold, 0), max(live.Wins, tally.Orders)
				tally.Entries = max(live.Entries, tally.Entries)
				tallies[ids[n]][itemID] = tally
			}
		}
	}
	return tallies, nil
}
