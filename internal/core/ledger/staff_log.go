package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
)

type changes = []sale.FieldChange

// logRows are the lines that a transaction commits with its changes.
type logRows struct{ bulk }

func newLogRows() logRows {
	return logRows{bulk{head: "INSERT INTO staff_log (at, actor, key_id, action, target, activity_id, currency, changes, reason)"}}
}

// add passes over the work of shoppers and of the system itself, which has no actor.
func (r *logRows) add(actor staff.Actor, line staff.Line) {
	if actor.Name == "" {
		return
	}
	changed, _ := json.Marshal(append(changes{}, line.Changes...)) // Their values are JSON already.
	r.row().time(new(now())).str(actor.Name).number(actor.KeyID).str(string(line.Action)).str(line.Target).str(line.ActivityID).
		str(line.Currency).bytes(changed).optional(line.Reason)
}

// writeLine logs a transaction's one change, as that of the context's actor.
func writeLine(ctx context.Context, tx *sql.Tx, line staff.Line) error {
	rows := newLogRows()
	rows.add(staff.ActorOf(ctx), line)
	return rows.exec(ctx, tx)
}

func orderLine(action staff.Action, order *sale.Order, changed ...sale.FieldChange) staff.Line {
	return staff.Line{Action: action, Target: order.ID.String(), ActivityID: order.ActivityID, Changes: changed}
}

func itemLine(action staff.Action, item ItemKey, changed ...sale.FieldChange) staff.Line {
	return staff.Line{Action: action, Target: item.ActivityID + "/" + item.ItemID, ActivityID: item.ActivityID, Changes: changed}
}

// author is who edits an activity. Action, if set, says how better than the edit itself can.
type author struct {
	staff.Actor
	Action staff.Action `json:"action,omitempty"`
}

type actionKey struct{}

// LoggedAs returns a context whose edits of activities are logged as that action.
func LoggedAs(ctx context.Context, action staff.Action) context.Context {
	return context.WithValue(ctx, actionKey{}, action)
}

func authorOf(ctx context.Context) author {
	action, _ := ctx.Value(actionKey{}).(staff.Action)
	return author{staff.ActorOf(ctx), action}
}

// addRevision logs an edit when it comes into force, so one that the gate refuses
// leaves no line. Until then the row remembers its author. was is zero for a new activity.
func (r *logRows) addRevision(by author, was, next *Activity) {
	if was.Pending == nil {
		next.pendingAuthor = by
	}
	switch next.Spec {
	case was.Spec:
		return
	case was.Pending:
		by = was.pendingAuthor
	}
	if line, differs := staff.Revision(was.Spec, next.Spec); differs {
		line.Action = cmp.Or(by.Action, line.Action)
		r.add(by.Actor, line)
	}
}

// alreadyDone names who did something that can be done once. What is older than the log was done with the admin token.
func (l *Ledger) alreadyDone(ctx context.Context, action staff.Action, target string, at time.Time) (*sale.AlreadyDone, error) {
	done := &sale.AlreadyDone{By: staff.AdminToken.Name, At: at}
	err := l.db.QueryRowContext(ctx, "SELECT actor FROM staff_log WHERE target = ? AND action = ? LIMIT 1", target, action).Scan(&done.By)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return done, failedTo("read the log", err)
}

// LogFilter selects lines of the log. An empty field filters nothing.
type LogFilter struct {
	ActivityID, Actor string
	From, Before      time.Time
	Descending        bool
}

// maxLogPageBytes ends a page early, as one edit can have megabytes of changes.
const maxLogPageBytes = 4 << 20

var errPageFull = errors.New("the page is full")

// Log returns a page of the log, by id, and whether more lines follow.
func (l *Ledger) Log(ctx context.Context, filter LogFilter, after int64, limit int) (lines []staff.Line, more bool, err error) {
	var where conditions
	ordering := page(&where, "id", after, filter.Descending)
	where.equal("activity_id", filter.ActivityID)
	where.equal("actor", filter.Actor)
	where.during("at", filter.From, filter.Before)
	lines, size := []staff.Line{}, 0
	err = eachRow(ctx, l.db, func(rows *sql.Rows) error {
		if len(lines) == limit || size > maxLogPageBytes {
			return errPageFull
		}
		var line staff.Line
		var changed []byte
		err := rows.Scan(&line.ID, &line.At, &line.Actor, &line.KeyID, &line.Action, &line.Target, &line.ActivityID, &line.Currency, &changed, &line.Reason)
		if err == nil {
			err = json.Unmarshal(changed, &line.Changes)
		}
		lines, size = append(lines, line), size+len(changed)
		return err
	}, "SELECT id, at, actor, key_id, action, target, activity_id, currency, changes, reason FROM staff_log WHERE "+where.String()+ordering, append(where.args, limit+1)...)
	if errors.Is(err, errPageFull) {
		return lines, true, nil
	}
	return lines, false, failedTo("read the log", err)
}
