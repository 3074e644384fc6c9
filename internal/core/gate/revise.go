package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var reviseScript = script("revise")

// Revision is one spec of an activity, for its gate at one epoch.
type Revision struct {
	Spec   *sale.Spec
	Number int64
	Epoch  int64
	// Stop, if set, is the revision before, which the gate takes if it cannot take this one.
	Stop *Revision
}

// Revise applies revisions, and returns an error for each: nil if applied, a
// *sale.Error if refused for good, or anything else to try again later.
func (g *Gates) Revise(ctx context.Context, revisions []Revision) []error {
	calls := make([]call, len(revisions))
	for n, r := range revisions {
		calls[n] = call{r.Spec.ID, []any{r.Epoch, r.Number, r.encode(nil)}}
		if r.Stop != nil {
			calls[n].args = append(calls[n].args, r.Stop.encode(nil))
		}
	}
	results := make([]error, len(revisions))
	for n, command := range g.runAll(ctx, reviseScript, calls) {
		if reply, err := command.Text(); err != nil {
			results[n] = fmt.Errorf("revise %s: %w", calls[n].activityID, err)
		} else {
			results[n] = revisionError(reply)
		}
	}
	return results
}

func revisionError(reply string) error {
	switch kind, what, _ := strings.Cut(reply, " "); kind {
	case "applied":
		return nil
	case "later":
		return ErrNotOpen
	case "stock":
		units, bound, _ := strings.Cut(what, " ")
		taken, _ := strconv.ParseInt(units, 10, 64)
		return sale.BelowTaken(bound, taken)
	case "dropped":
		return sale.DroppedWithOrders(what)
	case "free":
		return sale.OverbookedWithFreeEntries(what)
	case "draw":
		return sale.ErrDrawFixed
	case "earlier":
		return sale.ErrStartEarlier
	case "deleted":
		return sale.ErrDeletedWithOrders
	default:
		return sale.FixedByOrders(cmp.Or(what, kind))
	}
}

// encode writes the spec as write_spec in stock.lua takes it. Every value is a
// string, which Lua leaves exact.
func (r Revision) encode(tallies map[string]sale.Tally) []byte {
	spec := r.Spec
	ends := spec.EndsAt.UnixMilli()
	if spec.EndedAt != nil || spec.Deleted {
		ends = 0
	}
	var earlyMS int64
	if spec.EarlyAccess != nil {
		earlyMS = spec.EarlyAccess.StartsAt.UnixMilli()
	}
	stock, counts := make(map[string]string, len(spec.Items)), map[string]string{}
	for _, pool := range spec.Pools {
		stock["p:"+pool.ID] = strconv.FormatInt(pool.Stock, 10)
	}
	for _, item := range spec.Items {
		stock["i:"+item.ID] = encodeItem(spec, item)
		if item.Pool != "" {
			stock["p:"+item.Pool] += " " + item.ID
		}
		if tally, ok := tallies[item.ID]; ok {
			counts[item.ID] = fmt.Sprintf("%d %d %d %d", tally.Taken(), tally.Sold, tally.Orders, tally.Version) + encodeCodeLimits(tally)
		}
	}
	encoded, _ := json.Marshal(struct { // Maps of strings always encode.
		Fields  map[string]string `json:"fields"`
		Stock   map[string]string `json:"stock"`
		Counts  map[string]string `json:"counts"`
		Deleted bool              `json:"deleted"`
	}{
		Fields: map[string]string{
			"activity":  spec.ID,
			"revision":  strconv.FormatInt(r.Number, 10),
			"starts":    strconv.FormatInt(spec.StartsAt.UnixMilli(), 10),
			"early":     strconv.FormatInt(earlyMS, 10),
			"ends":      strconv.FormatInt(ends, 10),
			"scope":     string(spec.LimitScope),
			"currency":  spec.Currency,
			"challenge": string(spec.Challenge),
			"allowance": strconv.FormatInt(spec.MaxPerShopper, 10),
			"pay_terms": fmt.Sprintf("%d %d", spec.PayWithinSeconds, spec.GraceSeconds),
			"items":     strconv.Itoa(len(spec.Items)),
			"line":      encodeLine(spec),
		},
		Stock: stock, Counts: counts, Deleted: spec.Deleted && !spec.Discarded(),
	})
	return encoded
}

// encodeLine writes what read_line in line.lua reads.
func encodeLine(spec *sale.Spec) string {
	if !spec.KeepsLine() {
		return ""
	}
	var opensMS int64
	if spec.Draw != nil {
		opensMS = spec.Draw.OpensAt.UnixMilli()
	}
	return fmt.Sprintf("%d %s %d %d", opensMS, flag(spec.Waitlist), cmp.Or(spec.OfferSeconds, spec.PayWithinSeconds), spec.GraceSeconds)
}

// itemRules are those that most items do without.
type itemRules struct {
	Pool      string          `json:"pool,omitempty"`
	Allowance int64           `json:"allowance,omitempty"`
	CodesPer  sale.CouponsPer `json:"codes_per,omitempty"`
	// Releases has the time and the units of each.
	Releases [][2]int64 `json:"releases,omitempty"`
}

// encodeItem writes what parse_item in stock.lua reads.
func encodeItem(spec *sale.Spec, item sale.Item) string {
	var couponValue, couponExpires int64
	if item.Coupon != nil {
		couponValue = item.Coupon.Value
		if item.Coupon.ExpiresAt != nil {
			couponExpires = item.Coupon.ExpiresAt.UnixMilli()
		}
	}
	text := fmt.Sprintf("%d %d %d %s %d %d %d %s", item.Stock, item.Overbook, item.MaxQuantity, flag(spec.ItemPaused(item)),
		item.Price, couponValue, couponExpires, message.TermsOf(spec, item).Encode())
	rules := itemRules{Pool: item.Pool, Allowance: item.MaxPerShopper, CodesPer: item.Coupon.OwnCodesPer()}
	for _, release := range item.Releases {
		rules.Releases = append(rules.Releases, [2]int64{release.At.UnixMilli(), release.Units})
	}
	if encoded, _ := json.Marshal(rules); string(encoded) != "{}" { // Strings and numbers always encode.
		text += " " + string(encoded)
	}
	return text
}
