package ledger

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"flashsale/internal/core/sale"
)

// titleHistory has every title that an item has had, oldest first. An activity's
// own are those of the item wholeActivity. An event never changes, so it must
// find the titles of its time again.
type titleHistory map[ItemKey][]datedTitle

type datedTitle struct {
	// afterEvent is the feed's last event when the title was given.
	afterEvent int64
	text       string
	rehearsal  bool
}

func readTitles(ctx context.Context, q querier, items []ItemKey) (titleHistory, error) {
	if len(items) == 0 {
		return nil, nil
	}
	activityIDs, itemIDs := map[string]bool{}, map[string]bool{wholeActivity: true}
	for _, item := range items {
		activityIDs[item.ActivityID], itemIDs[item.ItemID] = true, true
	}
	history := titleHistory{}
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		var key ItemKey
		var title datedTitle
		err := rows.Scan(&key.ActivityID, &key.ItemID, &title.afterEvent, &title.text, &title.rehearsal)
		history[key] = append(history[key], title)
		return err
	}, "SELECT activity_id, item_id, after_event, title, rehearsal FROM titles WHERE activity_id IN "+stringList(slices.Collect(maps.Keys(activityIDs)))+
		" AND item_id IN "+stringList(slices.Collect(maps.Keys(itemIDs)))+" ORDER BY activity_id, item_id, after_event")
	return history, err
}

func (h titleHistory) at(item ItemKey, eventID int64) sale.Annotations {
	then := func(key ItemKey) datedTitle {
		for _, title := range slices.Backward(h[key]) {
			if title.afterEvent < eventID {
				return title
			}
		}
		return datedTitle{}
	}
	activity := then(ItemKey{item.ActivityID, wholeActivity})
	return sale.Annotations{ActivityTitle: activity.text, ItemTitle: then(item).text, Rehearsal: activity.rehearsal}
}

// titles also has the items that a pending edit adds, as the gate may be selling them already.
func (a *Activity) titles() map[string]string {
	if a == nil {
		return nil
	}
	byItem := map[string]string{wholeActivity: a.Spec.Title}
	for _, spec := range []*sale.Spec{a.Pending, a.Spec} {
		if spec != nil {
			for _, item := range spec.Items {
				byItem[item.ID] = item.Title
			}
		}
	}
	return byItem
}

// newTitles gathers the titles that a change of locked activities gives.
type newTitles map[ItemKey]datedTitle

func (n newTitles) add(before map[string]string, next *Activity) {
	for itemID, title := range next.titles() {
		if before[itemID] != title {
			n[ItemKey{next.ID, itemID}] = datedTitle{text: title, rehearsal: next.Spec.Rehearsal}
		}
	}
}

// write dates the titles exactly, since an activity has no new event while it is locked.
func (n newTitles) write(ctx context.Context, q querier) error {
	if len(n) == 0 {
		return nil
	}
	lastEvent, err := head(ctx, q)
	if err != nil {
		return err
	}
	rows := bulk{head: "INSERT INTO titles (activity_id, item_id, after_event, title, rehearsal)", tail: "ON DUPLICATE KEY UPDATE title = VALUES(title)"}
	for key, title := range n {
		rows.row().str(key.ActivityID).str(key.ItemID).number(lastEvent).str(title.text).boolean(title.rehearsal)
	}
	return rows.exec(ctx, q)
}
