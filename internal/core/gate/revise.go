package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"flashsale/internal/core/sale"
)

var reviseScript = script("revise")

// Revision is one spec of an activity, for its gate at one epoch.
type Revision struct {
	Spec   *sale.Spec
	Number int64
	Epoch  int64
}

// Revise applies revisions, and returns an error for each: nil if applied, a
// *sale.Error if refused for good, or anything else to try again later.
func (g *Gates) Revise(ctx context.Context, revisions []Revision) []error {
	calls := make([]call, len(revisions))
	for n, r := range revisions {
		calls[n] = call{r.Spec.ID, []any{r.Epoch, r.Number, r.encode(nil)}}
	}
	results := make([]error, len(revisions))
	for n, command := range g.runAll(ctx, reviseScript, calls) {
		if reply, err := command.Text(); err != nil {
			results[n] = fmt.Errorf("revise %s: %w", calls[n].activityID, err)
		} else {
			results[n] = revisionError(strings.Fields(reply))
		}
	}
	return results
}

func revisionError(reply []string) error {
	switch reply[0] {
	case "applied":
		return nil
	case "later":
		return ErrNotOpen
	case "stock":
		return sale.Errorf(sale.CodeStockBelowTaken, "item %s: %s units are already held or sold", reply[1], reply[2])
	case "dropped":
		return sale.Errorf(sale.CodeConflict, "item %s has orders, so it cannot be dropped; pause it instead", reply[1])
	case "deleted":
		return sale.Errorf(sale.CodeConflict, "the activity has orders, so it cannot be deleted; end it instead")
	default:
		return sale.Errorf(sale.CodeConflict, "%s cannot change once the activity has orders", reply[0])
	}
}

// encode writes the spec as the prelude's write_spec takes it. Every value is a
// string, which Lua leaves exact.
func (r Revision) encode(tallies map[string]sale.Tally) []byte {
	spec := r.Spec
	ends := spec.EndsAt.UnixMilli()
	if spec.EndedAt != nil || spec.Deleted {
		ends = 0
	}
	items, counts := make(map[string]string, len(spec.Items)), map[string]string{}
	for _, item := range spec.Items {
		var couponValue, couponExpires int64
		if item.Coupon != nil {
			couponValue = item.Coupon.Value
			if item.Coupon.ExpiresAt != nil {
				couponExpires = item.Coupon.ExpiresAt.UnixMilli()
			}
		}
		items[item.ID] = fmt.Sprintf("%d %d %d %s %d %d %d", item.Stock, item.Overbook, item.MaxQuantity,
			flag(spec.ItemPaused(item)), item.Price, couponValue, couponExpires)
		if tally, ok := tallies[item.ID]; ok {
			counts[item.ID] = fmt.Sprintf("%d %d %d %d", tally.Taken(), tally.Sold, tally.Orders, tally.Version)
		}
	}
	encoded, _ := json.Marshal(struct { // Maps of strings always encode.
		Fields  map[string]string `json:"fields"`
		Items   map[string]string `json:"items"`
		Counts  map[string]string `json:"counts"`
		Deleted bool              `json:"deleted"`
	}{
		Fields: map[string]string{
			"activity":  spec.ID,
			"revision":  strconv.FormatInt(r.Number, 10),
			"starts":    strconv.FormatInt(spec.StartsAt.UnixMilli(), 10),
			"ends":      strconv.FormatInt(ends, 10),
			"scope":     string(spec.LimitScope),
			"currency":  spec.Currency,
			"challenge": string(spec.Challenge),
			"pay_terms": fmt.Sprintf("%d %d", spec.PayWithinSeconds, spec.GraceSeconds),
		},
		Items: items, Counts: counts, Deleted: spec.Deleted,
	})
	return encoded
}
