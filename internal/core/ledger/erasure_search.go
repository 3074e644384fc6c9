package ledger

import (
	"context"
	"encoding/json"
	"slices"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

// eventsPerScan bounds one statement of the search through the feed.
const eventsPerScan = 50_000

// traces are where a shopper's id is kept with no index to find it by. An index
// would slow every sale, so they are searched for before anything is locked.
type traces struct {
	shopperID string
	// activityIDs have their orders or entries.
	activityIDs []string
	entryIDs    map[string][]int64
	usernames   []string
	letterIDs   []int64
	// known says that the id is a shopper's. Any other word must not be a way to edit the log.
	known bool
	// eventIDs are those that were kept whole, up to searchedThrough. The others read their orders' rows.
	eventIDs        []int64
	searchedThrough int64
}

// soughtInAllReasons reports whether the id is also taken out of the reasons about other shoppers.
func (t *traces) soughtInAllReasons() bool { return t.known && len(t.shopperID) >= sale.MinQuoteBytes }

func (t *traces) activitiesWithOrders(ctx context.Context, q querier) ([]string, error) {
	return collect(ctx, q, scanValue[string], "SELECT DISTINCT activity_id FROM orders WHERE shopper_id = ?", t.shopperID)
}

func (t *traces) findOrdersAndEntries(ctx context.Context, q querier) error {
	ordered, err := t.activitiesWithOrders(ctx, q)
	if err != nil {
		return err
	}
	t.activityIDs, t.entryIDs = ordered, map[string][]int64{}
	withLines, err := collect(ctx, q, scanValue[string], "SELECT DISTINCT activity_id FROM entry_counts")
	if err != nil {
		return err
	}
	for _, activityID := range withLines {
		ids, err := collect(ctx, q, scanValue[int64], "SELECT id FROM entries WHERE activity_id = ? AND shopper_id = ?", activityID, t.shopperID)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			t.activityIDs, t.entryIDs[activityID] = append(t.activityIDs, activityID), ids
		}
	}
	slices.Sort(t.activityIDs)
	t.activityIDs = slices.Compact(t.activityIDs)
	return nil
}

func (t *traces) findTheRest(ctx context.Context, q querier) (err error) {
	if t.usernames, err = collect(ctx, q, scanValue[string], "SELECT username FROM accounts WHERE shopper_id = ?", t.shopperID); err != nil {
		return err
	}
	t.letterIDs, err = collect(ctx, q, scanValue[int64], "SELECT id FROM failed_messages WHERE INSTR(body, ?)", []byte(message.LineEnd(t.shopperID)))
	if err != nil {
		return err
	}
	blockLines, err := collect(ctx, q, scanValue[int64], "SELECT id FROM staff_log WHERE "+aboutShopper+" LIMIT 1", t.shopperID)
	if err != nil {
		return err
	}
	t.known = len(t.activityIDs)+len(t.usernames)+len(blockLines) > 0
	return t.findEvents(ctx, q)
}

// findEvents goes on from where it last stopped, to the feed's head.
func (t *traces) findEvents(ctx context.Context, q querier) error {
	quoted, _ := json.Marshal(t.shopperID) // Strings always encode.
	latest, err := head(ctx, q)
	for err == nil && t.known && t.searchedThrough < latest {
		through := min(t.searchedThrough+eventsPerScan, latest)
		var ids []int64
		ids, err = collect(ctx, q, scanValue[int64], `SELECT last_id FROM events WHERE last_id > ? AND last_id <= ?
			AND (INSTR(whole, ?) OR ? AND INSTR(whole, '"refund_reason":') AND INSTR(whole, ?))`,
			t.searchedThrough, through, member("shopper_id", t.shopperID), t.soughtInAllReasons(), quoted[1:len(quoted)-1])
		if err == nil {
			t.eventIDs, t.searchedThrough = append(t.eventIDs, ids...), through
		}
	}
	return err
}

// member spells a field as a stored event does. No text inside a JSON string can look the same.
func member(name, value string) []byte {
	encoded, _ := json.Marshal(value) // Strings always encode.
	return append([]byte(`"`+name+`":`), encoded...)
}
