package sale

import "time"

// Copy returns the definition under another id and start, with every other time
// moved by as much as the start. Its error is a *FieldError.
func (d Definition) Copy(id string, startsAt time.Time) (Definition, error) {
	if err := checkTime("starts_at", &startsAt); err != nil {
		return d, err
	}
	twin, err := d.Normalize() // The result shares no time with d.
	if err != nil {
		return d, err
	}
	twin.ID = id
	shift := startsAt.Sub(d.StartsAt)
	for _, t := range twin.times() {
		if t != nil {
			*t = t.Add(shift)
		}
	}
	if !twin.StartsAt.Equal(startsAt) { // A Duration holds 292 years.
		return d, Invalid("starts_at", "is too far from the original's start")
	}
	return twin.Normalize()
}

// NextTime returns the first time in the definition that is after now, or the zero time.
func (d *Definition) NextTime(now time.Time) (next time.Time) {
	for _, t := range d.times() {
		if t != nil && t.After(now) && (next.IsZero() || t.Before(next)) {
			next = *t
		}
	}
	return next
}

// times points at every time in the definition. One that is left out is nil.
func (d *Definition) times() []*time.Time {
	times := []*time.Time{&d.StartsAt, &d.EndsAt, d.VisibleFrom}
	if d.EarlyAccess != nil {
		times = append(times, &d.EarlyAccess.StartsAt)
	}
	if d.Draw != nil {
		times = append(times, &d.Draw.OpensAt)
	}
	for _, item := range d.Items {
		for n := range item.Releases {
			times = append(times, &item.Releases[n].At)
		}
		if item.Coupon != nil {
			times = append(times, item.Coupon.ExpiresAt)
		}
	}
	return times
}
