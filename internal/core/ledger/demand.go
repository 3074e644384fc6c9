package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"flashsale/internal/core/demand"
	"flashsale/internal/core/sale"
)

// wholeActivity is the item id of the row that has an activity's visitors.
const wholeActivity = ""

// AddDemand takes in the nodes' tallies, and is safe to repeat. It passes over
// those of deleted activities, and takes no lock that an order needs.
func (l *Ledger) AddDemand(ctx context.Context, tallies []demand.Tally) error {
	ids, byCode := []string{}, map[string]map[string][]demand.Tally{}
	for _, tally := range tallies {
		if byCode[tally.Code] == nil {
			ids, byCode[tally.Code] = append(ids, tally.ActivityID), map[string][]demand.Tally{}
		}
		byItem := byCode[tally.Code]
		byItem[tally.ItemID] = append(byItem[tally.ItemID], tally)
		byItem[wholeActivity] = append(byItem[wholeActivity], demand.Tally{Sketch: tally.Sketch})
	}
	err := l.transact(ctx, func(tx *sql.Tx) error {
		codes, err := collect(ctx, tx, scanValue[string], "SELECT code FROM activities WHERE id IN "+stringList(ids)+" ORDER BY id")
		for _, code := range codes {
			if err == nil && byCode[code] != nil {
				err = addDemand(ctx, tx, code, byCode[code])
			}
		}
		return err
	})
	return failedTo("store demand", err)
}

func addDemand(ctx context.Context, tx *sql.Tx, code string, byItem map[string][]demand.Tally) error {
	// Inserting locks the rows, also those that did not exist.
	itemIDs := slices.Sorted(maps.Keys(byItem))
	locks := bulk{head: "INSERT INTO demand (activity_code, item_id)", tail: "ON DUPLICATE KEY UPDATE item_id = item_id"}
	for _, id := range itemIDs {
		locks.row().str(code).str(id)
	}
	if err := locks.exec(ctx, tx); err != nil {
		return err
	}
	sums, err := readDemand(ctx, tx, "sketch", "activity_code = ? AND item_id IN "+stringList(itemIDs), code)
	if err != nil {
		return err
	}
	rows := bulk{head: "INSERT INTO demand (activity_code, item_id, answers, sketch, visitors, sold_out_at)",
		tail: `ON DUPLICATE KEY UPDATE answers = VALUES(answers), sketch = VALUES(sketch), visitors = VALUES(visitors),
			sold_out_at = VALUES(sold_out_at)`}
	for id, sum := range sums {
		if err := sum.Add(byItem[id]...); err != nil {
			return err
		}
		answers, _ := json.Marshal(sum.BySource) // Maps of numbers always encode.
		rows.row().str(code).str(id).bytes(answers).bytes(sum.Sketch).number(sum.Visitors).time(sum.SoldOutAt)
	}
	return rows.exec(ctx, tx)
}

// readDemand returns sums by item. The sketch is that column, or NULL to spare reading it.
func readDemand(ctx context.Context, q querier, sketch, where string, args ...any) (map[string]*demand.Sum, error) {
	sums := map[string]*demand.Sum{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var id string
		var answers []byte
		sum := &demand.Sum{}
		err := rows.Scan(&id, &answers, &sum.Sketch, &sum.Visitors, &sum.SoldOutAt)
		if sums[id] = sum; err != nil || answers == nil {
			return err
		}
		return json.Unmarshal(answers, &sum.BySource)
	}, "SELECT item_id, answers, "+sketch+", visitors, sold_out_at FROM demand WHERE "+where, args...)
	return sums, err
}

// Demand reports on an activity's items in their order, and then on those that it has dropped.
func (l *Ledger) Demand(ctx context.Context, a *Activity) (sale.Demand, error) {
	sums, err := readDemand(ctx, l.db, "NULL", "activity_code = ?", a.Code)
	if err != nil {
		return sale.Demand{}, fmt.Errorf("read demand: %w", err)
	}
	take := func(id string) *demand.Sum {
		defer delete(sums, id)
		return cmp.Or(sums[id], &demand.Sum{})
	}
	report := sale.Demand{ActivityID: a.ID, Rehearsal: a.Spec.Rehearsal, Total: take(wholeActivity).Turnout()}
	add := func(id string) {
		sum := take(id)
		item := sale.ItemDemand{ID: id, Turnout: sum.Turnout(), SoldOutAt: sum.SoldOutAt}
		for outcome, count := range item.Answers {
			report.Total.Answers[outcome] += count
		}
		report.Items = append(report.Items, item)
	}
	for _, item := range a.Spec.Items {
		add(item.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(sums)) {
		add(id)
	}
	return report, nil
}
