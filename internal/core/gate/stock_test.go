package gate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// history does random things to a gate, and reckons with package sale what each must lead to.
type history struct {
	*fixture
	random          *rand.Rand
	tallies         map[string]sale.Tally
	live            []sale.LiveClaim
	paid            map[sale.OrderID]bool
	epoch, revision int64
	// seen counts the outcomes, to show that the histories reach them all.
	seen map[string]int
}

func TestGoAndLuaAgreeOnStock(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{
				fixture: openGate(t, sale.Item{}), random: rand.New(rand.NewPCG(seed, 1)), seen: seen,
				tallies: map[string]sale.Tally{}, paid: map[sale.OrderID]bool{}, epoch: 1, revision: 1,
			}
			h.spec.Items = nil
			for range 12 {
				h.spec = h.edited()
			}
			h.rebuild()
			for range 80 {
				pick(h, h.claim, h.claim, h.claim, h.pay, h.pay, h.end, h.edit, h.edit, h.upload, h.rebuild)()
				h.compare()
			}
		})
	}
	for _, outcome := range []string{"w", "a", "l", "s", "h", "b", "i", "edit ", "edit conflict", "edit stock_below_taken", "full pool", "second order", "no unit's code", "no order's code"} {
		require.Positive(t, seen[outcome], "no history reached %q", outcome)
	}
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) stock() *sale.Stock { return sale.NewStock(&h.spec.Definition, h.tallies) }

// edited returns the spec with one valid change.
func (h *history) edited() sale.Spec {
	for {
		next := h.spec
		next.Title, next.Items = "stock", slices.Clone(next.Items)
		if next.Pools = slices.Clone(next.Pools); next.Pools == nil {
			next.Pools = []sale.Pool{{ID: "p", Stock: 6}, {ID: "q", Stock: 3}}
		}
		fresh := sale.Item{
			ID: pick(h, "a", "b", "c", "d"), Price: pick[int64](h, 0, 5, 5), Stock: pick(h, 2, 5, 9, sale.NoOwnStock), MaxQuantity: 3,
			Pool: pick(h, "", "p", "p", "q"), Overbook: pick[int64](h, 0, 0, 3), MaxPerShopper: pick[int64](h, 0, 0, 3),
			Coupon: pick(h, nil, nil, nil, &sale.CouponTerms{Value: 1, Codes: sale.CodesOwn}, &sale.CouponTerms{Value: 1, Codes: sale.CodesOwn, Per: sale.PerUnit}),
		}
		if n := slices.IndexFunc(next.Items, func(item sale.Item) bool { return item.ID == fresh.ID }); n < 0 {
			next.Items = append(next.Items, fresh)
		} else {
			pick(h,
				func() { next.Items[n] = fresh },
				func() { next.Items = slices.Delete(next.Items, n, n+1) },
				func() { next.Items[n].Stock = sale.OwnStock(h.random.IntN(10)) },
				func() {
					next.Items[n].Releases = []sale.Release{
						{At: next.StartsAt, Units: 1}, {At: next.EndsAt.Add(-time.Minute), Units: 1 + h.random.Int64N(4)},
					}
				},
				func() { next.Items[n].Overbook = h.random.Int64N(4) },
				func() { next.Pools[h.random.IntN(2)].Stock = h.random.Int64N(12) },
				func() { next.MaxPerShopper = h.random.Int64N(5) },
				func() { next.LimitScope = pick(h, sale.ScopeItem, sale.ScopeItem, sale.ScopeActivity) },
			)()
		}
		if _, err := next.Normalize(); err == nil {
			return next
		}
	}
}

func (h *history) edit() {
	next := h.edited()
	want := sale.CheckEdit(&h.spec, &next, h.tallies)
	h.revision++
	got := h.Revise(h.Context(), []gate.Revision{{Spec: &next, Number: h.revision, Epoch: h.epoch}})[0]
	require.Equal(h, sale.CodeOf(want), sale.CodeOf(got), "Go: %v; Lua: %v", want, got)
	if h.seen["edit "+string(sale.CodeOf(want))]++; want == nil {
		require.NoError(h, got)
		h.spec = next
		maps.DeleteFunc(h.tallies, func(id string, _ sale.Tally) bool {
			_, kept := next.Item(id)
			return !kept
		})
	}
}

func (h *history) upload() {
	h.count(pick(h, h.spec.Items...).ID, sale.Tally{Codes: sale.CodeTally{Uploaded: 1 + h.random.Int64N(4)}})
	h.apply()
}

func (h *history) codesFor(itemID string, quantity int64) int64 {
	item, _ := h.spec.Item(itemID)
	return item.Coupon.OwnCodesFor(quantity)
}

func (h *history) holder(shopperID, itemID string) []sale.LiveClaim {
	return slices.DeleteFunc(slices.Clone(h.live), func(o sale.LiveClaim) bool {
		return o.ShopperID != shopperID || h.spec.HolderScope(o.ItemID) != h.spec.HolderScope(itemID)
	})
}

func (h *history) claim() {
	batch := h.batch(make([]string, 1+h.random.IntN(4))...)
	var want []gate.Answer
	for n := range batch.Claims {
		item := pick(h, h.spec.Items...)
		batch.Claims[n] = gate.Claim{
			ItemID: item.ID, ShopperID: pick(h, "ann", "bo", "cy", "di"), Quantity: pick[int64](h, 1, 1, 2, 3), Key: pick(h, "", "k", "k/%."),
		}
		want = append(want, h.answer(item, batch.Claims[n], batch.OrderIDs[n]))
		h.seen[string(want[n].Verdict)]++
	}
	decision, _ := h.decide(batch)
	require.Equal(h, want, decision.Answers)
	if decision.Outgoing.Body == "" {
		return
	}
	m, err := message.Decode(decision.Outgoing.Body)
	require.NoError(h, err)
	for n, win := range m.Wins {
		item, _ := h.spec.Item(win.ItemID)
		require.Equal(h, h.live[len(h.live)-len(m.Wins)+n], win.LiveClaim)
		require.Equal(h, h.spec.Allowance(item), win.Allowance)
	}
	require.NoError(h, h.Clear(h.Context(), []message.Message{m}))
}

func (h *history) answer(item sale.Item, claim gate.Claim, id sale.OrderID) gate.Answer {
	allowance, holder, stock := h.spec.Allowance(item), h.holder(claim.ShopperID, item.ID), h.stock().Item(item.ID)
	if !allowance.Applies() {
		claim.Key = ""
	}
	for _, order := range holder {
		if !allowance.Applies() || order.ItemID == item.ID && order.Key == claim.Key {
			return gate.Answer{Verdict: gate.AlreadyClaimed, OrderID: order.OrderID}
		}
	}
	round := h.spec.Round(&item, time.Now())
	onSale := round.Narrow(sale.Mark{Available: stock.Available(), Taken: stock.Taken(), State: stock.State()})
	switch remaining := allowance.Remaining(holder, item.ID); {
	case onSale.State == sale.StateSoldOut:
		return gate.Answer{Verdict: gate.SoldOut}
	case onSale.State == sale.StateBetweenReleases:
		return gate.Answer{Verdict: gate.BetweenReleases}
	case onSale.State == sale.StateAllHeld:
		return gate.Answer{Verdict: gate.AllHeld}
	case claim.Quantity > remaining:
		return gate.Answer{Verdict: gate.LimitReached, Remaining: remaining}
	case !stock.Grants(claim.Quantity) || claim.Quantity > onSale.Available:
		return gate.Answer{Verdict: gate.InsufficientStock}
	}
	require.True(h, stock.Stores(claim.Quantity, item.Price == 0), "the ledger takes what the gate grants")
	h.seen["second order"] += len(holder)
	h.live = append(h.live, sale.LiveClaim{ShopperID: claim.ShopperID, ItemID: item.ID, OrderID: id, Quantity: claim.Quantity, Key: claim.Key})
	h.count(item.ID, sale.Tally{Held: claim.Quantity, Orders: 1, Codes: sale.CodeTally{Reserved: h.codesFor(item.ID, claim.Quantity)}})
	require.GreaterOrEqual(h, h.tallies[item.ID].Codes.Spare(), int64(0), "every win has its codes")
	return gate.Answer{Verdict: gate.Won, OrderID: id}
}

func (h *history) count(itemID string, more sale.Tally) {
	t := h.tallies[itemID]
	t.Held, t.Sold, t.Orders, t.Version = t.Held+more.Held, t.Sold+more.Sold, t.Orders+more.Orders, t.Version+1
	t.Codes = sale.CodeTally{Uploaded: t.Codes.Uploaded + more.Codes.Uploaded, Issued: t.Codes.Issued + more.Codes.Issued, Reserved: t.Codes.Reserved + more.Codes.Reserved}
	t.Codes.CodeLimits = t.ReckonCodeLimits()
	h.tallies[itemID] = t
}

func (h *history) apply(returns ...sale.Return) {
	for range 2 {
		_, err := h.ApplyChanges(h.Context(), h.spec.ID, h.tallies, returns)
		require.NoError(h, err)
	}
}

func (h *history) pay() {
	if len(h.live) == 0 {
		return
	}
	if order := pick(h, h.live...); !h.paid[order.OrderID] && order.Quantity <= h.stock().Item(order.ItemID).Unsold() {
		h.paid[order.OrderID] = true
		codes := h.codesFor(order.ItemID, order.Quantity)
		h.count(order.ItemID, sale.Tally{Held: -order.Quantity, Sold: order.Quantity, Codes: sale.CodeTally{Issued: codes, Reserved: -codes}})
		h.apply()
	}
}

func (h *history) end() {
	if len(h.live) == 0 {
		return
	}
	n := h.random.IntN(len(h.live))
	order := h.live[n]
	returned := sale.Return{OrderID: order.OrderID, ItemID: order.ItemID, ShopperID: order.ShopperID, Units: order.Quantity}
	if h.live = slices.Delete(h.live, n, n+1); h.paid[order.OrderID] {
		returned.Units *= pick[int64](h, 0, 1, 1) // A refund need not restock.
		h.count(order.ItemID, sale.Tally{Sold: -returned.Units})
	} else {
		h.count(order.ItemID, sale.Tally{Held: -returned.Units, Codes: sale.CodeTally{Reserved: -h.codesFor(order.ItemID, order.Quantity)}})
	}
	h.apply(returned, returned)
}

func (h *history) rebuild() {
	loader := h.close(h.epoch)
	for n := 0; n < 2 && len(h.live) > 0; n++ {
		require.NoError(h, loader.LoadHolders(h.Context(), &h.spec, h.live))
	}
	h.epoch++
	revision := gate.Revision{Spec: &h.spec, Number: h.revision, Epoch: h.epoch}
	opened, err := loader.Open(h.Context(), []gate.Opening{{Revision: revision, Tallies: h.tallies}})
	require.NoError(h, err)
	require.Len(h, opened, 1)
}

func (h *history) compare() {
	stock, want := h.stock(), map[string]gate.ItemReport{}
	require.Empty(h, stock.Excesses())
	for _, item := range h.spec.Items {
		s := stock.Item(item.ID)
		want[item.ID] = gate.ItemReport{Available: s.Available(), State: s.State(), Taken: s.Taken(), Sold: s.Sold, Wins: s.Orders}
		if per := item.Coupon.OwnCodesPer(); per != "" && s.Codes.Spare() == 0 && s.Orders > 0 {
			require.Zero(h, s.Available())
			h.seen["no "+string(per)+"'s code"]++
		} else if s.Available() == 0 && s.Taken() < h.spec.MostUnits(item) {
			h.seen["full pool"]++
		}
	}
	require.Equal(h, want, h.status().Items)

	holders, err := h.Holders(h.Context(), h.spec.ID, h.live)
	require.NoError(h, err)
	for n, order := range h.live {
		require.Equal(h, h.holder(order.ShopperID, order.ItemID), holders[n])
	}
}

func TestAPoolsOtherItemsAreNewsWhenItRunsOutAndWhenUnitsReturn(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5, Price: 5})
	f.spec.Pools, f.spec.Items[0].Pool = []sale.Pool{{ID: "box", Stock: 1}}, "box"
	f.spec.Items = append(f.spec.Items, sale.Item{ID: "boot", Pool: "box", Stock: sale.NoOwnStock}, sale.Item{ID: "hat", Stock: 1})
	f.open(f.close(1), 2)
	states := func(report gate.Report) map[string]sale.State {
		news := map[string]sale.State{}
		for _, mark := range report.News(f.spec.ID) {
			news[mark.ItemID] = mark.State
		}
		return news
	}

	decision, _ := f.decide(f.batch("a"))
	require.Equal(t, map[string]sale.State{"shoe": sale.StateAllHeld, "boot": sale.StateAllHeld}, states(decision.Report))
	report, err := f.ApplyChanges(t.Context(), f.spec.ID, nil, []sale.Return{{OrderID: firstOrder, ItemID: "shoe", ShopperID: "a", Units: 1}})
	require.NoError(t, err)
	require.Equal(t, map[string]sale.State{"shoe": sale.StateOpen, "boot": sale.StateOpen}, states(report))
}

func TestAnItemWhoseCouponHasExpiredIsNotSold(t *testing.T) {
	for offset, want := range map[time.Duration]string{-time.Minute: "e", time.Minute: "w"} {
		f := openGate(t, sale.Item{Stock: 1, Coupon: &sale.CouponTerms{Value: 5, ExpiresAt: new(time.Now().Add(offset))}})
		require.Equal(t, want, f.verdicts("a"))
	}
}

func TestARoundsLastUnitIsNewsThoughStockIsLeft(t *testing.T) {
	f := openGate(t, sale.Item{Stock: 5, Releases: []sale.Release{{At: time.Now().Add(time.Hour), Units: 3}}})
	decision, verdicts := f.decide(f.batch("a", "b", "c"))
	require.Equal(t, "wwb", verdicts)
	require.Equal(t, []sale.Mark{{ActivityID: f.spec.ID, ItemID: "shoe", Stamp: decision.Stamp(), Available: 3, Taken: 2, State: sale.StateOpen}},
		decision.News(f.spec.ID))
}

func TestTheGateKeepsEarlyAccessToItsWindowAndItsShoppers(t *testing.T) {
	for offset, want := range map[time.Duration]string{-time.Minute: "wn", time.Minute: "nn"} {
		f := openGate(t, sale.Item{Stock: 5})
		f.spec.StartsAt, f.spec.EarlyAccess = time.Now().Add(30*time.Minute), &sale.EarlyAccess{StartsAt: time.Now().Add(offset)}
		f.open(f.close(1), 2)
		batch := f.batch("member", "other")
		batch.Claims[0].Early = true
		_, verdicts := f.decide(batch)
		require.Equal(t, want, verdicts)
	}
}
