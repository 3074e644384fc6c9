package sale

import "time"

// Upstream says how a polled activity's entry last fared.
type Upstream struct {
	// MissingSince is the first of the polls that have not listed it, or null.
	MissingSince *time.Time `json:"missing_since"`
	// Error is what kept its last entry from applying, or null.
	Error    *string   `json:"error"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// Sound reports whether there is nothing to tell an admin.
func (u Upstream) Sound() bool {
	return u.MissingSince == nil && u.Error == nil && len(u.Warnings) == 0
}
