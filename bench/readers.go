package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"flashsale/bench/report"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/internal/tools/load"
)

const (
	slowReaders = 300
	// The catalog has 20,000 items.
	readActivities, readItemsEach = 200, 100
	// readersStall is how long the first reader leaves its reply unread. The others arrive meanwhile.
	readersStall = 10 * time.Second
)

// readers finds what slow readers of a large catalog cost a node that is also selling from it.
func (s *suite) readers(ctx context.Context) error {
	ids, _, err := s.importSheet(ctx, s.scaled(readActivities), readItemsEach)
	if err != nil {
		return err
	}
	selling, err := s.nodes[0].Activity(ids[len(ids)-1])
	if err != nil {
		return err
	}
	targets := load.Targets(selling)
	before, err := s.residentMiB(sale.RoleNode)
	if err != nil {
		return err
	}
	var claims load.Report
	peak, err := s.peakMiB(ctx, sale.RoleNode, func() error {
		var readers errgroup.Group
		started := time.Now()
		for n := range slowReaders {
			readers.Go(func() error {
				load.WaitUntil(ctx, started.Add(readersStall/2*time.Duration(n)/slowReaders))
				// The pages start all over the catalog, and some hold the activity that sells.
				url := s.nodeURL() + "/api/v1/activities?cursor=" + httpapi.Cursor(ids[n%(len(ids)*2/3)])
				return readSlowly(ctx, url, []string{"identity", "gzip"}[n%2], started.Add(readersStall))
			})
		}
		plan := load.Plan{Count: bystanderRate * int(readersStall.Seconds()), Workers: connections, Rate: bystanderRate}
		claims = load.Run(ctx, plan, func(_ context.Context, n int) load.Outcome {
			// Not Claim, which would hide a 503 by trying again.
			reply, err := s.nodes[0].Do(load.Request{Method: http.MethodPost, Path: targets[n%len(targets)].ClaimURL, Token: s.newToken()})
			if err != nil || reply.Status != http.StatusAccepted {
				return load.Unknown
			}
			return load.Won
		})
		return readers.Wait()
	})
	if err != nil {
		return err
	}
	s.add(report.ReadersGrowth, peak-before)
	s.add(report.ReadersFailedClaims, float64(claims.Steps()-claims.Outcomes[load.Won]))
	return nil
}

// readSlowly leaves a reply's body unread until then.
func readSlowly(ctx context.Context, url, encoding string, until time.Time) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("a reader got %s", response.Status)
	}
	load.WaitUntil(ctx, until)
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
