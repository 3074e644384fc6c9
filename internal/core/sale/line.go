package sale

import (
	"cmp"
	"encoding/json"
	"time"
)

// Draw makes a sale take entries from OpensAt until its start, and then order them by lot.
type Draw struct {
	OpensAt time.Time `json:"opens_at"`
}

// HasLine reports whether the definition takes entries at any time.
func (h *Header) HasLine() bool { return h.Draw != nil || h.Waitlist }

// KeepsLine reports whether there may be entries. A waiting list that an edit
// has closed still serves those who are on it.
func (s *Spec) KeepsLine() bool { return s.HasLine() || s.HadLine }

// Entering reports whether a moment is between the opening of a draw and its start.
func (h *Header) Entering(now time.Time) bool {
	return h.Draw != nil && !now.Before(h.Draw.OpensAt) && now.Before(h.StartsAt)
}

// TakesEntries reports whether an item in that state, with that many units on sale,
// has a line to join: for the draw, or because some claim on it could not be served.
func (h *Header) TakesEntries(item Item, state State, available int64) bool {
	switch state {
	case StateEntering:
		return true
	case StateOpen:
		return h.Waitlist && available < item.MaxQuantity
	case StateUpcoming, StatePaused, StateEnded, StateEarlyAccess:
		return false
	default:
		return h.Waitlist
	}
}

// The refusals of an edit that entries forbid.
var (
	ErrDrawFixed    = Errorf(CodeConflict, "a draw cannot be added or removed once the activity has entries")
	ErrStartEarlier = Errorf(CodeConflict, "starts_at can only move later once the draw has entries")
	ErrDrawSealed   = Errorf(CodeConflict, "the draw is sealed, so neither it nor starts_at can change")
)

// CheckSealed refuses an edit that would undo or repeat a draw which is sealed.
func CheckSealed(current, next *Spec) error {
	if next.Draw == nil || !next.StartsAt.Equal(current.StartsAt) {
		return ErrDrawSealed
	}
	return nil
}

// CheckDraw says why the entries in those tallies forbid an edit, or returns nil.
func CheckDraw(current, next *Spec, tallies map[string]Tally) error {
	switch {
	case !HasEntries(tallies):
		return nil
	case (current.Draw == nil) != (next.Draw == nil):
		return ErrDrawFixed
	case current.Draw != nil && next.StartsAt.Before(current.StartsAt):
		return ErrStartEarlier
	default:
		return nil
	}
}

func parseDraw(document json.RawMessage) (*Draw, error) {
	if document == nil {
		return nil, nil
	}
	draw, o := &Draw{}, openObject("draw.", document)
	required(o, "opens_at", &draw.OpensAt)
	return draw, o.close(nil)
}

func (h *Header) normalizeLine() error {
	offerErr := checkRange("offer_seconds", cmp.Or(h.OfferSeconds, 1), 1, maxSeconds)
	if h.Draw == nil {
		return offerErr
	}
	h.Draw = &Draw{OpensAt: h.Draw.OpensAt.UTC()}
	return cmp.Or(offerErr,
		checkTime("draw.opens_at", &h.Draw.OpensAt),
		require("draw.opens_at", h.Draw.OpensAt.Before(h.StartsAt), "must be before starts_at, which is when the entries are drawn"),
	)
}
