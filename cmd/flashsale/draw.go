package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/draw/beacon"
	"flashsale/internal/core/sale"
	"flashsale/internal/loop"
	"flashsale/internal/tools/client"
)

const (
	verifyTimeout = 30 * time.Minute
	// A line that is being served is looked at again this often, and this far apart.
	secondLooks, secondLookAfter = 2, time.Second
)

type drawCommand struct {
	Verify drawVerifyCommand `cmd:"" help:"Check a draw from its public address alone. The exit code is 7 if it does not hold."`
}

type drawVerifyCommand struct {
	URL        string `arg:"" help:"The draw's address, such as https://shop.example/api/v1/draws/sneakers."`
	Expect     string `placeholder:"HASH" help:"The entries_sha256 that you saved before the draw."`
	Commitment string `placeholder:"HASH" help:"The commitment that you saved while entries were taken."`
	Chain      string `placeholder:"HASH|URL" help:"The beacon's chain to trust, by its hash or its address. The default is drand's quicknet."`
	outputFlags
}

// verified is a draw that has passed the check.
type verified struct {
	draw.Record
	draw.Tally
}

func (c *drawVerifyCommand) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	published, err := client.NewDraw(c.URL)
	if err != nil {
		return err
	}
	witness, err := c.witness(ctx)
	if err != nil {
		return err
	}
	result, err := verifyDraw(ctx, published, witness)
	if _, disagrees := errors.AsType[*draw.Disagreement](err); disagrees {
		return exitError{fmt.Errorf("the draw does not hold: %w", err), exitAuditFailed}
	} else if err != nil {
		return err
	}
	return show(c.outputFlags, result, func(v verified) string { return describeDraw(v, witness) })
}

func (c *drawVerifyCommand) witness(ctx context.Context) (draw.Witness, error) {
	asHash := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	w := draw.Witness{EntriesSHA256: asHash(c.Expect), Commitment: asHash(c.Commitment), ChainHash: asHash(c.Chain)}
	switch {
	case c.Expect != "" && !beacon.IsHash(w.EntriesSHA256):
		return w, sale.Invalid("--expect", "must be 64 hex digits")
	case c.Commitment != "" && !beacon.IsHash(w.Commitment):
		return w, sale.Invalid("--commitment", "must be 64 hex digits")
	case c.Chain == "" || beacon.IsHash(w.ChainHash):
		return w, nil
	}
	relay, err := beacon.NewRelay(c.Chain)
	if err != nil {
		return w, sale.Invalid("--chain", "must be a chain's hash or address; %v", err)
	}
	chain, err := relay.Chain(ctx)
	if err != nil {
		return w, exitError{fmt.Errorf("--chain: %w", err), exitUnavailable}
	}
	w.ChainHash, w.Chain = chain.Hash, &chain
	return w, nil
}

func verifyDraw(ctx context.Context, published *client.Draw, witness draw.Witness) (v verified, err error) {
	if v.Record, err = published.Record(ctx); err != nil {
		return v, err
	}
	switch v.State {
	case draw.Entering:
		return v, sale.Errorf(sale.CodeConflict, "not sealed yet; check it later with --commitment %.64s", v.Commitment)
	case draw.Sealed:
		return v, sale.Errorf(sale.CodeConflict, "not drawn yet; check it later with --expect %.64s", v.EntriesSHA256)
	}
	if err := draw.CheckRecord(v.Record, witness); err != nil {
		return v, err
	}
	var list *draw.List
	err = published.Read(ctx, "entries", func(text io.Reader) (err error) {
		list, err = draw.ReadList(v.Record, text)
		return err
	})
	for look := 0; err == nil; look++ {
		err = published.Read(ctx, "results", func(text io.Reader) (err error) {
			v.Tally, err = list.CheckResults(v.Seed, text)
			return err
		})
		if found, _ := errors.AsType[*draw.Disagreement](err); found == nil || !found.MayPass || look == secondLooks {
			break
		}
		err = loop.Sleep(ctx, secondLookAfter)
	}
	return v, err
}

func describeDraw(v verified, witness draw.Witness) string {
	skipped, reasons := 0, []string{}
	for _, reason := range slices.Sorted(maps.Keys(v.Skipped)) {
		skipped, reasons = skipped+v.Skipped[reason], append(reasons, fmt.Sprintf("%d %s", v.Skipped[reason], reason))
	}
	text := fmt.Sprintf("ok: the order follows from the secret and the list, and nobody was passed over.\n"+
		"%s: %d won, %d waiting, %d lost, %d withdrawn, %d skipped", english.Plural(int(*v.Entries), "entry", "entries"), v.Won, v.Waiting, v.Lost, v.Withdrawn, skipped)
	if skipped > 0 {
		text += " (" + strings.Join(reasons, ", ") + ")"
	}
	if v.Rehearsal {
		text += "\nThis draw was a rehearsal."
	}
	if v.Beacon == nil {
		return text + "\nThere was no beacon, so whoever knew the secret could have added entries until the result suited.\n"
	}
	text += fmt.Sprintf("\nRound %d of the chain %s is genuine.\n", v.Beacon.Round, v.Beacon.Chain)
	if witness.EntriesSHA256 == "" {
		return text + "That the list was sealed before that round is the operator's word, unless you saved its hash: see --expect.\n"
	}
	return text + "The list is the one that you saved. If you did so before that round, nobody could steer the order.\n"
}
