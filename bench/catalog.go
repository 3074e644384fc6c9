package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/load"
)

const (
	importRows       = 10_000
	listedActivities = 10_000
	// runsPerSide evens out the machine's drift, as the two sides of listed lie many seconds apart.
	runsPerSide = 2
	// catalogCalm lets the work that follows a large change end before a run.
	catalogCalm = 2 * time.Second
)

// importItems imports activities of a hundred items each.
func (s *suite) importItems(ctx context.Context) error {
	const itemsEach = 100
	for range s.Rounds {
		ids, took, err := s.importSheet(ctx, max(s.scaled(importRows)/itemsEach, 1), itemsEach)
		if err != nil {
			return err
		}
		s.add(report.ImportItems, took.Seconds())
		if err := s.deleteActivities(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// importSheet creates open activities from a CSV file. The time runs until
// every node offers the last of them.
func (c *cluster) importSheet(ctx context.Context, activities, itemsEach int) (ids []string, took time.Duration, err error) {
	model := load.NewSale()
	sheet := bytes.NewBufferString("activity_id,activity_title,starts_at,ends_at,currency,item_id,item_title,price,stock\n")
	for n := range activities {
		ids = append(ids, fmt.Sprintf("%s-%06d", model.ID, n))
		for item := range itemsEach {
			fmt.Fprintf(sheet, "%s,Sale %d,%s,%s,USD,item-%d,Item %d,19.90,500\n",
				ids[n], n, model.StartsAt.Format(time.RFC3339), model.EndsAt.Format(time.RFC3339), item, item)
		}
	}
	started := time.Now()
	result, err := c.admin.Import(ctx, sheet.Bytes(), client.ApplyOptions{})
	if err != nil {
		return nil, 0, fmt.Errorf("import: %w", err)
	}
	if len(result.Data) != activities {
		return nil, 0, fmt.Errorf("imported %d of %d activities", len(result.Data), activities)
	}
	_, err = c.awaitOpen(ctx, ids[activities-1])
	return ids, time.Since(started), err
}

func (c *cluster) deleteActivities(ctx context.Context, ids []string) error {
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(16)
	for _, id := range ids {
		deletes.Go(func() error { return c.admin.DeleteActivity(ctx, id) })
	}
	if err := deletes.Wait(); err != nil {
		return fmt.Errorf("delete an activity: %w", err)
	}
	return nil
}

// listed compares wins with and without many other activities. The rounds take
// the two sides in alternating order, which cancels drift and changes the
// catalog only once a round.
func (r *rates) listed(ctx context.Context) error {
	wins := r.wins(r.nodeURL())
	if _, err := wins(ctx, warmUp); err != nil {
		return err
	}
	var others []string
	for n := range r.Rounds {
		var with, without float64
		for side := range 2 {
			var err error
			if side == 1 {
				if others, err = r.toggleOthers(ctx, others); err != nil {
					return err
				}
			}
			for range runsPerSide {
				rate, err := wins(ctx, r.runTime())
				if err != nil {
					return err
				}
				if others != nil {
					with += rate / runsPerSide
				} else {
					without += rate / runsPerSide
				}
			}
		}
		note("listed, round %d: %.0f/s with the others, %.0f/s without", n+1, with, without)
		if without > 0 {
			r.add(report.ListedRatio, with/without)
		}
	}
	if r.Dir == "" {
		return nil // The cluster is about to be thrown away.
	}
	return r.deleteActivities(ctx, others)
}

// toggleOthers deletes the other activities if there are any, and otherwise makes them.
func (r *rates) toggleOthers(ctx context.Context, others []string) ([]string, error) {
	defer func() { load.WaitUntil(ctx, time.Now().Add(catalogCalm)) }()
	if others != nil {
		return nil, r.deleteActivities(ctx, others)
	}
	others, took, err := r.importSheet(ctx, r.scaled(listedActivities), 1)
	if err == nil {
		r.add(report.ImportActivities, took.Seconds())
	}
	return others, err
}
