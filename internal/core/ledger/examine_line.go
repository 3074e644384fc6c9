package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"flashsale/internal/core/draw"
	"flashsale/internal/core/sale"
)

// LineSums is an activity's entries, counted anew.
type LineSums struct {
	// Counted has the entries by item, and Counters what the ledger keeps of the same.
	Counted, Counters map[string]sale.EntryCounts
	// InDraw must equal Sealed, the length of the published list, which is -1 before there is one.
	InDraw, Sealed int64
	// Orderless counts the winners that lack their order.
	Orderless int64
	// Turns has, for each item and quantity, the first entry that waits and the last that has won.
	Turns map[Wish]*Turns
}

// Wish is what an entry asks for.
type Wish struct {
	ItemID   string
	Quantity int64
}

// Turns are the two entries of a wish that show whether anyone was passed over. Either may be zero.
type Turns struct{ FirstWaiting, LastWinner Placed }

// Placed is an entry with its place in line. Places compare as text.
type Placed struct {
	ID    sale.EntryID
	Place string
}

// Line reads all entries of an activity, and keeps only sums.
func (e *Examination) Line(ctx context.Context, a *Activity) (LineSums, error) {
	counters, err := readEntryCounts(ctx, e.view, []string{a.ID})
	if err != nil {
		return LineSums{}, err
	}
	sums, counted := LineSums{Counters: counters[a.ID], Turns: map[Wish]*Turns{}}, EntryCounts{}
	err = eachRow(ctx, e.view, func(rows *sql.Rows) error {
		var r entryRow
		err := rows.Scan((*int64)(&r.ID), &r.ItemID, &r.Quantity, (*string)(&r.Status), &r.InDraw, &r.place, &r.late)
		counted.add(countKey{ItemKey{a.ID, r.ItemID}, r.Status}, sale.EntryCount{Count: 1, Units: r.Quantity})
		sums.note(&r, a.Seed)
		return err
	}, "SELECT id, item_id, quantity, status, in_draw, place, late FROM entries WHERE activity_id = ?", a.ID)
	if err == nil {
		err = e.view.QueryRowContext(ctx, `SELECT COALESCE((SELECT entries FROM draws WHERE activity_code = ?), -1),
			(SELECT COUNT(*) FROM entries e WHERE activity_id = ? AND status = 'won'
				AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = e.order_id AND o.entry_id = e.id))`,
			a.Code, a.ID).Scan(&sums.Sealed, &sums.Orderless)
	}
	if err != nil {
		return LineSums{}, fmt.Errorf("examine the line: %w", err)
	}
	sums.Counted = counted[a.ID]
	return sums, nil
}

func (s *LineSums) note(r *entryRow, seed string) {
	placed := Placed{r.ID, fmt.Sprintf("joined %019d %019d", r.place, r.ID)}
	if r.InDraw {
		s.InDraw++
		placed.Place = "drawn " + draw.Rank(seed, r.ID)
	}
	wish := Wish{r.ItemID, r.Quantity}
	if s.Turns[wish] == nil {
		s.Turns[wish] = &Turns{}
	}
	switch turns := s.Turns[wish]; {
	case r.Status == sale.EntryWon && placed.Place > turns.LastWinner.Place:
		turns.LastWinner = placed
	case r.Status == sale.EntryWaiting && !r.late && (turns.FirstWaiting.ID == 0 || placed.Place < turns.FirstWaiting.Place):
		turns.FirstWaiting = placed
	}
}
