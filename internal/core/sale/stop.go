package sale

import "slices"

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

// Without returns the stops that other lacks.
func (s Stops) Without(other Stops) Stops {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(id string) bool { return slices.Contains(other.Items, id) })
	return Stops{Activity: s.Activity && !other.Activity, Items: items}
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
