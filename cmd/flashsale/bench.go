package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/terminal"
	"flashsale/internal/loop"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/load"
)

const (
	maxBenchShoppers    = 2_000_000
	maxBenchConnections = 4096
	maxBenchTime        = time.Hour
	maxRemovalTime      = 2 * time.Minute
)

type benchCommand struct {
	Shoppers    int           `default:"50000" help:"Shoppers, each of whom claims once (default ${default})."`
	Stock       int           `default:"40000" help:"Units on sale, at price 0 (default ${default})."`
	Connections int           `default:"256" help:"Claims under way at once (default ${default})."`
	Rate        int           `help:"Claims a second. The default is as fast as answers come."`
	Limit       time.Duration `default:"2m" help:"Time after which no more shoppers come (default ${default})."`
	tokenFlags
	clientFlags
}

// benchResult is what the shoppers saw, and what the cluster has to show for it.
type benchResult struct {
	ActivityID    string               `json:"activity_id"`
	Stock         int                  `json:"stock"`
	Claims        int                  `json:"claims"`
	Wins          int                  `json:"wins"`
	Outcomes      map[load.Outcome]int `json:"outcomes"`
	Seconds       float64              `json:"seconds"`
	WinsPerSecond float64              `json:"wins_per_second"`
	P50MS         float64              `json:"p50_ms"`
	P99MS         float64              `json:"p99_ms"`
	Stored        int                  `json:"stored"`
	// StoredAfterSeconds runs from the last win until the admin's counts show all as sold.
	StoredAfterSeconds float64    `json:"stored_after_seconds"`
	Audit              sale.Audit `json:"audit"`
}

func (c *benchCommand) check() error {
	switch {
	case c.Shoppers < 1 || c.Shoppers > maxBenchShoppers:
		return sale.Invalid("--shoppers", "must be 1 to %d", maxBenchShoppers)
	case c.Stock < 1 || c.Stock > sale.MaxStock:
		return sale.Invalid("--stock", "must be 1 to %d", sale.MaxStock)
	case c.Connections < 1 || c.Connections > maxBenchConnections:
		return sale.Invalid("--connections", "must be 1 to %d", maxBenchConnections)
	case c.Rate < 0:
		return sale.Invalid("--rate", "must not be negative")
	case c.Limit <= 0 || c.Limit > maxBenchTime:
		return sale.Invalid("--limit", "must be above 0 and at most %s", maxBenchTime)
	case c.JWTSecret == "" && c.URL != "" && !isLoopback(c.URL):
		// Tokens that the local cluster accepts must not travel to another machine.
		return sale.Errorf(sale.CodeUnauthorized, "--url needs --jwt-secret or FLASHSALE_JWT_SECRET")
	}
	return nil
}

func (c *benchCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	admin, err := c.connect()
	if err != nil {
		return err
	}
	signer, err := c.signer(c.localFlags)
	if err != nil {
		return err
	}
	definition := load.NewSale(load.NewItem("unit", 0, c.Stock))
	definition.Rehearsal = true
	if _, err := admin.PutActivity(ctx, definition); err != nil {
		return fmt.Errorf("create the sale: %w", err)
	}
	defer removeRehearsal(ctx, admin, definition.ID)

	run, err := c.race(ctx, admin.URL(), definition.ID, func(id string) string { return signer.Sign(id, definition.EndsAt) })
	if err != nil {
		return err
	}
	result, err := tallyUp(ctx, admin, definition, run)
	if err != nil {
		return err
	}
	if err := show(c.outputFlags, result, describeBench); err != nil {
		return err
	}
	return result.verdict()
}

// removeRehearsal leaves nothing behind, also after Ctrl-C.
func removeRehearsal(ctx context.Context, admin *client.Client, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxRemovalTime)
	defer cancel()
	err := admin.DeleteActivity(ctx, id)
	for sale.CodeOf(err) == sale.CodeUnavailable && loop.Sleep(ctx, time.Second) == nil { // Many orders take a while.
		err = admin.DeleteActivity(ctx, id)
	}
	if err != nil && sale.CodeOf(err) != sale.CodeNotFound {
		fmt.Fprintf(os.Stderr, "Could not remove the rehearsal: %v\nRun: flashsale activity delete %s\n", err, id)
	}
}

func (c *benchCommand) race(ctx context.Context, url, activityID string, sign func(string) string) (load.Report, error) {
	shop, err := load.NewClient(url, c.Connections)
	if err != nil {
		return load.Report{}, err
	}
	defer shop.Close()
	shoppers := load.NewShoppers(c.Shoppers, sign)
	targets, err := shop.AwaitOpen(ctx, activityID)
	if err != nil {
		return load.Report{}, err
	}

	bar := newProgressBar("Racing", c.Shoppers)
	plan := load.Plan{Count: c.Shoppers, Workers: c.Connections, Rate: float64(c.Rate), Limit: c.Limit}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	run := load.Run(ctx, plan, func(ctx context.Context, n int) load.Outcome {
		outcome, _ := shop.Claim(ctx, targets[0], shoppers.Token(n))
		if outcome == load.Outcome(sale.CodeUnauthorized) {
			abort(sale.Errorf(sale.CodeUnauthorized, "the nodes refuse the shoppers' tokens; check --jwt-secret, --jwt-issuer and --jwt-audience"))
		}
		_ = bar.Add(1) // A bar that cannot be drawn is no reason to stop.
		return outcome
	})
	_ = bar.Clear()
	return run, context.Cause(ctx)
}

// tallyUp waits until the wins are stored, and audits the sale.
func tallyUp(ctx context.Context, admin *client.Client, definition sale.Definition, run load.Report) (benchResult, error) {
	result := benchResult{
		ActivityID: definition.ID, Stock: int(definition.Items[0].Stock),
		Claims: run.Steps(), Wins: run.Outcomes[load.Won], Outcomes: run.Outcomes,
		Seconds: run.Ended.Sub(run.Started).Seconds(), WinsPerSecond: run.WinsPerSecond(),
		P50MS: run.Percentile(50).Seconds() * 1000, P99MS: run.Percentile(99).Seconds() * 1000,
	}
	err := load.Await(ctx, "the wins to be stored", func() error {
		activity, err := admin.Activity(ctx, definition.ID)
		if err != nil {
			return err
		}
		counts := activity.Items[0].Counts
		if result.Stored = int(counts.Sold); counts.Held > 0 {
			return fmt.Errorf("%d are still queued", counts.Held)
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	if result.Wins > 0 {
		result.StoredAfterSeconds = time.Since(run.LastWin).Seconds()
	}
	result.Audit, err = load.AuditAtRest(ctx, admin, definition.ID)
	return result, err
}

func (r benchResult) verdict() error {
	unknown := r.Outcomes[load.Unknown]
	switch {
	case !r.Audit.OK:
		return exitError{fmt.Errorf("the audit failed; problems: %d", len(r.Audit.Problems)), exitAuditFailed}
	case r.Stored < r.Wins:
		return exitError{fmt.Errorf("wins that shoppers were told of: %d; stored: %d", r.Wins, r.Stored), exitAuditFailed}
	case unknown > 0:
		return fmt.Errorf("shoppers who never learnt their outcome: %d", unknown)
	case r.Wins == 0:
		return fmt.Errorf("no claim won, of %d", r.Claims)
	}
	return nil
}

func describeBench(r benchResult) string {
	count := func(n int) string { return humanize.Comma(int64(n)) }
	var outcomes []string
	for _, outcome := range slices.Sorted(maps.Keys(r.Outcomes)) {
		outcomes = append(outcomes, count(r.Outcomes[outcome])+" "+string(outcome))
	}
	var table terminal.Table
	table.Row("Rehearsal", fmt.Sprintf("%s, %s units", r.ActivityID, count(r.Stock)))
	table.Row("Claims", fmt.Sprintf("%s in %.2f s: %s", count(r.Claims), r.Seconds, strings.Join(outcomes, ", ")))
	table.Row("Speed", count(int(r.WinsPerSecond))+" wins/s")
	table.Row("Latency", fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", r.P50MS, r.P99MS))
	table.Row("Stored", fmt.Sprintf("%s orders, within %.2f s of the last win", count(r.Stored), r.StoredAfterSeconds))
	return table.String() + "\nAudit:\n" + describeAudit(r.Audit)
}
