package ledger

// WaitingAmendments counts the requests for an activity's next transaction.
func (l *Ledger) WaitingAmendments(activityID string) int { return l.amendments.Waiting(activityID) }
