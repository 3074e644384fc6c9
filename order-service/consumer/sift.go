package consumer

import (
	"cmp"
	"strings"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/message"
)

// letter is a message that could be read.
type letter struct {
	body    string
	message message.Message
}

// remainder is a message of the wins that the ledger refused, and the first refusal.
type remainder struct {
	body  string
	cause error
}

// sift halves a letter that failed for that cause, until all is stored but the
// wins at fault. An outage ends it with an error.
func sift(l letter, cause error, store func(message.Message) (ledger.Stored, error)) (remainder, error) {
	lines := strings.SplitAfter(l.body, "\n") // A header, and a line for each win or change.
	left := remainder{body: lines[0]}
	var halve func(from, to int, cause error) error
	halve = func(from, to int, cause error) error {
		if to-from == 1 {
			left.body, left.cause = left.body+lines[1+from], cmp.Or(left.cause, cause)
			return nil
		}
		middle := (from + to) / 2
		for _, half := range [][2]int{{from, middle}, {middle, to}} {
			stored, err := store(l.message.Part(half[0], half[1]))
			if refusal := cmp.Or(err, stored.Conflicts[0]); refusal != nil && !ledger.IsOutage(err) {
				err = halve(half[0], half[1], refusal)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := halve(0, l.message.Len(), cause)
	return left, err
}
