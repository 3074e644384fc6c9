// Package chaos runs a seeded sale on a real cluster, breaks the cluster in
// mid-sale, and checks what the clients were told against the SQL tables. It
// shares no logic with the product's audit.
package chaos

import (
	"slices"
	"sync"
	"time"

	"flashsale/internal/core/sale"
)

// answer is what a reply to a claim proves.
type answer int

const (
	// unknown is a 5xx or silence: the claim may have won.
	unknown answer = iota
	won
	// refused is a 4xx, which promises that no stock was taken.
	refused
)

// claim is one request and its reply.
type claim struct {
	shopper, item string
	quantity      int64
	// key is the Idempotency-Key, if any.
	key    string
	answer answer
	code   sale.Code
	// order is the new order of a win, or the live one named by already_claimed.
	order    sale.OrderID
	answered time.Time
}

// history is all that the clients of one run were told.
type history struct {
	claims []claim
	// payments holds the answers with status 200.
	payments []sale.Payment
	// cancelled holds the orders whose cancellation was answered 200.
	cancelled []sale.OrderID
	// denied holds the orders that their own shopper was told do not exist.
	denied []sale.OrderID
}

// recorder collects a history from many goroutines.
type recorder struct {
	mu   sync.Mutex
	told history
}

func (r *recorder) add(change func(*history)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.told)
}

func (r *recorder) history() history {
	r.mu.Lock()
	defer r.mu.Unlock()
	return history{slices.Clone(r.told.claims), slices.Clone(r.told.payments),
		slices.Clone(r.told.cancelled), slices.Clone(r.told.denied)}
}

// unstored counts the orders that a shopper heard of and the ledger lacks.
func (h history) unstored(stored ledger) int {
	missing := map[sale.OrderID]bool{}
	for _, c := range h.claims {
		if _, found := stored.orders[c.order]; c.order != 0 && !found {
			missing[c.order] = true
		}
	}
	return len(missing)
}
