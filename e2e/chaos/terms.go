package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"flashsale/internal/core/sale"
)

const (
	editEvery = 250 * time.Millisecond
	// roundLength parts the releases. All but the last come within the shortest run.
	roundLength = 500 * time.Millisecond

	// ample is the item that never runs out, whose wins show that selling goes on.
	ample    = "coupon"
	currency = "EUR"

	// coded is the item that runs out of the shop's own codes, of which it has ownCodes.
	coded    = "coded"
	ownCodes = 12
)

// The places of the items that the admin edits.
const (
	scarceItem = iota + 2
	overbookedItem
	limitedItem
	roundsItem
)

var members = sale.Audience{Claim: "tier", AnyOf: []string{"gold"}}

// newTerms returns a sale with a free item, a priced one, one that keeps selling
// out and coming back, one that is overbooked, one for members with an allowance,
// one in rounds, two in a pool, and one with own codes.
// The seed picks the rules of the whole activity.
func newTerms(activityID string, seed uint64) sale.Definition {
	now, header := time.Now().Truncate(time.Millisecond), sale.DefaultHeader()
	header.Title, header.Currency, header.PayWithinSeconds = "Chaos", currency, 1
	header.StartsAt, header.EndsAt = now.Add(-time.Minute), now.Add(time.Hour)
	header.Pools = []sale.Pool{{ID: "hall", Stock: 10}}
	var releases []sale.Release
	for _, wait := range []time.Duration{roundLength, 2 * roundLength, 3 * roundLength, 4 * roundLength, time.Hour - time.Minute} {
		releases = append(releases, sale.Release{At: now.Add(wait), Units: 2})
	}
	terms := sale.Definition{ID: activityID, Header: header, Items: []sale.Item{
		{ID: ample, Title: "Coupon", Stock: 2 * crowdSize, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 500}},
		{ID: "priced", Title: "Priced", Price: 700, Stock: 10_000, MaxQuantity: 3},
		scarceItem:     {ID: "scarce", Title: "Scarce", Price: 900, Stock: 8, MaxQuantity: 2},
		overbookedItem: {ID: "overbooked", Title: "Overbooked", Price: 300, Stock: 6, Overbook: 4, MaxQuantity: 1},
		limitedItem:    {ID: "limited", Title: "Limited", Price: 500, Stock: 10_000, MaxQuantity: 2, MaxPerShopper: 3, Audience: &members},
		roundsItem:     {ID: "rounds", Title: "Rounds", Price: 400, Stock: 12, MaxQuantity: 2, Releases: releases},
		{ID: "capped", Title: "Capped", Price: 200, Stock: 4, Pool: "hall", MaxQuantity: 2},
		{ID: "pooled", Title: "Pooled", Price: 600, Stock: sale.NoOwnStock, Pool: "hall", MaxQuantity: 2},
		{ID: coded, Title: "Coded", Price: 800, Stock: 100, MaxQuantity: 2, Coupon: &sale.CouponTerms{Value: 500, Codes: sale.CodesOwn, Per: sale.PerUnit}},
	}}
	switch seed % 3 {
	case 0:
		terms.LimitScope, terms.Items[limitedItem].MaxPerShopper = sale.ScopeActivity, 0
	case 2:
		terms.MaxPerShopper = 4
		terms.EarlyAccess, terms.StartsAt = &sale.EarlyAccess{StartsAt: header.StartsAt, Audience: &members}, now.Add(3*roundLength)
	}
	return terms
}

func ownCodesOf(activityID string) (codes []string) {
	for n := range ownCodes {
		codes = append(codes, fmt.Sprint(activityID, "/", n))
	}
	return codes
}

// lastRound is when the clock has made its last change to the stock on sale, for as long as a run lasts.
func lastRound(terms sale.Definition) time.Time {
	releases := terms.Items[roundsItem].Releases
	return releases[len(releases)-2].At
}

// movingStocks points at the stocks that the admin moves.
func movingStocks(terms *sale.Definition) []*int64 {
	return []*int64{(*int64)(&terms.Items[scarceItem].Stock), (*int64)(&terms.Items[overbookedItem].Stock), &terms.Pools[0].Stock}
}

// vary changes each rule without allowing more, so the checker need not know which edit was in force.
func vary(terms *sale.Definition) {
	limited, rounds := &terms.Items[limitedItem], &terms.Items[roundsItem]
	terms.MaxPerShopper, limited.MaxPerShopper = max(terms.MaxPerShopper-1, 0), max(limited.MaxPerShopper-1, 0)
	limited.Audience = &sale.Audience{Claim: members.Claim, AnyOf: append([]string{"unheld"}, members.AnyOf...)}
	if early := terms.EarlyAccess; early != nil {
		terms.EarlyAccess = &sale.EarlyAccess{StartsAt: early.StartsAt.Add(time.Second), Audience: limited.Audience}
	}
	rounds.Stock, rounds.Releases = rounds.Stock+5, slices.Clone(rounds.Releases)
	rounds.Releases[len(rounds.Releases)-1].Units += 5
}

// edit retitles the sale, moves the small stocks up and down, and every other time varies the rules.
func (w *workload) edit(ctx, going context.Context) {
	random := rand.New(rand.NewPCG(w.seed, ^uint64(0)))
	highest := movingStocks(&w.terms)
	// An edit that got no answer may still land, even after later ones.
	doubtful := make([]int64, len(highest))
	for n := 0; pause(going, editEvery); n++ {
		next := w.terms
		next.Title, next.Items, next.Pools = fmt.Sprint("Chaos ", n), slices.Clone(w.terms.Items), slices.Clone(w.terms.Pools)
		if n%2 == 0 {
			vary(&next)
		}
		stocks := movingStocks(&next)
		changed := stocks[random.IntN(len(stocks))]
		*changed = max(1, *changed+random.Int64N(9)-3)
		_, err := w.admin.PutActivity(ctx, next)
		if sale.CodeOf(err) == sale.CodeStockBelowTaken {
			continue
		}
		if sale.CodeOf(err) == sale.CodeInvalid {
			w.shop.t.Errorf("the admin's edit is at fault: %v", err)
		}
		for i, stock := range stocks {
			if err != nil {
				doubtful[i] = max(doubtful[i], *stock, *highest[i])
			}
			*highest[i] = max(*stock, doubtful[i])
		}
	}
}
