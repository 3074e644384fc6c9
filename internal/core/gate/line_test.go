package gate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const (
	hallSeats     = 6
	lineAllowance = 3
)

// lineModel is a waiting list for two items of one pool, kept the slow and obvious way beside a gate's.
type lineModel struct {
	*fixture
	// waiting is in the order of the line.
	waiting []sale.AdminEntry
	live    []sale.LiveClaim
	seen    map[string]int
}

func openLine(t *testing.T, change func(*sale.Spec)) *fixture {
	f := openGate(t, sale.Item{})
	f.spec.Waitlist, f.spec.MaxPerShopper, f.spec.Pools = true, lineAllowance, []sale.Pool{{ID: "hall", Stock: hallSeats}}
	f.spec.Items = []sale.Item{
		{ID: "adult", Price: 9, Pool: "hall", Stock: sale.NoOwnStock, MaxQuantity: 3},
		{ID: "child", Price: 5, Pool: "hall", Stock: sale.NoOwnStock, MaxQuantity: 3},
	}
	change(&f.spec)
	f.open(f.close(1), 2)
	return f
}

// ask sends a batch twice, as a client does that missed the reply, and stores its message.
func (f *fixture) ask(claims ...gate.Claim) ([]gate.Answer, message.Message) {
	batch := f.batch(make([]string, len(claims))...)
	batch.Claims = claims
	first, _ := f.decide(batch)
	again, _ := f.decide(batch)
	require.Equal(f, first.Answers, again.Answers)
	if first.Outgoing.Body == "" {
		return first.Answers, message.Message{}
	}
	m, err := message.Decode(first.Outgoing.Body)
	require.NoError(f, err)
	require.Equal(f, m.CorrelationID(), first.Outgoing.CorrelationID)
	require.NoError(f, f.Clear(f.Context(), []message.Message{m}))
	return first.Answers, m
}

// serve does a node's part until nobody fits, and spells what became of whom.
func (f *fixture) serve() (outcomes []string, wins []sale.LiveClaim) {
	for {
		next := f.NextInLine(f.Context(), f.spec.ID)[0]
		require.NoError(f, next.Err)
		if len(next.ShopperIDs) == 0 {
			require.False(f, next.Due)
			return outcomes, wins
		}
		var turns []gate.Claim
		for _, id := range next.ShopperIDs {
			turns = append(turns, gate.Claim{Kind: gate.KindTurn, ShopperID: id, Blocked: isBot(id)})
		}
		_, m := f.ask(turns...)
		for _, win := range m.Wins {
			outcomes, wins = append(outcomes, fmt.Sprint(win.EntryID, " won")), append(wins, win.LiveClaim)
		}
		for _, change := range m.Entries {
			outcomes = append(outcomes, fmt.Sprint(change.ID, " ", *change.Reason))
		}
	}
}

func isBot(shopper string) bool { return strings.HasSuffix(shopper, "0") }

func (m *lineModel) units(shopper string) (units int64) {
	for _, order := range m.live {
		if shopper == "" || order.ShopperID == shopper {
			units += order.Quantity
		}
	}
	return units
}

func (m *lineModel) firstThatFits() int {
	return slices.IndexFunc(m.waiting, func(e sale.AdminEntry) bool { return e.Quantity <= hallSeats-m.units("") })
}

func (m *lineModel) placeOf(shopper string) int {
	return slices.IndexFunc(m.waiting, func(e sale.AdminEntry) bool { return e.ShopperID == shopper })
}

func (m *lineModel) expect(wish gate.Claim, want gate.Verdict) gate.Answer {
	answers, _ := m.ask(wish)
	require.Equal(m, string(want), string(answers[0].Verdict), "%+v", wish)
	m.seen[fmt.Sprint(wish.Kind, string(want))]++
	return answers[0]
}

func (m *lineModel) enter(wish gate.Claim) {
	switch wish.Kind = gate.KindEntry; {
	case m.placeOf(wish.ShopperID) >= 0:
		require.EqualValues(m, m.waiting[m.placeOf(wish.ShopperID)].ID, m.expect(wish, gate.AlreadyEntered).OrderID)
	case m.units(wish.ShopperID)+wish.Quantity > lineAllowance:
		m.expect(wish, gate.LimitReached)
	case wish.Quantity <= hallSeats-m.units("") && m.firstThatFits() < 0:
		m.expect(wish, gate.InStock)
	default:
		entry := sale.Entry{ID: sale.EntryID(m.expect(wish, gate.Won).OrderID), ItemID: wish.ItemID, Quantity: wish.Quantity}
		m.waiting = append(m.waiting, sale.AdminEntry{Entry: entry, ShopperID: wish.ShopperID})
	}
}

func (m *lineModel) claim(wish gate.Claim) {
	switch left := hallSeats - m.units(""); {
	case left == 0 || m.firstThatFits() >= 0:
		m.seen["withheld"] += int(min(left, 1))
		m.expect(wish, gate.AllHeld)
	case m.units(wish.ShopperID)+wish.Quantity > lineAllowance:
		m.expect(wish, gate.LimitReached)
	case wish.Quantity > left:
		m.expect(wish, gate.InsufficientStock)
	default:
		m.live = append(m.live, sale.LiveClaim{OrderID: m.expect(wish, gate.Won).OrderID, ShopperID: wish.ShopperID, ItemID: wish.ItemID, Quantity: wish.Quantity})
	}
}

func (m *lineModel) serveAll() {
	var want []string
	before := slices.Clone(m.live)
	for at := m.firstThatFits(); at >= 0; at = m.firstThatFits() {
		e, outcome := m.waiting[at], "won"
		switch m.waiting = slices.Delete(m.waiting, at, at+1); {
		case isBot(e.ShopperID):
			outcome = "blocked"
		case m.units(e.ShopperID)+e.Quantity > lineAllowance:
			outcome = "limit_reached"
		default:
			m.live = append(m.live, sale.LiveClaim{ShopperID: e.ShopperID, Quantity: e.Quantity})
		}
		want = append(want, fmt.Sprint(e.ID, " ", outcome))
		m.seen[outcome]++
	}
	got, wins := m.serve()
	require.ElementsMatch(m, want, got)
	m.live = append(before, wins...) //nolint:gocritic // The gate's wins have their ids.
}

func (m *lineModel) checkPositions() {
	lengths := map[string]int64{}
	for _, e := range m.waiting {
		lengths[e.ItemID]++
		entries, _, err := m.Entries(m.Context(), m.spec.ID, []string{e.ShopperID})
		require.NoError(m, err)
		require.Equal(m, new(lengths[e.ItemID]), entries[0][len(entries[0])-1].Position)
	}
	for id, item := range m.status().Items {
		require.Equal(m, lengths[id], item.Waiting)
	}
}

func TestALineIsServedAsItsModelIs(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(17, 1))
	m := &lineModel{fixture: openLine(t, func(*sale.Spec) {}), seen: map[string]int{}}
	for step := range 1500 {
		wish := gate.Claim{
			ShopperID: fmt.Sprint("a %\n", random.IntN(11)), ItemID: m.spec.Items[random.IntN(2)].ID, Quantity: 1 + random.Int64N(3), Key: fmt.Sprint(step),
		}
		switch choice := random.IntN(12); {
		case choice < 3:
			m.enter(wish)
		case choice < 5 && len(m.waiting) > 0: // One who waits for more takes what there is.
			wish.ShopperID, wish.Quantity = m.waiting[0].ShopperID, 1
			m.claim(wish)
		case choice < 7:
			m.claim(wish)
		case choice < 8 && m.placeOf(wish.ShopperID) >= 0:
			at := m.placeOf(wish.ShopperID)
			wish.Kind, wish.EntryID = gate.KindWithdrawal, m.waiting[at].ID
			m.expect(wish, gate.Won)
			m.expect(wish, gate.Unchanged)
			m.waiting = slices.Delete(m.waiting, at, at+1)
		case choice < 10 && len(m.live) > 0:
			at := random.IntN(len(m.live))
			o := m.live[at]
			_, err := m.ApplyChanges(t.Context(), m.spec.ID, nil, []sale.Return{{OrderID: o.OrderID, ItemID: o.ItemID, ShopperID: o.ShopperID, Units: o.Quantity}})
			require.NoError(t, err)
			m.live = slices.Delete(m.live, at, at+1)
		default:
			m.serveAll()
			m.checkPositions()
		}
	}
	for _, event := range []string{"withheld", "won", "blocked", "limit_reached", "0w", "1o", "1y", "1l", "2w"} {
		require.Positive(t, m.seen[event], "the history never met %s", event)
	}
}

func TestADrawGoesInFrontOfThoseWhoJoinedMeanwhile(t *testing.T) {
	t.Parallel()
	f := openLine(t, func(s *sale.Spec) {
		s.Draw, s.StartsAt, s.Pools[0].Stock = &sale.Draw{OpensAt: s.StartsAt}, s.EndsAt.Add(-time.Minute), 2
	})
	enter := func(shopper string) sale.Waiter {
		answers, _ := f.ask(gate.Claim{Kind: gate.KindEntry, ShopperID: shopper, ItemID: "adult", Quantity: 1})
		require.Equal(t, gate.Won, answers[0].Verdict)
		return sale.Waiter{ID: sale.EntryID(answers[0].OrderID), ShopperID: shopper}
	}
	ann, bob, cat, dan := enter("ann"), enter("bob"), enter("cat"), enter("dan")
	f.ask(gate.Claim{Kind: gate.KindWithdrawal, ShopperID: "bob", EntryID: bob.ID}, gate.Claim{Kind: gate.KindWithdrawal, ShopperID: "dan", EntryID: dan.ID})
	require.Equal(t, bob, enter("bob"))

	require.NoError(t, f.redis.HSet(t.Context(), "fs:{"+f.spec.ID+"}:gate", "starts", 1).Err())
	late := enter("late")
	claimed, _ := f.ask(gate.Claim{ShopperID: "script", ItemID: "adult", Quantity: 1})
	require.Equal(t, gate.Drawing, claimed[0].Verdict)
	require.Empty(t, f.NextInLine(t.Context(), f.spec.ID)[0].ShopperIDs)

	// A second drawer starts over when the first is half done.
	require.NoError(t, f.PlaceDrawn(t.Context(), f.spec.ID, 2, []sale.Waiter{ann, dan}))
	require.NoError(t, f.PlaceDrawn(t.Context(), f.spec.ID, 2, []sale.Waiter{ann, dan, cat, bob}))
	require.ErrorIs(t, f.FinishDraw(t.Context(), f.spec.ID, 1), gate.ErrNotOpen)
	require.NoError(t, f.FinishDraw(t.Context(), f.spec.ID, 2))
	require.Equal(t, []string{"bob", "cat", "ann", "late"}, f.NextInLine(t.Context(), f.spec.ID)[0].ShopperIDs)

	batch := f.batch("bob", "cat")
	batch.Claims[0].Kind, batch.Claims[1].Kind = gate.KindTurn, gate.KindTurn
	granted, _ := f.decide(batch)
	read := func() (sale.State, []sale.ShopEntry) {
		state := f.NextInLine(t.Context(), f.spec.ID)[0].Items["adult"].State
		entries, _, err := f.Entries(t.Context(), f.spec.ID, []string{bob.ShopperID, late.ShopperID})
		require.NoError(t, err)
		return state, slices.Concat(entries...)
	}
	state, entries := read()
	require.Equal(t, []any{sale.StateDrawing, sale.EntryWaiting}, []any{state, entries[0].Status}, "the win is not stored yet")

	m, err := message.Decode(granted.Outgoing.Body)
	require.NoError(t, err)
	require.NoError(t, f.Clear(t.Context(), []message.Message{m}))
	state, entries = read()
	require.Equal(t, []any{sale.StateAllHeld, &batch.OrderIDs[0], new(int64(2))}, []any{state, entries[0].OrderID, entries[1].Position})

	require.NoError(t, f.Remove(t.Context(), map[string]int64{f.spec.ID: 2}))
	require.Empty(t, f.redis.Keys(t.Context(), "*"+f.spec.ID+"*").Val())
}

func TestLinesAreBounded(t *testing.T) {
	t.Parallel()
	f := openLine(t, func(s *sale.Spec) { s.Pools[0].Stock = 0 })
	wish := gate.Claim{Kind: gate.KindEntry, ShopperID: "restless", ItemID: "adult", Quantity: 1}
	for range sale.MaxShopperEntries {
		answers, _ := f.ask(wish)
		require.Equal(t, gate.Won, answers[0].Verdict)
		f.ask(gate.Claim{Kind: gate.KindWithdrawal, ShopperID: wish.ShopperID, EntryID: sale.EntryID(answers[0].OrderID)})
	}
	key := "fs:{" + f.spec.ID + "}:line"
	counts := strings.Replace(f.redis.HGet(t.Context(), key, "*").Val(), fmt.Sprint(`"entries":`, sale.MaxShopperEntries), fmt.Sprint(`"entries":`, sale.MaxEntries-1), 1)
	require.NoError(t, f.redis.HSet(t.Context(), key, "*", counts).Err())

	last, beyond := wish, wish
	last.ShopperID, beyond.ShopperID = "last", "beyond"
	answers, _ := f.ask(wish, last, beyond)
	require.Equal(t, []gate.Verdict{gate.EnteredTooOften, gate.Won, gate.LineFull}, []gate.Verdict{answers[0].Verdict, answers[1].Verdict, answers[2].Verdict})
}
