package sale

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// MaxReleases bounds the releases of an item.
const MaxReleases = 100

// Release keeps units of an item's stock off sale until a time.
type Release struct {
	At    time.Time `json:"at"`
	Units int64     `json:"units"`
}

// Round is a stretch of an item's sale with one claim code. A release begins
// one, and so does the start that follows early access.
type Round struct {
	// Since is zero for the first round, and Until for the last.
	Since, Until time.Time
	// NextRelease is nil once the whole stock is released.
	NextRelease *time.Time
	// released counts the units of the stock that have come on sale.
	released int64
}

// Round returns the round that an item is in.
func (h *Header) Round(item *Item, now time.Time) Round {
	round := Round{released: int64(item.Stock)}
	cut := func(at time.Time) {
		switch {
		case !at.After(now) && at.After(round.Since):
			round.Since = at
		case at.After(now) && (round.Until.IsZero() || at.Before(round.Until)):
			round.Until = at
		}
	}
	if h.EarlyAccess != nil {
		cut(h.StartsAt)
	}
	for _, release := range item.Releases {
		if cut(release.At); release.At.After(now) {
			round.released -= release.Units
			round.NextRelease = cmp.Or(round.NextRelease, &release.At)
		}
	}
	return round
}

// Covers reports whether a moment is in the round.
func (r *Round) Covers(now time.Time) bool {
	return !now.Before(r.Since) && (r.Until.IsZero() || now.Before(r.Until))
}

// Narrow turns a mark, which counts the whole stock, into what is on sale in the round.
// Overbooking waits for the last release, or its holds could be paid from later ones.
func (r *Round) Narrow(mark Mark) Mark {
	if r.NextRelease == nil || mark.State == StateSoldOut {
		return mark
	}
	room := max(r.released-mark.Taken, 0)
	if mark.Available = min(mark.Available, room); room == 0 && mark.State != StateDrawing {
		mark.State = StateBetweenReleases
	}
	return mark
}

func parseReleases(path string, documents []json.RawMessage) (releases []Release, err error) {
	for n, document := range documents {
		var release Release
		o := openObject(fmt.Sprintf("%sreleases[%d].", path, n), document)
		required(o, "at", &release.At)
		required(o, "units", &release.Units)
		if err := o.close(nil); err != nil {
			return nil, err
		}
		releases = append(releases, release)
	}
	return releases, nil
}

// normalizeReleases also sorts them by time.
func (i *Item) normalizeReleases(path string, h *Header) error {
	i.Releases = append([]Release(nil), i.Releases...)
	switch {
	case len(i.Releases) == 0:
		return nil
	case len(i.Releases) > MaxReleases:
		return Invalid(path+"releases", "must hold at most %d releases", MaxReleases)
	case i.Stock == NoOwnStock:
		return Invalid(path+"releases", "are units of the item's own stock, so it needs a stock besides its pool's")
	}
	var units int64
	for n := range i.Releases {
		release, place := &i.Releases[n], fmt.Sprintf("%sreleases[%d].", path, n)
		release.At = release.At.UTC()
		if err := cmp.Or(
			require(place+"at", !release.At.Before(h.SellsFrom()) && release.At.Before(h.EndsAt), "must be from the start of the sale to before ends_at"),
			require(place+"at", !slices.ContainsFunc(i.Releases[:n], func(r Release) bool { return r.At.Equal(release.At) }), "is the time of another release too"),
			checkRange(place+"units", release.Units, 1, MaxStock),
		); err != nil {
			return err
		}
		units += release.Units
	}
	if units > int64(i.Stock) {
		return Invalid(path+"releases", "add up to %d units, but stock, which includes them, is %d", units, i.Stock)
	}
	slices.SortFunc(i.Releases, func(a, b Release) int { return a.At.Compare(b.At) })
	return nil
}
