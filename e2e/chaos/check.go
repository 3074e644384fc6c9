package chaos

import (
	"fmt"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// breach is a way to break a promise.
type breach string

const (
	// lost is a win, or a cancellation, that the ledger does not show as it was told, or a rejected order.
	lost breach = "lost"
	// doubled is a second live order in one slot, an order beyond an allowance, or one that no claim explains.
	doubled breach = "doubled"
	// oversold is a unit held or sold beyond the stock, a pool or what was released.
	oversold breach = "oversold"
	// ineligible is an order of a shopper whom a block, an audience or early access keeps out.
	ineligible breach = "ineligible"
	// stranded is a unit that nobody can buy, or a shopper barred by an order that is not live.
	stranded breach = "stranded"
	// passedOver is an entry that waits, though a later entry or a claim got units that fitted it.
	passedOver breach = "passed over"
	// dropped is a payment that was answered 200, and neither bought its order nor is due back.
	dropped breach = "payments dropped"
)

var breaches = []breach{lost, doubled, oversold, ineligible, stranded, passedOver, dropped}

// finding is count breaches with one cause.
type finding struct {
	breach breach
	count  int64
	detail string
}

type findings []finding

func (f *findings) add(b breach, count int64, format string, args ...any) {
	*f = append(*f, finding{b, count, fmt.Sprintf(format, args...)})
}

func (f *findings) count(b breach) (sum int64) {
	for _, one := range *f {
		if one.breach == b {
			sum += one.count
		}
	}
	return sum
}

// check compares a history with the ledger of a sale that was bought out.
func check(told history, stored ledger, terms sale.Definition) findings {
	var f findings
	f.checkWins(told, stored)
	f.checkOrdersExplained(told, stored)
	f.checkOneLiveOrder(told, stored, terms)
	f.checkRules(stored, terms)
	f.checkPayments(told, stored)
	f.checkOwnCodes(stored, terms)
	f.checkStock(stored, terms)
	for _, item := range terms.Items {
		if left := stored.unsold(terms, item); left > 0 {
			f.add(stranded, left, "%d units of %s could not be bought", left, item.ID)
		}
	}
	return f
}

func (f *findings) checkWins(told history, stored ledger) {
	broken := map[sale.OrderID]string{}
	for _, o := range stored.orders {
		if o.status == sale.StatusRejected {
			broken[o.id] = "was rejected by the ledger"
		}
	}
	for _, id := range told.denied {
		broken[id] = "was unknown when its own shopper asked"
	}
	for _, id := range told.cancelled {
		if status := stored.orders[id].status; status != sale.StatusCancelled {
			broken[id] = fmt.Sprintf("was cancelled, and is %q", status)
		}
	}
	for _, c := range told.claims {
		o, found := stored.orders[c.order]
		switch {
		case c.order == 0:
		case !found:
			broken[c.order] = "is not in the ledger"
		case o.shopper != c.shopper, c.answer == won && (o.item != c.item || o.quantity != c.quantity):
			broken[c.order] = fmt.Sprintf("was %d %s for %s, and is %d %s for %s",
				c.quantity, c.item, c.shopper, o.quantity, o.item, o.shopper)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(broken)) {
		f.add(lost, 1, "order %s %s", id, broken[id])
	}
}

// checkOrdersExplained pairs each order with the 202 that announced it, or else
// with a like claim of unknown outcome. No claim explains two orders.
func (f *findings) checkOrdersExplained(told history, stored ledger) {
	type request struct {
		shopper, item string
		quantity      int64
	}
	announced, doubts := map[sale.OrderID]bool{}, map[request]int{}
	for _, c := range told.claims {
		switch {
		case c.answer == unknown:
			doubts[request{c.shopper, c.item, c.quantity}]++
		case c.answer == won && announced[c.order]:
			f.add(doubled, 1, "order id %s was given to two claims", c.order)
		case c.answer == won:
			announced[c.order] = true
		}
	}
	for _, o := range stored.orders {
		like := request{o.shopper, o.item, o.quantity}
		switch {
		case announced[o.id]:
		case doubts[like] > 0:
			doubts[like]--
		default:
			f.add(doubled, 1, "order %s of %s comes from no claim that won or went unanswered", o.id, o.shopper)
		}
	}
}

// checkOneLiveOrder finds two orders in one slot that were live at once. An order
// is live from its 202 at the latest. Clients and ledger share the machine's clock.
func (f *findings) checkOneLiveOrder(told history, stored ledger, terms sale.Definition) {
	wins := map[sale.OrderID]claim{}
	for _, c := range told.claims {
		if c.answer == won {
			wins[c.order] = c
		}
	}
	begunBeforeEndOf := func(a, b order) bool {
		win, announced := wins[a.id]
		return !b.closedAt.Valid || announced && win.answered.Before(b.closedAt.Time)
	}
	slots := map[[3]string][]order{}
	for _, o := range stored.orders {
		item, _ := terms.Item(o.item)
		win, announced := wins[o.id]
		keyed := allowance(terms, item) > 0
		// An ended order's row has no key, so only a 202 tells it.
		if o.status == sale.StatusRejected || keyed && !announced {
			continue
		}
		slot := [3]string{o.shopper, terms.LimitScope.Slot(o.item)}
		if keyed {
			slot[2] = win.key
		}
		for _, other := range slots[slot] {
			if begunBeforeEndOf(o, other) && begunBeforeEndOf(other, o) {
				f.add(doubled, 1, "orders %s and %s of %s were live at once", o.id, other.id, o.shopper)
			}
		}
		slots[slot] = append(slots[slot], o)
	}
}

// checkOwnCodes looks at each order's first code, and counts the others by its units.
func (f *findings) checkOwnCodes(stored ledger, terms sale.Definition) {
	if over := stored.taken(coded) - ownCodes; over > 0 {
		f.add(oversold, over, "%d units of %s have no code", over, coded)
	}
	unused := ownCodesOf(terms.ID)
	for _, o := range stored.orders {
		if o.item != coded || o.status != sale.StatusConfirmed {
			continue
		}
		if n := slices.Index(unused, o.code.String); n >= 0 {
			unused = slices.Delete(unused, n, n+1)
		} else {
			f.add(lost, 1, "order %s has the code %q, which is another order's or not the shop's", o.id, o.code.String)
		}
	}
}

func (f *findings) checkPayments(told history, stored ledger) {
	for _, p := range told.payments {
		id, _ := sale.ParseOrderID(p.OrderID)
		o := stored.orders[id]
		bought := o.status == sale.StatusConfirmed && o.paymentID.String == p.PaymentID
		switch outcome := stored.payments[p.PaymentID]; {
		case outcome != p.Outcome:
			f.add(dropped, 1, "payment %s was answered %q, and the ledger has %q", p.PaymentID, p.Outcome, outcome)
		case bought != (outcome == sale.OutcomeConfirmed):
			f.add(dropped, 1, "payment %s is %s, and its order is %q by %q", p.PaymentID, outcome, o.status, o.paymentID.String)
		}
	}
}

func (f *findings) checkStock(stored ledger, terms sale.Definition) {
	for _, item := range terms.Items {
		sold, held := stored.units(item.ID, sale.StatusConfirmed), stored.units(item.ID, sale.StatusUnpaid)
		if over := max(sold-int64(item.Stock), held+sold-int64(item.Stock)-item.Overbook); over > 0 {
			f.add(oversold, over, "%s has %d sold and %d held, of %d and %d overbooked", item.ID, sold, held, item.Stock, item.Overbook)
		}
	}
	for _, pool := range terms.Pools {
		if over := -stored.leftIn(pool, terms.Items); over > 0 {
			f.add(oversold, over, "pool %s has %d more held or sold than its %d", pool.ID, over, pool.Stock)
		}
	}
}
