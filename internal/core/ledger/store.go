package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var (
	// errUnstorable marks data that no retry of the database will make fit.
	errUnstorable = errors.New("cannot be stored")
	// errLookFirst sends an optimistic attempt back to read what it took for granted.
	errLookFirst = errors.New("an optimistic attempt does not fit")
)

// Stored is what became of some messages.
type Stored struct {
	// Orders counts the new orders by status.
	Orders map[sale.Status]int
	// Entries counts the new entries.
	Entries    int
	Duplicates int
	// Dropped counts the wins that came too late and that nobody was told of.
	Dropped int
	// Conflicts holds, by a message's position, the id that it shares with an
	// order of other content. Its other wins are stored.
	Conflicts map[int]error
}

// Store turns wins into orders, and records entries, in one transaction. A win that is stored
// already changes nothing, and one that would break a promise is stored as
// rejected.
func (l *Ledger) Store(ctx context.Context, messages []message.Message) (Stored, error) {
	// Nearly every batch is new and fits, so the first try leaves it to the keys
	// to find out otherwise.
	stored, err := l.store(ctx, messages, false)
	if errors.Is(err, errLookFirst) || isServerError(err, errDuplicateKey) {
		stored, err = l.store(ctx, messages, true)
	}
	return stored, failedTo("store orders", err)
}

func (l *Ledger) store(ctx context.Context, messages []message.Message, lookFirst bool) (Stored, error) {
	ids := make([]string, len(messages))
	for n, m := range messages {
		ids[n] = m.ActivityID
	}
	slices.Sort(ids)
	var in *intake
	err := l.post(ctx, slices.Compact(ids), func(p *posting) error {
		messages, err := p.withoutDiscarded(ctx, messages)
		if err != nil {
			return err
		}
		in = newIntake(p)
		for _, m := range messages {
			p.mayConfirm += len(m.Wins)
		}
		if lookFirst {
			if err := in.look(ctx, messages); err != nil {
				return err
			}
		}
		if err := in.readHolders(ctx, messages); err != nil {
			return err
		}
		if err := in.readEntries(ctx, p.tx, messages); err != nil {
			return err
		}
		for n, m := range messages {
			for _, win := range m.Wins {
				if err := in.take(ctx, n, &m, win); err != nil {
					return err
				}
			}
			for c := range m.Entries {
				if err := in.takeChange(n, &m, &m.Entries[c]); err != nil {
					return err
				}
			}
		}
		if err := in.entries.write(ctx, p.tx); err != nil {
			return err
		}
		return in.rows.write(ctx, p.tx)
	})
	if err != nil {
		return Stored{}, err
	}
	return in.Stored, nil
}

// intake is one try at storing messages.
type intake struct {
	*posting
	Stored
	rows *newOrders
	// known is nil unless look has run.
	known map[sale.OrderID]sale.Order
	// holders has the shoppers of the wins under an allowance, which no key of the
	// database guards, and after a look those of all new wins.
	holders holders
	entries entryIntake
}

func newIntake(p *posting) *intake {
	return &intake{
		posting: p,
		Stored:  Stored{Orders: map[sale.Status]int{}, Conflicts: map[int]error{}},
		rows:    startOrders(p.now),
		holders: holders{},
	}
}

// look reads the orders that have the wins' ids.
func (in *intake) look(ctx context.Context, messages []message.Message) error {
	in.known = map[sale.OrderID]sale.Order{}
	// A backlog can be thousands of small messages, too many for a query each.
	var ids []sale.OrderID
	for _, m := range messages {
		for _, win := range m.Wins {
			ids = append(ids, win.OrderID)
		}
	}
	for chunk := range slices.Chunk(ids, maxRows) {
		orders, err := readOrders(ctx, in.tx, chunk)
		if err != nil {
			return err
		}
		for _, order := range orders {
			in.known[order.ID] = order
		}
	}
	return nil
}

func (in *intake) needsHolder(win *message.Win) bool {
	return in.known != nil || win.Allowance.Applies()
}

func (in *intake) readHolders(ctx context.Context, messages []message.Message) error {
	shoppers := map[string][]string{}
	for _, m := range messages {
		for _, win := range m.Wins {
			if _, stored := in.known[win.OrderID]; !stored && in.needsHolder(&win) {
				shoppers[m.ActivityID] = append(shoppers[m.ActivityID], win.ShopperID)
			}
		}
	}
	for activityID, ids := range shoppers {
		if err := in.holders.read(ctx, in.tx, activityID, ids); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) take(ctx context.Context, position int, m *message.Message, win message.Win) error {
	order := m.Order(win)
	if known, ok := in.known[order.ID]; ok {
		if sameWin(known, order) {
			in.Duplicates++
		} else {
			in.Conflicts[position] = fmt.Errorf("%w: order %s exists with other content", errUnstorable, order.ID)
		}
		return nil
	}
	if b := in.books[order.ActivityID]; b != nil && b.tooLate(m) {
		if in.known == nil {
			return errLookFirst
		}
		in.Dropped++
		return nil
	}
	s, err := in.stock(ctx, order.ActivityID, order.ItemID)
	if err != nil {
		return err
	}
	free, ownCodes := order.Amount == 0, order.CouponTerms.OwnCodesFor(order.Quantity)
	fits := in.entries.mayWin(m, &win) && s.Stores(order.Quantity, free) && ownCodes <= s.Codes.Spare() &&
		(!in.needsHolder(&win) || in.holders.admit(m, &win))
	switch {
	case !fits && in.known == nil:
		return errLookFirst
	case !fits:
		order.Status = sale.StatusRejected
	case free:
		order.Status = sale.StatusConfirmed
		s.Sold += order.Quantity
	default:
		order.Status = sale.StatusUnpaid
		s.Held += order.Quantity
		s.Codes.Reserved += ownCodes
	}
	s.Orders++
	if fits && win.EntryID != 0 {
		in.entries.grant(m, &win)
	}
	if in.known != nil {
		in.known[order.ID] = order
	}
	// A win that does not fit shows that the gate has lost count of other orders,
	// and one of an earlier epoch is itself missing from the gate's count.
	if b := in.books[order.ActivityID]; !fits || m.Epoch != b.epoch {
		b.wantRebuild = true
	}
	var codes []string
	if order.Status == sale.StatusConfirmed {
		if codes, err = in.issue(ctx, &order); err != nil {
			return err
		}
	}
	in.rows.add(m, &win, &order, codes)
	in.Orders[order.Status]++
	in.countNew(&order)
	in.orderEvent(order.Status, &order)
	return nil
}

// tooLate reports whether a message must be dropped. A node tells of a win that
// waited only if the next rebuild stores it. So nobody knows of this one's, and
// the new epoch may have granted their units.
func (b *book) tooLate(m *message.Message) bool { return m.Waits && m.Epoch < b.epoch }

func sameWin(a, b sale.Order) bool {
	return a.ActivityID == b.ActivityID && a.ItemID == b.ItemID && a.ShopperID == b.ShopperID &&
		a.Quantity == b.Quantity && a.Amount == b.Amount && a.Currency == b.Currency
}
