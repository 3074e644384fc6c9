package chaos

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"flashsale/internal/core/sale"
)

// reckoning brings a sale to rest and buys all that the ledger says is left.
// A step that runs out of patience is not an error: check finds what it left undone.
type reckoning struct {
	*workload
	db       *sql.DB
	patience time.Duration

	stored  ledger
	readErr error
	// missing is how many of the told orders were last given up on.
	missing int
}

// reckon returns the promises that the run broke.
func (s *reckoning) reckon(ctx context.Context) (findings, error) {
	var found findings
	s.awaitWins(ctx)
	if s.readErr != nil {
		return nil, s.readErr
	}
	// The last edit drops the overbooking, so held units are judged before it.
	found.checkStock(s.stored, s.terms)
	if err := s.giveAway(ctx); err != nil {
		found.add(stranded, 1, "with every hold ended, the stock could not be confirmed: %v", err)
	}
	pause(ctx, time.Until(lastRound(s.terms)))
	s.buyOut(ctx)
	for _, item := range s.terms.Items {
		for _, node := range s.nodes {
			s.shop.claimAsStranger(ctx, node, item.ID, 1) // a win here is one too many
		}
	}
	s.awaitWins(ctx)
	found = append(found, s.wrongHolders(ctx)...)
	return append(found, check(s.shop.history(), s.stored, s.terms)...), s.readErr
}

func (s *reckoning) read(ctx context.Context) bool {
	stored, err := readLedger(ctx, s.db, s.terms.ID)
	if s.readErr = err; err == nil {
		s.stored = stored
	}
	return err == nil
}

// awaitWins waits for the orders that shoppers heard of. It waits for none twice.
func (s *reckoning) awaitWins(ctx context.Context) {
	told := s.shop.history()
	within(ctx, s.patience, func() bool { return s.read(ctx) && told.unstored(s.stored) <= s.missing })
	s.missing = told.unstored(s.stored)
}

// cancelUnpaid ends the holds, and reports whether there were none.
func (s *reckoning) cancelUnpaid(ctx context.Context) (none bool) {
	none = s.read(ctx)
	for _, o := range s.stored.orders {
		if o.status == sale.StatusUnpaid {
			s.shop.cancel(ctx, o.shopper, o.id)
			none = false
		}
	}
	return none
}

// giveAway makes every item free in any quantity, so that few claims buy it for good.
// Under an allowance that would take many, so there it leaves only a few units.
func (s *reckoning) giveAway(ctx context.Context) (err error) {
	const few, many = 6, 1000
	before := slices.Clone(s.terms.Items)
	within(ctx, s.patience, func() bool {
		s.cancelUnpaid(ctx)
		for i, item := range before {
			item.Price, item.Overbook, item.MaxQuantity = 0, 0, sale.MaxStock
			if item.ID == coded {
				item.MaxQuantity = ownCodes
			}
			if allowance(s.terms, item) > 0 && item.Pool == "" && item.Stock > many {
				item.Stock = sale.OwnStock(s.stored.taken(item.ID) + few)
			}
			s.terms.Items[i] = item
		}
		_, err = s.admin.PutActivity(ctx, s.terms)
		return err == nil
	})
	return err
}

// buyOut takes each item's remainder in halves. It stays with a node until that
// one grants a claim, so a sold-out mark that sticks on one node strands units too.
func (s *reckoning) buyOut(ctx context.Context) {
	wins, divisor := map[string]int{}, map[string]int64{}
	within(ctx, s.patience, func() bool {
		if !s.cancelUnpaid(ctx) {
			return false
		}
		done := true
		for _, item := range s.terms.Items {
			left := s.stored.unsold(s.terms, item)
			done = done && left <= 0
			for left > 0 {
				nodesToGo := int64(max(len(s.nodes)-wins[item.ID], 1))
				quantity := max(left/nodesToGo/max(divisor[item.ID], 1), 1)
				quantity = min(quantity, cmp.Or(allowance(s.terms, item), quantity))
				c := s.shop.claimAsStranger(ctx, s.nodes[wins[item.ID]%len(s.nodes)], item.ID, quantity)
				if c.answer != won {
					if c.code == sale.CodeInsufficientStock {
						divisor[item.ID] = 2 // a return is late, or some units are gone: get the others
					}
					break
				}
				wins[item.ID]++
				left -= quantity
			}
		}
		s.awaitWins(ctx)
		return done
	})
}

// wrongHolders compares each regular shopper's list of claims with the ledger.
func (s *reckoning) wrongHolders(ctx context.Context) (found findings) {
	live := map[string][]sale.OrderID{}
	for _, c := range s.shop.history().claims {
		if c.answer != refused && !isStranger(c.shopper) {
			live[c.shopper] = nil
		}
	}
	for _, o := range s.stored.orders {
		if _, regular := live[o.shopper]; regular && o.status.Live() {
			live[o.shopper] = append(live[o.shopper], o.id)
		}
	}
	within(ctx, s.patience, func() bool {
		found = nil
		for shopper, want := range live {
			holders, ok := s.shop.liveClaims(ctx, s.shop.cluster.URL, shopper)
			var got []sale.OrderID
			for _, holder := range holders {
				got = append(got, holder.OrderID)
			}
			slices.Sort(got)
			slices.Sort(want)
			if ok && slices.Equal(got, want) {
				delete(live, shopper)
				continue
			}
			found = append(found, finding{stranded, 1, fmt.Sprintf("%s holds %v in the gate (answered: %t) and %v in the ledger", shopper, got, ok, want)})
		}
		return len(found) == 0
	})
	return found
}
