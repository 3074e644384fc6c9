package snapshot

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"time"

	"flashsale/internal/core/sale"
)

const codeBytes = 20

// round is what the clock decides about an item. Every node works it out alone,
// so a release needs no job and no server.
type round struct {
	sale.Round
	code string
}

func (i *Item) roundAt(now time.Time) *round {
	if r := i.round.Load(); r != nil && r.Covers(now) {
		return r
	}
	a := i.activity
	r := &round{Round: a.Spec.Round(&i.Item, now), code: a.Code}
	if !r.Since.IsZero() {
		mac := hmac.New(sha256.New, []byte(a.Secret))
		_, _ = fmt.Fprintf(mac, "claim code %s %d", i.ID, r.Since.UnixMilli()) // A hash takes every write.
		r.code = base32.StdEncoding.EncodeToString(mac.Sum(nil)[:codeBytes])
	}
	i.round.Store(r)
	return r
}

// Code returns the secret part of the item's claim URL.
func (i *Item) Code(now time.Time) string { return i.roundAt(now).code }

// OnSale returns the item's latest mark, without the units that are yet to be released.
func (i *Item) OnSale(now time.Time) sale.Mark { return i.roundAt(now).Narrow(*i.mark.Load()) }

// lull is a stretch in which none of the definition's times falls.
type lull struct{ from, until time.Time }

// NextChange returns when the clock alone may next change the activity, or the zero time.
func (a *Activity) NextChange(now time.Time) time.Time {
	l := a.lull.Load()
	if l == nil || now.Before(l.from) || !l.until.IsZero() && !now.Before(l.until) {
		l = &lull{from: now, until: a.Spec.NextTime(now)}
		a.lull.Store(l)
	}
	return l.until
}
