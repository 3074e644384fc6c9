package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
)

// Report returns the figures of an activity's stored orders, all as of one moment.
func (l *Ledger) Report(ctx context.Context, activityID string) (report sale.Report, err error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return report, fmt.Errorf("read a report: %w", err)
	}
	defer func() { _ = bounded(view.Rollback) }() // It wrote nothing.
	found, err := queryActivities(ctx, view, "id = ?", activityID)
	if err != nil {
		return report, err
	} else if len(found) == 0 || found[0].Spec.Deleted {
		return report, sale.Errorf(sale.CodeNotFound, "no such activity")
	}
	r := newReportReader(found[0])
	for _, read := range []func(context.Context, querier) error{r.readOrderSums, r.readRedemptions, r.readTimeline} {
		if err := read(ctx, view); err != nil {
			return report, fmt.Errorf("read a report: %w", err)
		}
	}
	return r.Report, nil
}

type reportReader struct {
	sale.Report
	titles map[string]string
	places map[string]int
}

func newReportReader(a *Activity) *reportReader {
	r := &reportReader{
		Report: sale.Report{ActivityID: a.ID, Title: a.Spec.Title, Rehearsal: a.Spec.Rehearsal, Currency: a.Spec.Currency, Total: sale.NewFigures()},
		titles: a.titles(), places: map[string]int{},
	}
	for _, item := range a.Spec.Items {
		r.item(item.ID)
	}
	return r
}

// item adds the item if it is new, as one of a pending edit may be.
func (r *reportReader) item(id string) *sale.ItemReport {
	if _, listed := r.places[id]; !listed {
		r.places[id], r.Items = len(r.Items), append(r.Items, sale.ItemReport{ID: id, Title: r.titles[id], Figures: sale.NewFigures()})
	}
	return &r.Items[r.places[id]]
}

func (r *reportReader) readOrderSums(ctx context.Context, q querier) error {
	return eachRow(ctx, q, func(rows *sql.Rows) error {
		var key sumKey
		var sum orderSum
		if err := rows.Scan(&key.ItemID, &key.status, &sum.orders, &sum.units, &sum.amount, &sum.coupons); err != nil {
			return err
		}
		for _, figures := range []*sale.Figures{&r.item(key.ItemID).Figures, &r.Total} {
			figures.Orders[key.status] += sum.orders
			figures.Add(sale.SumsOf(key.status, sum.units, sum.amount, sum.coupons))
		}
		return nil
	}, "SELECT item_id, status, orders, units, amount, coupons FROM order_sums WHERE activity_id = ? AND at = 0", r.ActivityID)
}

func (r *reportReader) readRedemptions(ctx context.Context, q querier) error {
	return eachRow(ctx, q, func(rows *sql.Rows) error {
		var itemID string
		var sums sale.Sums
		if err := rows.Scan(&itemID, &sums.CouponsRedeemed, &sums.DiscountGiven, &sums.RedeemedOrderTotal); err != nil {
			return err
		}
		r.item(itemID).Add(sums)
		r.Total.Add(sums)
		return nil
	}, "SELECT item_id, COUNT(*), SUM(discount), COALESCE(SUM(order_total), 0) FROM redemptions WHERE activity_id = ? GROUP BY item_id", r.ActivityID)
}

func (r *reportReader) readTimeline(ctx context.Context, q querier) error {
	var first, last sql.NullInt64
	err := q.QueryRowContext(ctx, "SELECT MIN(at), MAX(at) FROM order_sums WHERE activity_id = ? AND at > 0", r.ActivityID).Scan(&first, &last)
	step := sale.TimelineStep(last.Int64 - first.Int64)
	if r.Timeline = (sale.Timeline{StepSeconds: step, Points: []sale.TimelinePoint{}}); err != nil || !first.Valid {
		return err
	}
	start := first.Int64 - first.Int64%step
	for at := start; at <= last.Int64; at += step {
		r.Timeline.Points = append(r.Timeline.Points, sale.TimelinePoint{At: time.Unix(at, 0).UTC()})
	}
	return eachRow(ctx, q, func(rows *sql.Rows) error {
		var place, claims, sales int64
		err := rows.Scan(&place, &claims, &sales)
		r.Timeline.Points[place].Claims, r.Timeline.Points[place].Sales = claims, sales
		return err
	}, `SELECT (at - ?) DIV ? AS place, SUM(IF(status = 'queued', orders, 0)), SUM(IF(status = 'confirmed', orders, 0))
		FROM order_sums WHERE activity_id = ? AND at > 0 GROUP BY place`, start, step, r.ActivityID)
}
