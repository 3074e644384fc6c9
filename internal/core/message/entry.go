package message

import (
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
)

// Standing is an entry's status as messages and gates spell it.
type Standing byte

// The standings.
const (
	// ForDraw waits, and has no place before the draw gives it one.
	ForDraw      Standing = 'd'
	Joined       Standing = 'j'
	Granted      Standing = 'g'
	Withdrawn    Standing = 'x'
	Blocked      Standing = 'b'
	LimitReached Standing = 'l'
)

// StandingOf is the reverse of Describe. A waiting entry counts as Joined.
func StandingOf(entry *sale.Entry) Standing {
	switch {
	case entry.Status == sale.EntryWaiting:
		return Joined
	case entry.Status == sale.EntryWon:
		return Granted
	case entry.Reason == nil:
		return Withdrawn
	case *entry.Reason == sale.SkippedBlocked:
		return Blocked
	default:
		return LimitReached
	}
}

// Describe returns the status and the reason. The status is empty for a standing that is none.
func (s Standing) Describe() (sale.EntryStatus, *sale.SkipReason) {
	switch s {
	case ForDraw, Joined:
		return sale.EntryWaiting, nil
	case Granted:
		return sale.EntryWon, nil
	case Withdrawn:
		return sale.EntryWithdrawn, nil
	case Blocked:
		return sale.EntrySkipped, new(sale.SkippedBlocked)
	case LimitReached:
		return sale.EntrySkipped, new(sale.SkippedLimitReached)
	default:
		return "", nil
	}
}

// EntryChange is a new entry, or one that was withdrawn, revived or skipped. It
// holds the whole entry, since messages reach the ledger in any order.
type EntryChange struct {
	sale.Entry
	ShopperID string
	Standing  Standing
	// Ticket names the change in the outbox, as its order's id names a win.
	Ticket sale.OrderID
	// Serial numbers the gate's batches of changes, and goes on across rebuilds.
	Serial int64
}

// IsNew reports whether the change makes the entry.
func (c *EntryChange) IsNew() bool { return int64(c.Ticket) == int64(c.ID) }

func isEntryChange(line string) bool {
	_, rest, _ := strings.Cut(line, " ")
	return strings.HasPrefix(rest, "@")
}

func readEntryChange(line string) (c EntryChange, ok bool) {
	f := fields{rest: line}
	c.Ticket = sale.OrderID(f.number(1, 1<<63-1))
	c.ID = sale.EntryID(c.Ticket)
	if id := f.word()[1:]; id != "" {
		c.ID, ok = sale.ParseEntryID(id)
		f.bad = f.bad || !ok
	}
	c.Serial = f.number(1, 1<<53)
	if standing := f.word(); len(standing) == 1 {
		c.Standing = Standing(standing[0])
	}
	c.Status, c.Reason = c.Standing.Describe()
	c.Quantity = f.number(1, sale.MaxStock)
	c.ItemID = f.word()
	c.Price = f.number(0, sale.MaxMoney/max(c.Quantity, 1))
	c.ShopperID = UnescapeShopper(f.rest)
	return c, !f.bad && c.Status != "" && c.Standing != Granted && len(c.ItemID) <= sale.MaxIDBytes && sale.ValidShopperID(c.ShopperID)
}

// grant reads QUANTITY, or QUANTITY@ENTRY.
func (f *fields) grant() (quantity int64, entry sale.EntryID) {
	units, id, granted := strings.Cut(f.word(), "@")
	quantity, _ = strconv.ParseInt(units, 10, 64)
	ok := true
	if granted {
		entry, ok = sale.ParseEntryID(id)
	}
	f.bad = f.bad || !ok || quantity < 1 || quantity > sale.MaxStock
	return quantity, entry
}
