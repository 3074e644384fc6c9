package sale

import (
	"encoding/json"
	"time"
)

// IgnoredFields warns of the read-only fields of a valid definition that were
// not merely sent back: their author wants something that a definition cannot do.
// Current is nil for a new activity.
func IgnoredFields(document []byte, current *Spec) (warnings []Warning) {
	var sent struct {
		State   State            `json:"state"`
		EndedAt *json.RawMessage `json:"ended_at"`
	}
	_ = json.Unmarshal(document, &sent) // A field of another type stays empty.
	endedByHand := current != nil && current.EndedAt != nil
	over := current != nil && current.Phase(time.Now()) == StateEnded
	if sent.EndedAt != nil && !endedByHand {
		warnings = append(warnings, Warnf(WarnIgnoredField, "ended_at is ignored; set ends_at, or end the activity"))
	} else if sent.State == StateEnded && !over {
		warnings = append(warnings, Warnf(WarnIgnoredField, "state is ignored; to stop selling, end the activity"))
	}
	return warnings
}
