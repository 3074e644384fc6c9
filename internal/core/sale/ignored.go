package sale

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// readOnly has the fields by which a definition's author may hope to steer a sale, and what explains them.
type readOnly struct {
	ID      string           `json:"id"`
	State   State            `json:"state"`
	EndedAt *json.RawMessage `json:"ended_at"`
	Paused  *bool            `json:"paused"`
	Enabled Switch           `json:"enabled"`
	Items   []readOnly       `json:"items"`
}

// IgnoredFields warns of the read-only fields of a valid definition that were
// not merely sent back: their author wants something that a definition cannot do.
// Current is nil for a new activity.
func IgnoredFields(document []byte, current *Spec) (warnings []Warning) {
	var sent readOnly
	_ = json.Unmarshal(document, &sent) // A field of another type stays empty.
	over := current != nil && current.Phase(time.Now()) == StateEnded
	current = cmp.Or(current, &Spec{})
	stopped := current.Paused || current.Disabled() || isOff(sent.Enabled)
	switch {
	case sent.EndedAt != nil && current.EndedAt == nil:
		warnings = append(warnings, Warnf(WarnIgnoredField, "ended_at is ignored; set ends_at, or end the activity"))
	case sent.State == StateEnded && !over, sent.State == StatePaused && !stopped && sent.Paused == nil:
		warnings = append(warnings, Warnf(WarnIgnoredField, `state is ignored; a definition stops selling with "enabled": false`))
	}
	if places := sent.pausesUnlike(current.Controls); len(places) > 0 {
		warnings = append(warnings, Warnf(WarnIgnoredField,
			`paused is ignored, on %s: only pause and resume change it; a definition stops selling with "enabled": false`, ListSome(places)))
	}
	return warnings
}

func (sent readOnly) pausesUnlike(controls Controls) (places []string) {
	if sent.Paused != nil && *sent.Paused != controls.Paused {
		places = append(places, "the activity")
	}
	for _, item := range sent.Items {
		if item.Paused != nil && *item.Paused != slices.Contains(controls.PausedItems, item.ID) {
			places = append(places, "item "+item.ID)
		}
	}
	return places
}
