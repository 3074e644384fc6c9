package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/formats/table"
)

// The columns of who may claim, how much, and when.
const (
	activityAllowance = "activity_max_per_shopper"
	itemAllowance     = "item_max_per_shopper"
	earlyStart        = "early_access_starts_at"
	earlyAudience     = "early_access_audience"
)

var activityRuleColumns = []column[sale.Header]{
	{columnSpec{name: activityAllowance, field: "max_per_shopper", kind: countKind, lenient: true},
		func(h *sale.Header, v value) error { return v.allowance(&h.MaxPerShopper) }},
	{columnSpec{name: "activity_audience", field: "audience", lenient: true},
		func(h *sale.Header, v value) error { return v.audience(&h.Audience) }},
	{columnSpec{name: earlyStart, field: "early_access.starts_at", kind: timeKind, lenient: true}, setEarlyStart},
	{columnSpec{name: earlyAudience, field: "early_access.audience", lenient: true}, setEarlyAudience},
	{columnSpec{name: "draw_opens_at", field: "draw.opens_at", kind: timeKind, lenient: true}, setDraw},
	{columnSpec{name: "waitlist", lenient: true}, func(h *sale.Header, v value) error { return v.ticked(&h.Waitlist) }},
	{columnSpec{name: "rehearsal", lenient: true}, func(h *sale.Header, v value) error { return v.ticked(&h.Rehearsal) }},
	{columnSpec{name: "offer_seconds", kind: countKind, lenient: true},
		func(h *sale.Header, v value) error { return v.count(&h.OfferSeconds, 0) }},
}

// itemRuleColumns come before the stock, which a pool makes optional.
var itemRuleColumns = []column[sale.Item]{
	{columnSpec{name: sku, lenient: true}, func(i *sale.Item, v value) error { return v.sku(&i.SKU) }},
	{columnSpec{name: pool, lenient: true}, setPool},
	{columnSpec{name: poolStock, kind: countKind, lenient: true, needs: pool},
		func(_ *sale.Item, v value) error { return v.poolStock(new(int64)) }},
	{columnSpec{name: itemAllowance, alias: "max_per_shopper", field: "max_per_shopper", kind: countKind, lenient: true},
		func(i *sale.Item, v value) error { return v.allowance(&i.MaxPerShopper) }},
	{columnSpec{name: "item_audience", alias: "audience", field: "audience", lenient: true},
		func(i *sale.Item, v value) error { return v.audience(&i.Audience) }},
	{columnSpec{name: "releases", needs: stock, lenient: true}, setReleases},
}

// allowance takes an empty cell, or 0, for none.
func (v value) allowance(into *int64) error {
	err := v.count(into, 0)
	if err == nil && (*into < 0 || *into > sale.MaxPerShopper) {
		return fmt.Errorf("must be from 1 to %d", sale.MaxPerShopper)
	}
	return err
}

var audienceForm = regexp.MustCompile(`^([^=]+?)\s*=([^=]+?)(?:\s\(([^()]+)\))?$`)

// audience reads CLAIM=VALUE, VALUE (LABEL). One that is unchanged but has no label keeps its stored one.
func (v value) audience(into **sale.Audience) error {
	stored := *into
	if *into = nil; v.empty() {
		return nil
	}
	parts := audienceForm.FindStringSubmatch(strings.Clone(v.cell.Text))
	if parts == nil || len(listIn(parts[2], ",，、")) == 0 {
		return errors.New("is not a token's claim with its values, such as tier=gold, silver")
	}
	audience := &sale.Audience{Claim: parts[1], AnyOf: listIn(parts[2], ",，、"), Label: parts[3]}
	if *into = audience; stored != nil && stored.Claim == audience.Claim && slices.Equal(stored.AnyOf, audience.AnyOf) {
		audience.Label = cmp.Or(audience.Label, stored.Label)
	}
	return nil
}

// listIn cuts a cell's text at semicolons, bars, line breaks and any more marks.
func listIn(text, more string) (parts []string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";；|\r\n"+more, r) }) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func setEarlyStart(h *sale.Header, v value) error {
	early := *cmp.Or(h.EarlyAccess, &sale.EarlyAccess{})
	if h.EarlyAccess = nil; v.empty() {
		return nil
	}
	h.EarlyAccess = &early
	return v.start(&early.StartsAt)
}

func setEarlyAudience(h *sale.Header, v value) error {
	if v.empty() && (h.EarlyAccess == nil || !v.has(earlyStart)) {
		h.EarlyAccess = nil
		return nil
	}
	h.EarlyAccess = new(*cmp.Or(h.EarlyAccess, &sale.EarlyAccess{}))
	return v.audience(&h.EarlyAccess.Audience)
}

func setDraw(h *sale.Header, v value) error {
	if h.Draw = nil; v.empty() {
		return nil
	}
	h.Draw = &sale.Draw{}
	return v.start(&h.Draw.OpensAt)
}

// ticked reads a switch that is off when the cell is empty.
func (v value) ticked(on *bool) error {
	var off sale.Switch
	err := v.enabled(&off)
	*on = off == nil && !v.empty()
	return err
}

// setReleases reads TIME=UNITS; TIME=UNITS.
func setReleases(item *sale.Item, v value) error {
	item.Releases = nil
	for _, text := range listIn(v.cell.Text, "") {
		at, units, _ := strings.Cut(strings.ReplaceAll(text, "＝", "="), "=")
		if units = strings.TrimSpace(units); units == "" || strings.Contains(units, "=") {
			return errors.New("is not a list of times with their units, such as 2027-01-10 14:00=300; 2027-01-10 20:00=300")
		}
		if len(item.Releases) == sale.MaxReleases {
			return fmt.Errorf("has more than %d releases", sale.MaxReleases)
		}
		var release sale.Release
		when, count := v, v
		when.cell, count.cell = table.Cell{Text: strings.TrimSpace(at)}, table.Cell{Text: units}
		if err := when.start(&release.At); err != nil {
			return fmt.Errorf("has the time %.40q, which %w", when.cell.Text, err)
		}
		if err := count.count(&release.Units, 0); err != nil {
			return fmt.Errorf("has the units %.40q, which %w", units, err)
		}
		item.Releases = append(item.Releases, release)
	}
	return nil
}

// reads reports whether a column counts for this activity. One that can be read but
// can mean nothing here is taken for the shop's own, as it was before it had a meaning.
func (m *merger) reads(name string) bool {
	if _, decided := m.read[name]; decided {
		return m.read[name]
	}
	m.read[name] = true
	if cause := m.whyMeaningless(name); cause != "" {
		if v, _ := m.source(name); !v.empty() {
			m.read[name] = false
			m.found.warn(sale.Warning{Code: sale.WarnIgnoredColumn, ActivityID: m.next.ID,
				Detail: fmt.Sprintf("%scolumn %s is ignored: %s", v.sheetPrefix(), v.table.Describe(v.columns[name]), cause)})
		}
	}
	return m.read[name]
}

func (m *merger) whyMeaningless(name string) string {
	lacks := func(name string) bool {
		_, found := m.source(name)
		return !found
	}
	stored := cmp.Or(m.current, &sale.Definition{})
	switch {
	case (name == activityAllowance || name == itemAllowance) && m.next.LimitScope == sale.ScopeActivity:
		return `limit_scope "activity" allows a shopper one order`
	case (name == earlyStart || name == earlyAudience) && stored.EarlyAccess == nil && (lacks(earlyStart) || lacks(earlyAudience)):
		return "early access needs both " + earlyStart + " and " + earlyAudience
	case (name == pool || name == poolStock) && len(stored.Pools) == 0 && (lacks(pool) || lacks(poolStock)):
		return "a new pool needs both " + pool + " and " + poolStock
	default:
		return ""
	}
}

// narrowed names the running items that a rule now takes off sale, for some shoppers or in some of their units.
func (m *merger) narrowed(now time.Time) (names []string) {
	if narrows(m.current.Audience, m.next.Audience) {
		names = append(names, "the whole activity, by its audience")
	}
	if m.current.EarlyAccess != nil && now.Before(m.next.SellsFrom()) {
		names = append(names, "the whole activity, by its early access")
	}
	next := make(map[string]sale.Item, len(m.next.Items))
	for _, item := range m.next.Items {
		next[item.ID] = item
	}
	for _, before := range m.current.Items {
		switch after := next[before.ID]; {
		case before.Disabled():
		case narrows(before.Audience, after.Audience):
			names = append(names, "item "+after.ID+", by its audience")
		case withheld(after, now) > withheld(before, now) && int64(after.Stock)-withheld(after, now) < int64(before.Stock)-withheld(before, now):
			names = append(names, "item "+after.ID+", by its releases")
		case after.Pool != "" && m.next.MostUnits(after) == 0 && m.current.MostUnits(before) > 0:
			names = append(names, "item "+after.ID+", by its pool")
		}
	}
	return names
}

func narrows(before, after *sale.Audience) bool {
	return after != nil && (before == nil || before.Claim != after.Claim ||
		slices.ContainsFunc(before.AnyOf, func(value string) bool { return !slices.Contains(after.AnyOf, value) }))
}

func withheld(item sale.Item, now time.Time) (units int64) {
	for _, release := range item.Releases {
		if release.At.After(now) {
			units += release.Units
		}
	}
	return units
}
