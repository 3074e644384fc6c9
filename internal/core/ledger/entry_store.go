package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const entryRowColumns = entryColumns + ", place, late, epoch, serial"

// entryRow is an entry with what orders it in its line, and among its own changes.
type entryRow struct {
	sale.AdminEntry
	place         int64
	late          bool
	epoch, serial int64
}

type entryKey struct {
	activityID string
	id         sale.EntryID
}

// entryIntake is an intake's work on entries. Nearly all are new and change no
// more, and go straight into an INSERT. The others are read first.
type entryIntake struct {
	// read has a key for each entry that was sought, with nil if there is none.
	read    map[entryKey]*entryRow
	changed map[entryKey]bool
	fresh   bulk
	counts  map[countKey]countChange
}

// countChange is what an intake adds to a row of entry_counts.
type countChange struct{ entries, units, free int64 }

type countKey struct {
	ItemKey
	status sale.EntryStatus
}

// readEntries reads the entries that the messages change, and after a look all that they name.
func (in *intake) readEntries(ctx context.Context, q querier, messages []message.Message) error {
	e := &in.entries
	*e = entryIntake{
		read: map[entryKey]*entryRow{}, changed: map[entryKey]bool{}, counts: map[countKey]countChange{},
		fresh: bulk{head: "INSERT INTO entries (" + entryRowColumns + ")"},
	}
	sought := map[string][]sale.EntryID{}
	seek := func(activityID string, id sale.EntryID) {
		sought[activityID], e.read[entryKey{activityID, id}] = append(sought[activityID], id), nil
	}
	for _, m := range messages {
		for n := range m.Wins {
			if id := m.Wins[n].EntryID; id != 0 {
				seek(m.ActivityID, id)
			}
		}
		for n := range m.Entries {
			if change := &m.Entries[n]; in.known != nil || !change.IsNew() {
				seek(m.ActivityID, change.ID)
			}
		}
	}
	for activityID, ids := range sought {
		for chunk := range slices.Chunk(ids, maxRows) {
			err := eachRow(ctx, q, func(rows *sql.Rows) error {
				var r entryRow
				err := rows.Scan(append(entryFields(&r.AdminEntry), &r.place, &r.late, &r.epoch, &r.serial)...)
				e.read[entryKey{activityID, r.ID}] = &r
				return err
			}, "SELECT "+entryRowColumns+" FROM entries WHERE activity_id = ? AND id IN "+numberList(chunk), activityID)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// takeChange stores a change of an entry, unless a later one is stored.
func (in *intake) takeChange(position int, m *message.Message, change *message.EntryChange) error {
	b := in.books[m.ActivityID]
	if b == nil {
		return fmt.Errorf("%w: there is no activity %q", errUnstorable, m.ActivityID)
	}
	old, sought := in.entries.read[entryKey{m.ActivityID, change.ID}]
	switch {
	case old != nil && old.ShopperID != change.ShopperID:
		in.Conflicts[position] = fmt.Errorf("%w: entry %s is another shopper's", errUnstorable, change.ID)
	case old != nil && old.supersedes(m, change):
		in.Duplicates++
	case b.tooLate(m) && !sought:
		return errLookFirst
	case b.tooLate(m):
		in.Dropped++
	default:
		next := b.changedEntry(old, m, change)
		// The gate lacks such a change, or has an entry that the draw gave no place.
		b.wantRebuild = b.wantRebuild || m.Epoch != b.epoch || b.sealed && change.Standing == message.ForDraw
		in.entries.put(&next)
		if old == nil {
			in.Entries++
		}
	}
	return nil
}

// supersedes reports whether the row has this change, or one that came after it.
func (r *entryRow) supersedes(m *message.Message, change *message.EntryChange) bool {
	return r.Status == sale.EntryWon || cmp.Or(cmp.Compare(r.epoch, m.Epoch), cmp.Compare(r.serial, change.Serial)) >= 0
}

// changedEntry returns what a change makes of an entry, which is nil if it is not stored.
func (b *book) changedEntry(old *entryRow, m *message.Message, change *message.EntryChange) entryRow {
	forDraw := change.Standing == message.ForDraw
	next := entryRow{
		AdminEntry: sale.AdminEntry{
			Entry: change.Entry, ActivityID: m.ActivityID, ShopperID: change.ShopperID, EnteredAt: m.ClaimedAt, InDraw: forDraw && !b.sealed,
		},
		place: change.Serial, late: m.Epoch != b.epoch || forDraw && b.sealed, epoch: m.Epoch, serial: change.Serial,
	}
	if old == nil {
		return next
	}
	next.EnteredAt, next.place = old.EnteredAt, old.place
	if old.InDraw && b.sealed { // The sealed list never changes.
		next.InDraw, next.ItemID, next.Quantity, next.Price = true, old.ItemID, old.Quantity, old.Price
	}
	return next
}

// mayWin reports whether a win is a claim's, or is that of an entry which has not won yet.
func (e *entryIntake) mayWin(m *message.Message, win *message.Win) bool {
	if win.EntryID == 0 {
		return true
	}
	old := e.read[entryKey{m.ActivityID, win.EntryID}]
	return old == nil || old.Status != sale.EntryWon
}

// grant records that an entry has won. The message that made it may be yet to come.
func (e *entryIntake) grant(m *message.Message, win *message.Win) {
	next := entryRow{AdminEntry: sale.AdminEntry{
		Entry:      sale.Entry{ID: win.EntryID, ItemID: win.ItemID, Quantity: win.Quantity, Price: win.Price},
		ActivityID: m.ActivityID, ShopperID: win.ShopperID, EnteredAt: m.ClaimedAt,
	}}
	if old := e.read[entryKey{m.ActivityID, win.EntryID}]; old != nil {
		next = *old
	}
	next.Status, next.Reason, next.OrderID = sale.EntryWon, nil, new(win.OrderID)
	e.put(&next)
}

func (e *entryIntake) put(next *entryRow) {
	key := entryKey{next.ActivityID, next.ID}
	e.count(next, 1)
	old, sought := e.read[key]
	if !sought {
		next.addTo(&e.fresh)
		return
	}
	if old != nil {
		e.count(old, -1)
	}
	e.read[key], e.changed[key] = new(*next), true
}

func (e *entryIntake) count(r *entryRow, sign int64) {
	key := countKey{ItemKey{r.ActivityID, r.ItemID}, r.Status}
	sum := e.counts[key]
	sum.entries, sum.units = sum.entries+sign, sum.units+sign*r.Quantity
	if r.Price == 0 {
		sum.free += sign
	}
	e.counts[key] = sum
}

func (r *entryRow) addTo(rows *bulk) {
	rows.row().str(r.ActivityID).number(int64(r.ID)).str(r.ItemID).str(r.ShopperID).number(r.Quantity).number(r.Price).
		time(&r.EnteredAt).str(string(r.Status)).optional((*string)(r.Reason)).optionalNumber((*int64)(r.OrderID)).
		boolean(r.InDraw).number(r.place).boolean(r.late).number(r.epoch).number(r.serial)
}

func (e *entryIntake) write(ctx context.Context, q querier) error {
	changed := bulk{head: e.fresh.head, tail: `ON DUPLICATE KEY UPDATE item_id = VALUES(item_id), quantity = VALUES(quantity),
		price = VALUES(price), status = VALUES(status), reason = VALUES(reason), order_id = VALUES(order_id),
		in_draw = VALUES(in_draw), late = VALUES(late), epoch = VALUES(epoch), serial = VALUES(serial)`}
	for key := range e.changed {
		e.read[key].addTo(&changed)
	}
	counts := bulk{head: "INSERT INTO entry_counts (activity_id, item_id, status, entries, units, free)",
		tail: "ON DUPLICATE KEY UPDATE entries = entries + VALUES(entries), units = units + VALUES(units), free = free + VALUES(free)"}
	for key, by := range e.counts {
		counts.row().str(key.ActivityID).str(key.ItemID).str(string(key.status)).number(by.entries).number(by.units).number(by.free)
	}
	return execAll(ctx, q, &e.fresh, &changed, &counts)
}
