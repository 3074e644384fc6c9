package sale

import "time"

// Draw makes a sale take entries from OpensAt until its start, and then order them by lot.
type Draw struct {
	OpensAt time.Time `json:"opens_at"`
}

// HasLine reports whether the definition takes entries at any time.
func (h *Header) HasLine() bool { return h.Draw != nil || h.Waitlist }

// KeepsLine reports whether there may be entries. A waiting list that an edit
// has closed still serves those who are on it.
func (s *Spec) KeepsLine() bool { return s.HasLine() || s.HadLine }
