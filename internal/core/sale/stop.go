package sale

import (
	"encoding/json"
	"slices"
)

// Switch is the field `enabled`. A normalized definition has nil for true, so
// its stored form and its ETag are the same whether or not true was written.
type Switch = *bool

func isOff(s Switch) bool { return s != nil && !*s }

func normalSwitch(s Switch) Switch {
	if isOff(s) {
		return new(false)
	}
	return nil
}

// Disabled reports whether the definition takes the whole activity off sale.
func (h *Header) Disabled() bool { return isOff(h.Enabled) }

// Disabled reports whether the definition takes the item off sale.
func (i Item) Disabled() bool { return isOff(i.Enabled) }

// Stops name what is to be disabled in a definition.
type Stops struct {
	Activity bool
	Items    []string
}

// Stops returns what the definition disables.
func (d Definition) Stops() Stops {
	stops := Stops{Activity: d.Disabled()}
	for _, item := range d.Items {
		if item.Disabled() {
			stops.Items = append(stops.Items, item.ID)
		}
	}
	return stops
}

// Stopped returns the definition with the stops added, and whether any was new.
// An item that it lacks is passed over.
func (d Definition) Stopped(stops Stops) (_ Definition, changed bool) {
	if stops.Activity && !d.Disabled() {
		d.Enabled, changed = new(false), true
	}
	d.Items = slices.Clone(d.Items)
	for n, item := range d.Items {
		if !item.Disabled() && slices.Contains(stops.Items, item.ID) {
			d.Items[n].Enabled, changed = new(false), true
		}
	}
	return d, changed
}

// IgnoredPauses warns if a definition's JSON says `paused` and means to change
// something by it. Current is nil for a new activity.
func IgnoredPauses(document []byte, current *Spec) []Warning {
	type pausable struct {
		ID     string     `json:"id"`
		Paused *bool      `json:"paused"`
		Items  []pausable `json:"items"`
	}
	var given pausable
	_ = json.Unmarshal(document, &given) // It reads on past a value of the wrong type.
	var controls Controls
	if current != nil {
		controls = current.Controls
	}
	var places []string
	if given.Paused != nil && *given.Paused != controls.Paused {
		places = append(places, "the activity")
	}
	for _, item := range given.Items {
		if item.Paused != nil && *item.Paused != slices.Contains(controls.PausedItems, item.ID) {
			places = append(places, "item "+item.ID)
		}
	}
	if len(places) == 0 {
		return nil
	}
	return []Warning{Warnf(WarnIgnoredField,
		`paused is ignored, on %s: only pause and resume change it; a definition stops selling with "enabled": false`, ListSome(places))}
}
