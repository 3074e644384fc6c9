package gate

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

var (
	checkCopiesScript  = script("check_copies")
	findMessagesScript = script("find_messages")
)

// AnswerWindow is how long a rebuild lets pass between closing a gate and
// collecting its wins. So whatever a node has done this soon after asking an
// open gate, it has done before the collecting began.
const AnswerWindow = 250 * time.Millisecond

// OutboxCheck asks whether some messages are in an activity's outbox.
type OutboxCheck struct {
	ActivityID     string
	CorrelationIDs []string
}

// CheckedOutbox answers an OutboxCheck.
type CheckedOutbox struct {
	// OpenEpoch is 0 unless the gate is open. An epoch is open on only one run
	// of Redis, and never again after a loss, so a message that was in the outbox
	// at this epoch can have left it only for the ledger.
	OpenEpoch int64
	Present   []bool
	// Err is set if the gate could not be read.
	Err error
}

// CheckOutboxes answers the checks in one round trip.
func (g *Gates) CheckOutboxes(ctx context.Context, checks []OutboxCheck) []CheckedOutbox {
	calls := make([]call, len(checks))
	for n, check := range checks {
		calls[n].activityID = check.ActivityID
		for _, id := range check.CorrelationIDs {
			calls[n].args = append(calls[n].args, id)
		}
	}
	answers := make([]CheckedOutbox, len(checks))
	for n, command := range g.runAll(ctx, checkCopiesScript, calls) {
		reply, err := command.StringSlice()
		if err != nil {
			answers[n].Err = fmt.Errorf("check the outbox of %s: %w", checks[n].ActivityID, err)
			continue
		}
		answers[n].OpenEpoch = openEpoch(reply)
		for _, present := range reply[2] {
			answers[n].Present = append(answers[n].Present, present == '1')
		}
	}
	return answers
}

// MessagesHolding returns the messages of the outbox that hold any of these
// orders, which the gate named at that epoch. The ledger has the other orders.
// It returns ErrNotOpen unless the gate is still open at that epoch.
func (g *Gates) MessagesHolding(ctx context.Context, activityID string, epoch int64, orders []sale.OrderID) ([]Outgoing, error) {
	names := make([]any, len(orders))
	for n, order := range orders {
		names[n] = message.CorrelationID(order)
	}
	reply, err := findMessagesScript.Run(ctx, g.redis, gateKeys(activityID), names...).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("search the outbox of %s: %w", activityID, err)
	}
	if open := openEpoch(reply); open == 0 || open != epoch {
		return nil, ErrNotOpen
	}
	var outbox []Outgoing
	for at := 2; at < len(reply); at += 2 {
		outbox = append(outbox, Outgoing{CorrelationID: reply[at], Body: reply[at+1]})
	}
	return outbox, nil
}

// openEpoch reads a reply that starts with a gate's state and epoch.
func openEpoch(reply []string) (epoch int64) {
	if State(reply[0]) == StateOpen {
		epoch, _ = strconv.ParseInt(reply[1], 10, 64)
	}
	return epoch
}
