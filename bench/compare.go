package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"flashsale/bench/report"
	"flashsale/internal/tools/load"
)

// build is one side of a comparison: a program, and the cluster that runs it.
type build struct {
	*cluster
	binary string
	// base marks the commit that the checkout is compared with.
	base bool

	// What the trials have prepared on this cluster.
	soldOut, held load.Target
	corsURL       string
}

// figure names this build's figure of a measure.
func (b *build) figure(id report.ID) report.ID {
	if b.base {
		return id.Base()
	}
	return id
}

// sample is what one run found.
type sample struct {
	values map[report.ID]float64
	// cpu is each role's microseconds per operation, if that was measured.
	cpu map[string]float64
}

// trial is one kind of run, which both builds get alike.
type trial struct {
	id       report.ID
	duration time.Duration
	run      func(context.Context, *build, time.Duration) (sample, error)
	// ceilingURL, if set, is the empty handler of which the rate is a share.
	ceilingURL string
}

// comparison runs the checkout and the base in turns. Each has a new cluster that
// gets the same runs and no others, so neither inherits more than its own work.
type comparison struct {
	*suite
	builds []*build
	crowd  *wrk
	// holders are shoppers with a live claim of each build's held item.
	holders *wrk
}

// newBuilds returns the checkout and, unless there is none, the base.
func (s *suite) newBuilds() []*build {
	if s.base.Binary == "" {
		return []*build{{binary: s.Binary}}
	}
	return []*build{{binary: s.Binary}, {binary: s.base.Binary, base: true}}
}

func (s *suite) compareBuilds(ctx context.Context) {
	c := &comparison{suite: s, builds: s.newBuilds()}
	c.builds[0].cluster = s.cluster
	for _, b := range c.builds[1:] {
		failedBefore := len(s.failures)
		if !s.try(ctx, "cluster", func(ctx context.Context) (err error) {
			// One secret lets both builds take the same shoppers.
			b.cluster, err = s.openCluster(ctx, b.binary, "", "FLASHSALE_JWT_SECRET="+s.info.JWTSecret)
			return err
		}) {
			return
		}
		defer func() { b.close(len(s.failures) > failedBefore) }()
	}

	var trials []trial
	if !s.try(ctx, "setup", func(ctx context.Context) (err error) {
		trials, err = c.throughputTrials(ctx)
		return err
	}) {
		return
	}
	c.runRounds(ctx, trials)
	c.profile(ctx, trials)
	c.runRounds(ctx, c.latencyTrials())
}

func (c *comparison) runRounds(ctx context.Context, trials []trial) {
	c.unrecorded(func() {
		for _, t := range trials {
			t.duration = warmUp
			c.try(ctx, string(t.id), func(ctx context.Context) error { return c.round(ctx, t, c.builds) })
		}
	})
	for n := range c.Rounds {
		for _, t := range trials {
			c.try(ctx, string(t.id), func(ctx context.Context) error { return c.round(ctx, t, inTurn(c.builds, n)) })
		}
	}
	c.flush()
}

// inTurn reverses every other round, so that neither always runs in the other's wake.
func inTurn[T any](sides []T, round int) []T {
	sides = slices.Clone(sides)
	if round%2 == 1 {
		slices.Reverse(sides)
	}
	return sides
}

// round runs a trial on each build with the ceiling between them, so that a
// machine whose speed drifts moves all three.
func (c *comparison) round(ctx context.Context, t trial, order []*build) (err error) {
	samples := map[*build]sample{}
	var ceiling float64
	for n, b := range order {
		c.awaitCalm(ctx)
		if samples[b], err = t.run(ctx, b, t.duration); err != nil {
			return fmt.Errorf("%s: %w", b.binary, err)
		}
		if n == 0 && t.ceilingURL != "" {
			c.awaitCalm(ctx)
			if ceiling, err = c.crowd.ceiling(ctx, t.ceilingURL, t.duration); err != nil {
				return err
			}
		}
	}
	c.addRound(t.id, samples, ceiling)
	return nil
}

// addRound keeps the builds' samples and the ratios between them. A ceiling of 0 is none.
func (s *suite) addRound(id report.ID, samples map[*build]sample, ceiling float64) {
	got := map[report.ID]float64{}
	for b, sample := range samples {
		for id, value := range sample.values {
			got[b.figure(id)] = value
		}
		for role, microseconds := range sample.cpu {
			s.add(b.figure(id).CPU(role), microseconds)
		}
		if ceiling > 0 {
			got[id.Ceiling()] = ceiling
			s.add(b.figure(id).Share(), sample.values[id]/ceiling)
		}
	}
	noteFigures(got)
	for id, value := range got {
		s.add(id, value)
		if base := got[id.Base()]; base > 0 && value > 0 {
			s.add(id.Speedup(), report.Speedup(id, value, base))
		}
	}
}

// awaitCalm gives both clusters a few seconds to finish what the last run left them.
func (c *comparison) awaitCalm(ctx context.Context) {
	const window, calmCores, limit = 200 * time.Millisecond, 0.2, 3 * time.Second
	used := func() (seconds float64) {
		for _, b := range c.builds {
			roles, _ := b.cpuSeconds() // The run that follows reports the error.
			for _, role := range roles {
				seconds += role
			}
		}
		return seconds
	}
	deadline := time.Now().Add(limit)
	for before := used(); time.Now().Before(deadline) && load.WaitUntil(ctx, time.Now().Add(window)); {
		now := used()
		if now-before <= calmCores*window.Seconds() {
			return
		}
		before = now
	}
}

// profile gives the checkout one more run of each trial, as profiling slows the services down.
func (c *comparison) profile(ctx context.Context, trials []trial) {
	if c.Profiles == "" {
		return
	}
	for _, t := range trials {
		c.profilePrefix = filepath.Join(c.Profiles, string(t.id))
		c.try(ctx, "profile", func(ctx context.Context) error {
			_, err := t.run(ctx, c.builds[0], t.duration)
			return err
		})
	}
	c.profilePrefix = ""
}
