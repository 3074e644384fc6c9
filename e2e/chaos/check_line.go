package chaos

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
)

// storedLine is a draw's rows.
type storedLine struct {
	ledger
	// entries are by shopper.
	entries map[string][]storedEntry
	// seed is empty until the draw.
	seed string
	// expiring counts the holds that are about to end.
	expiring int
}

type storedEntry struct {
	id       sale.EntryID
	item     string
	quantity int64
	status   sale.EntryStatus
	order    sale.OrderID
	inDraw   bool
}

func readLine(ctx context.Context, db *sql.DB, activityID string) (stored storedLine, err error) {
	stored.entries = map[string][]storedEntry{}
	state := db.QueryRowContext(ctx, `SELECT seed, (SELECT COUNT(*) FROM holds WHERE activity_id = a.id AND expires_at < ?) FROM activities a WHERE id = ?`,
		time.Now().UTC().Add(time.Minute), activityID).Scan(&stored.seed, &stored.expiring)
	entries := eachRow(ctx, db, func(rows *sql.Rows) error {
		var shopper string
		var e storedEntry
		err := rows.Scan(&shopper, &e.id, &e.item, &e.quantity, &e.status, &e.order, &e.inDraw)
		stored.entries[shopper] = append(stored.entries[shopper], e)
		return err
	}, `SELECT shopper_id, id, item_id, quantity, status, COALESCE(order_id, 0), in_draw FROM entries WHERE activity_id = ?`, activityID)
	stored.ledger, err = readLedger(ctx, db, activityID)
	return stored, errors.Join(state, entries, err)
}

// checkLine compares what entrants were told with a line that should be at rest.
func checkLine(entrants []entrant, stored storedLine, terms sale.Definition) (f findings) {
	if stored.seed == "" || stored.expiring > 0 {
		f.add(stranded, 1, "the draw has the seed %q, and %d holds that should have ended", stored.seed, stored.expiring)
	}
	f.checkStock(stored.ledger, terms)
	orders := map[string][]order{}
	for _, o := range stored.orders {
		if orders[o.shopper] = append(orders[o.shopper], o); o.status == sale.StatusRejected {
			f.add(lost, 1, "order %s of the draw was rejected by the ledger", o.id)
		}
	}
	left := stored.leftIn(terms.Pools[0], terms.Items)
	for _, e := range entrants {
		own := stored.entries[e.shopper]
		f.checkEntrant(e, own, orders[e.shopper], terms)
		if e.entry == 0 || len(own) == 0 || own[0].status != sale.EntryWaiting {
			continue
		}
		if e.quantity <= left {
			f.add(stranded, 1, "entry %s waits for %d units, and %d are left", e.entry, e.quantity, left)
		}
		for _, other := range entrants {
			if len(orders[other.shopper]) > 0 && other.quantity >= e.quantity && stored.isAhead(e, other) {
				f.add(passedOver, 1, "entry %s still waits, though %s, who came after it, has won", e.entry, other.shopper)
				break
			}
		}
	}
	return f
}

func (f *findings) checkEntrant(e entrant, entries []storedEntry, orders []order, terms sale.Definition) {
	switch {
	case len(entries) > 1 || len(orders) > 1 || e.answer == refused && len(entries)+len(orders) > 0:
		f.add(doubled, 1, "%s came once, and has %d entries and %d orders", e.shopper, len(entries), len(orders))
	case e.order != 0 && (len(orders) == 0 || orders[0].id != e.order):
		f.add(lost, 1, "order %s of the draw is not in the ledger", e.order)
	case e.entry == 0:
	case len(entries) == 0 || entries[0].id != e.entry || entries[0].item != e.item || entries[0].quantity != e.quantity:
		f.add(lost, 1, "entry %s for %d %s is stored as %+v", e.entry, e.quantity, e.item, entries)
	case e.withdrawn && entries[0].status != sale.EntryWithdrawn:
		f.add(lost, 1, "entry %s was withdrawn, and is %s", e.entry, entries[0].status)
	case e.answered.Before(terms.StartsAt) && !entries[0].inDraw && entries[0].status != sale.EntryWithdrawn:
		f.add(lost, 1, "entry %s was taken before the start, and is not in the draw", e.entry)
	case (entries[0].status == sale.EntryWon) != (len(orders) == 1 && orders[0].id == entries[0].order):
		f.add(lost, 1, "entry %s is %s, and its shopper has %d orders", e.entry, entries[0].status, len(orders))
	}
}

// isAhead reports whether an entry is surely before another entry or a claim: by the draw, or else by the clients' clock.
func (s storedLine) isAhead(waiting, other entrant) bool {
	own, theirs := s.entries[waiting.shopper][0], s.entries[other.shopper]
	rank := func(id sale.EntryID) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.seed+":"+id.String()))) }
	switch {
	case len(theirs) > 0 && theirs[0].inDraw:
		return own.inDraw && rank(own.id) < rank(theirs[0].id)
	case own.inDraw:
		return true
	default:
		return waiting.answered.Before(other.sent)
	}
}
