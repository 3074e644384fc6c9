package node

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"flashsale/internal/batch"
	"flashsale/internal/core/gate"
	"flashsale/internal/core/sale"
	"flashsale/internal/httpapi"
	"flashsale/node/copies"
	"flashsale/node/snapshot"
)

func (n *Node) enter(c *fiber.Ctx) error {
	id, refused := n.joinLine(c, c.Context().Time())
	if refused != nil {
		n.stats.entries.WithLabelValues(string(refused.Code)).Inc()
		return refused.Send(c)
	}
	n.stats.entered.Inc()
	var buffer [64]byte
	body := strconv.AppendInt(append(buffer[:0], `{"entry_id":"`...), int64(id), 10)
	return accept(c, append(body, `","status":"waiting"}`...))
}

// joinLine returns the id of the entry, or the refusal.
func (n *Node) joinLine(c *fiber.Ctx, arrived time.Time) (sale.OrderID, *httpapi.Rendered) {
	now := n.clock.redisTime(arrived)
	activity, item, refused := n.listedItem(c, now)
	if refused != nil {
		return 0, refused
	}
	s, refused := n.admit(c, activity, item)
	if refused = cmp.Or(refused, refusalOfEntering(activity, item, now)); refused != nil {
		return 0, refused
	}
	entry := gate.Claim{Kind: gate.KindEntry, ItemID: item.ID, ShopperID: s.id, Quantity: 1}
	if refused := readClaim(c, activity, item, &entry, now); refused != nil {
		return 0, refused
	}
	if entry.Quantity > sale.MaxEntryQuantity {
		return 0, refuseEntryQuantity
	}
	return n.askGate(activity.Spec.ID, entry, arrived)
}

func refusalOfEntering(activity *snapshot.Activity, item *snapshot.Item, now time.Time) *httpapi.Rendered {
	spec := &activity.Spec
	switch refused := refusalOfPhase(activity, item, now); {
	case refused == refuseEnded || refused == refusePaused:
		return refused
	case spec.Entering(now):
		return nil
	case spec.HasLine() && now.Before(spec.StartsAt):
		return refuseEntriesNotOpen
	case !spec.Waitlist:
		return refuseEntriesClosed
	default:
		return nil
	}
}

func (n *Node) listEntries(c *fiber.Ctx) error {
	shopperID, activity, refused := n.shopperOf(c)
	if refused != nil {
		return refused.Send(c)
	}
	paging, after, err := httpapi.ReadNumberedPaging(c)
	if err != nil {
		return err
	}
	entries, refused := n.entriesOf(c, activity, shopperID)
	if refused != nil {
		return refused.Send(c)
	}
	entries = httpapi.Rest(paging, entries, func(e sale.ShopEntry) int { return cmp.Compare(int64(e.ID), after) })
	return httpapi.JSON(c, fiber.StatusOK, httpapi.NewPage(paging, entries, func(e sale.ShopEntry) string { return e.ID.String() }))
}

func (n *Node) withdraw(c *fiber.Ctx) error {
	shopperID, activity, refused := n.shopperOf(c)
	if refused != nil {
		return refused.Send(c)
	}
	id, wellFormed := sale.ParseEntryID(c.Params("entry"))
	switch {
	case !wellFormed || !activity.Spec.KeepsLine():
		return refuseNoEntry.Send(c)
	case !n.ids.Ready():
		return refuseStarting.Send(c)
	}
	answer, err := n.batcher.Claim(activity.Spec.ID, gate.Claim{Kind: gate.KindWithdrawal, ShopperID: shopperID, EntryID: id}, c.Context().Time())
	switch {
	case err != nil:
		return refusalOfError(err).Send(c)
	case answer.Verdict == gate.UnknownItem:
		return refuseNoEntry.Send(c)
	case answer.Verdict != gate.Won && answer.Verdict != gate.Unchanged:
		return refusalOfAnswer(answer).Send(c)
	}
	entries, refused := n.entriesOf(c, activity, shopperID)
	at := slices.IndexFunc(entries, func(e sale.ShopEntry) bool { return e.ID == id })
	if at < 0 {
		return cmp.Or(refused, refuseUnsure).Send(c)
	}
	return httpapi.JSON(c, fiber.StatusOK, entries[at])
}

// entriesOf reads a shopper's entries in an activity, by ascending id.
func (n *Node) entriesOf(c *fiber.Ctx, activity *snapshot.Activity, shopperID string) ([]sale.ShopEntry, *httpapi.Rendered) {
	if !activity.Spec.KeepsLine() {
		return nil, nil
	}
	if !n.batcher.Reachable() {
		return nil, refuseRedisDown
	}
	found, err := n.entryReads.Do(c.UserContext(), activity.Spec.ID, shopperID)
	if err != nil {
		return nil, refuseRedisDown
	}
	if len(found.entries) > 0 && found.clearance.Await() != nil {
		return nil, refuseUnsure
	}
	now := n.clock.now()
	for at := range found.entries {
		e := &found.entries[at]
		if e.Status = activity.Spec.EntryStatus(e.Status, now); e.Status == sale.EntryLost {
			e.Position = nil
		}
	}
	slices.SortFunc(found.entries, func(a, b sale.ShopEntry) int { return cmp.Compare(a.ID, b.ID) })
	return found.entries, nil
}

// entryReads lets the shoppers of an activity share the reads of their entries.
type entryReads = batch.Lanes[string, readEntries]

// readEntries is entries that may be shown once they are cleared.
type readEntries struct {
	entries   []sale.ShopEntry
	clearance *copies.Clearance
}

func newEntryReads(gates *gate.Gates, kept *copies.Copies) *entryReads {
	return &entryReads{Run: func(ctx context.Context, activityID string, calls []*batch.Call[string, readEntries]) error {
		shopperIDs := make([]string, len(calls))
		for n, call := range calls {
			shopperIDs[n] = call.Request
		}
		entries, report, err := gates.Entries(ctx, activityID, shopperIDs)
		if err != nil {
			return err
		}
		var named []sale.OrderID
		if report.Backlog > 0 { // Otherwise the ledger has every entry.
			for _, e := range slices.Concat(entries...) {
				named = append(named, sale.OrderID(e.ID))
			}
		}
		deadline, _ := ctx.Deadline()
		clearance := kept.Cover(activityID, report.Epoch, named, deadline)
		for n, call := range calls {
			call.Reply = readEntries{entries[n], clearance}
		}
		return nil
	}}
}
