package node

import (
	"cmp"
	"errors"
	"fmt"

	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/node/batcher"
)

// Most answers in a sale are refusals, so those that never vary are encoded once.
var (
	refuseUnknown         = refusal(sale.CodeNotFound, "no such activity or item")
	refuseNotStarted      = refusal(sale.CodeNotStarted, "the sale has not started")
	refuseEnded           = refusal(sale.CodeEnded, "the sale has ended")
	refusePaused          = refusal(sale.CodePaused, "the sale is paused")
	refuseWrongCode       = refusal(sale.CodeWrongCode, "this is not the item's present claim URL; read it from the activity")
	refuseQuantity        = refusal(sale.CodeInvalid, "quantity: must be from 1 to the item's max_quantity")
	refuseKey             = refusal(sale.CodeInvalid, "Idempotency-Key: must be 1 to 64 visible ASCII characters")
	refuseUnknownVerdict  = refusal(sale.CodeInternal, "the gate gave an answer that this node does not know")
	refuseRate            = refusal(sale.CodeRateLimited, "too many requests from this shopper")
	refuseSoldOut         = refusalInState(sale.StateSoldOut, "the item is sold out")
	refuseAllHeld         = refusalInState(sale.StateAllHeld, "every unit is held by an unpaid order; some may come back")
	refuseBetweenReleases = refusalInState(sale.StateBetweenReleases, "the units released so far are gone; more come at the item's next_release_at")
	refuseDrawing         = refusalInState(sale.StateDrawing, "the entries are being drawn; claims get what they leave")
	refuseEntriesNotOpen  = refusal(sale.CodeNotStarted, "entries are not taken yet")
	refuseEntriesClosed   = refusal(sale.CodeEntriesClosed, "the item takes no entries now")
	refuseEntryQuantity   = refusal(sale.CodeInvalid, fmt.Sprintf("quantity: must be at most %d for an entry", sale.MaxEntryQuantity))
	refuseNoEntry         = refusal(sale.CodeNotFound, "you have no such entry")
	refuseEarlyAccessOnly = refusal(sale.CodeNotStarted, "only shoppers with early access may claim before the start")
	refuseStarting        = refusal(sale.CodeUnavailable, "the node is starting")
	refuseBusy            = refusal(sale.CodeUnavailable, "too many requests are waiting; nothing was taken")
	refuseBacklog         = refusal(sale.CodeUnavailable, "too many orders are waiting to be stored; nothing was taken")
	refuseRebuilding      = refusal(sale.CodeUnavailable, "the sale is being restored; try again in a moment")
	refuseRedisDown       = refusal(sale.CodeUnavailable, "the stock cannot be reached; try again in a moment")
	refuseUnsure          = refusal(sale.CodeUnavailable, "what you have here cannot be told for sure right now; try again in a moment")
	refuseOutcomeUnknown  = refusal(sale.CodeUnavailable, "the outcome is unknown; try again, or look at your claims or entries")
)

var refusalOfVerdict = map[gate.Verdict]*httpapi.Rendered{
	gate.SoldOut:           refuseSoldOut,
	gate.AllHeld:           refuseAllHeld,
	gate.BetweenReleases:   refuseBetweenReleases,
	gate.InsufficientStock: refusal(sale.CodeInsufficientStock, "fewer units are left than you asked for"),
	gate.PriceChanged:      refusal(sale.CodePriceChanged, "the item's price is no longer the one you sent"),
	gate.CaptchaFailed:     refusal(sale.CodeCaptchaFailed, "the captcha's answer is missing, wrong, spent or too old; fetch a new one"),
	gate.BadQuantity:       refuseQuantity,
	gate.NotStarted:        refuseNotStarted,
	gate.Ended:             refuseEnded,
	gate.Paused:            refusePaused,
	gate.UnknownItem:       refuseUnknown,
	gate.BacklogFull:       refuseBacklog,
	gate.RateLimited:       refuseRate,
	gate.Drawing:           refuseDrawing,
	gate.EntriesClosed:     refuseEntriesClosed,
	gate.InStock:           refusal(sale.CodeInStock, "the item is in stock; claim it instead"),
	gate.LineFull:          refusal(sale.CodeEntriesClosed, fmt.Sprintf("the activity has %d entries, and can take no more", sale.MaxEntries)),
	gate.EnteredTooOften:   refusal(sale.CodeEntriesClosed, fmt.Sprintf("you have made %d entries in this activity, and can make no more", sale.MaxShopperEntries)),
	gate.Served:            refusal(sale.CodeConflict, "the entry has had its turn; if it has won, cancel its order instead"),
}

var refusalOfExclusion = map[sale.Exclusion]*httpapi.Rendered{
	sale.ExcludedByBlock:    refusalOfShopper(sale.ExcludedByBlock, "the shop has blocked this account from its sales"),
	sale.ExcludedByAudience: refusalOfShopper(sale.ExcludedByAudience, "your token does not put you in the audience of this activity or item"),
}

// refusalOfAnswer is for any answer but a win. It is never nil, which would read as one.
func refusalOfAnswer(answer gate.Answer) *httpapi.Rendered {
	switch answer.Verdict {
	case gate.AlreadyClaimed:
		return refuseAlreadyClaimed(answer.OrderID)
	case gate.AlreadyEntered:
		problem := httpapi.NewProblem(sale.CodeAlreadyEntered, "you already have an entry that waits")
		problem.EntryID = sale.EntryID(answer.OrderID)
		return problem.Render()
	case gate.LimitReached:
		problem := httpapi.NewProblem(sale.CodeLimitReached, "that would be more units than one shopper may have")
		problem.Remaining = &answer.Remaining
		return problem.Render()
	default:
		return cmp.Or(refusalOfVerdict[answer.Verdict], refuseUnknownVerdict)
	}
}

func refusal(code sale.Code, detail string) *httpapi.Rendered {
	return httpapi.NewProblem(code, detail).Render()
}

func refusalInState(state sale.State, detail string) *httpapi.Rendered {
	problem := httpapi.NewProblem(sale.CodeSoldOut, detail)
	problem.State = state
	return problem.Render()
}

func refusalOfShopper(reason sale.Exclusion, detail string) *httpapi.Rendered {
	problem := httpapi.NewProblem(sale.CodeNotEligible, detail)
	problem.Reason = reason
	return problem.Render()
}

func refuseAlreadyClaimed(order sale.OrderID) *httpapi.Rendered {
	problem := httpapi.NewProblem(sale.CodeAlreadyClaimed, "you already have a live order")
	problem.OrderID = order.String()
	return problem.Render()
}

// refusalOfError keeps outages, which come in floods, out of the log.
func refusalOfError(err error) *httpapi.Rendered {
	switch {
	case sale.CodeOf(err) != "":
		return refusal(sale.CodeOf(err), err.Error())
	case errors.Is(err, batcher.ErrOverloaded), errors.Is(err, gate.ErrTooLate):
		return refuseBusy
	case errors.Is(err, batcher.ErrBacklogFull):
		return refuseBacklog
	case errors.Is(err, batcher.ErrBreakerOpen):
		return refuseRedisDown
	case errors.Is(err, gate.ErrNotOpen):
		return refuseRebuilding
	default:
		return refuseOutcomeUnknown
	}
}
