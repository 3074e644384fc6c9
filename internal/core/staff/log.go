package staff

import (
	"slices"
	"time"

	"flashsale/internal/core/sale"
)

// Action names a kind of change. Its first word says what the line's target is the id of.
type Action string

// The actions. An item's id is ACTIVITY/ITEM.
const (
	CreateActivity  Action = "activity.create"
	CopyActivity    Action = "activity.copy"
	ImportActivity  Action = "activity.import"
	UpdateActivity  Action = "activity.update"
	PauseActivity   Action = "activity.pause"
	ResumeActivity  Action = "activity.resume"
	EndActivity     Action = "activity.end"
	DeleteActivity  Action = "activity.delete"
	RebuildActivity Action = "activity.rebuild"

	UploadCodes   Action = "item.upload_codes"
	VoidCoupons   Action = "item.void_coupons"
	ExtendCoupons Action = "item.extend_coupons"

	CancelOrder      Action = "order.cancel"
	RefundOrder      Action = "order.refund"
	AcknowledgeOrder Action = "order.acknowledge"
	RedeemCoupon     Action = "order.redeem_coupon"
	ReleaseCoupon    Action = "order.release_coupon"
	SettlePayment    Action = "payment.settle"

	BlockShopper   Action = "shopper.block"
	UnblockShopper Action = "shopper.unblock"
	EraseShopper   Action = "shopper.erase"

	ReplayDeadLetter  Action = "dead_letter.replay"
	DiscardDeadLetter Action = "dead_letter.discard"
	MoveWebhook       Action = "webhook.move"
	CreateKey         Action = "key.create"
	RevokeKey         Action = "key.revoke"
)

// Line is one change in the log. It never holds a token or a code.
type Line struct {
	ID    int64     `json:"id,string"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	// KeyID tells apart keys of one name.
	KeyID      int64  `json:"key_id,string,omitempty"`
	Action     Action `json:"action"`
	Target     string `json:"target"`
	ActivityID string `json:"activity_id,omitempty"`
	// Currency is that of the activity after an edit.
	Currency string             `json:"currency,omitempty"`
	Changes  []sale.FieldChange `json:"changes"`
	Reason   *string            `json:"reason"`
}

// Revision returns the line for replacing an activity's spec, which is nil for
// a new one. It is false if nothing that staff can see differs.
func Revision(before, after *sale.Spec) (line Line, differs bool) {
	line = Line{Action: UpdateActivity, Target: after.ID, ActivityID: after.ID, Currency: after.Currency}
	switch {
	case before == nil:
		line.Action, line.Changes = CreateActivity, sale.Terms(after.Definition)
	case after.Deleted:
		line.Action, line.Changes = DeleteActivity, []sale.FieldChange{sale.Unset("title", before.Title)}
	default:
		if line.Changes = sale.Diff(&before.Definition, after.Definition).Fields; len(line.Changes) == 0 {
			line.Action, line.Changes = controlled(before, after)
		}
	}
	return line, len(line.Changes) > 0
}

// controlled finds the one switch that a pause, a resumption or an end has moved.
func controlled(before, after *sale.Spec) (Action, []sale.FieldChange) {
	switched := func(field string, paused bool) (Action, []sale.FieldChange) {
		changes := []sale.FieldChange{sale.Changed(field, !paused, paused)}
		if paused {
			return PauseActivity, changes
		}
		return ResumeActivity, changes
	}
	if before.EndedAt == nil && after.EndedAt != nil {
		return EndActivity, []sale.FieldChange{sale.Set("ended_at", after.EndedAt)}
	}
	if before.Paused != after.Paused {
		return switched("paused", after.Paused)
	}
	for _, id := range slices.Concat(before.PausedItems, after.PausedItems) {
		if paused := slices.Contains(after.PausedItems, id); paused != slices.Contains(before.PausedItems, id) {
			return switched("items["+id+"].paused", paused)
		}
	}
	return "", nil
}
