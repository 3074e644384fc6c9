package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"flashsale/internal/core/sale"
	"flashsale/internal/tools/client"
	"flashsale/internal/tools/load"
)

const (
	visitEvery       = 10 * time.Millisecond
	retryEvery       = 50 * time.Millisecond
	claimAgainAfter  = 500 * time.Millisecond
	longestRetryWait = 1600 * time.Millisecond
	// lastTries is how long payments and cancellations are still repeated after the run.
	lastTries = 5 * time.Second
	// maxVisitors bounds the shoppers who wait on a broken cluster.
	maxVisitors = 150
	// regulars is how many shoppers are about at a time. They are few, so that
	// many claim what they hold or have just given up.
	regulars = 25
)

// workload is the shoppers and the admin of one run. The seed fixes what each
// of them means to do; how their requests interleave is up to the machine.
type workload struct {
	shop    *shop
	lottery *lottery
	admin   *client.Client
	seed    uint64
	nodes   []string
	crowded bool
	// terms has, for each item and pool, the highest stock that may be in force.
	terms sale.Definition
	quiet atomic.Bool
}

// lull has far fewer shoppers come, from a second on and until end is called.
// They would show nothing new, and take the cores from a server that is starting.
func (w *workload) lull() (end func()) {
	begin := time.AfterFunc(time.Second, func() { w.quiet.Store(true) })
	return func() {
		begin.Stop()
		w.quiet.Store(false)
	}
}

func (w *workload) untilNextVisit() time.Duration {
	if w.quiet.Load() {
		return 10 * visitEvery
	}
	return visitEvery
}

// start sets everybody going. Once stop returns, no request is under way.
func (w *workload) start(ctx context.Context) (stop func()) {
	// Requests use ctx, so that stopping does not turn their answers into doubts.
	going, halt := context.WithCancel(ctx)
	var everybody sync.WaitGroup
	items := slices.Clone(w.terms.Items)
	everybody.Go(func() { w.edit(ctx, going) })
	if w.crowded {
		everybody.Go(func() { w.shop.crowd(going) })
	}
	everybody.Go(func() {
		room := make(chan struct{}, maxVisitors)
		for n := uint64(0); pause(going, w.untilNextVisit()); n++ {
			select {
			case room <- struct{}{}:
				everybody.Go(func() {
					if n%5 < 2 {
						everybody.Go(func() { w.lottery.visit(ctx, going, rand.New(rand.NewPCG(^w.seed, n)), w.entrance(n)) })
					}
					w.visit(ctx, going, n, items)
					<-room
				})
			default:
			}
		}
	})
	return sync.OnceFunc(func() {
		halt()
		everybody.Wait()
	})
}

// entrance picks where the n-th visit goes. nginx gives up on a frozen node, and would hide what it says on waking.
func (w *workload) entrance(n uint64) string {
	if n%4 == 0 {
		return w.nodes[0]
	}
	return w.shop.cluster.URL
}

// visitor picks who makes the n-th visit.
func visitor(random *rand.Rand, n uint64, item sale.Item) string {
	switch kind := random.IntN(20); {
	case kind == 0:
		return blockedShopper
	case kind < 3:
		return fmt.Sprint(guestPrefix, n)
	case item.MaxPerShopper > 0: // So few that they reach their allowance.
		return fmt.Sprint("shopper-", n/50*regulars+random.Uint64N(2))
	default:
		return fmt.Sprint("shopper-", n/2+random.Uint64N(regulars))
	}
}

// visit is one shopper's claim, and the payment, cancellation or neglect that follows.
func (w *workload) visit(ctx, going context.Context, n uint64, items []sale.Item) {
	random := rand.New(rand.NewPCG(w.seed, n))
	item := items[random.IntN(len(items))]
	shopper := visitor(random, n, item)
	key := []string{"", "a", "b", "c/d"}[random.IntN(4)]
	entrance, quantity, began := w.entrance(n), 1+random.Int64N(item.MaxQuantity), time.Now()
	wish := claim{shopper: shopper, item: item.ID, quantity: quantity, key: key}
	c := w.shop.claim(ctx, entrance, wish)
	if c.answer == unknown && n%2 == 0 {
		w.shop.readClaims(ctx, w.nodes[1], shopper)
	}
	// Whoever was kept waiting in vain claims again, as the manual advises. Their first claim may have won.
	for hung := time.Since(began) > time.Second; hung && c.answer == unknown && pause(going, claimAgainAfter); {
		c = w.shop.claim(ctx, w.nodes[1], wish)
	}
	if c.order == 0 || item.Price == 0 {
		return
	}
	// A shopper who hears already_claimed acts on that order too. This makes
	// second payments, wrong amounts, and payments that race a cancellation.
	notice := sale.Notice{OrderID: c.order.String(), PaymentID: fmt.Sprint(w.shop.activityID, "/", n),
		Status: sale.PaymentSucceeded, Amount: item.Price * c.quantity, Currency: currency}
	pay := func() bool { return w.shop.pay(ctx, notice) }
	var act func() bool
	thinking := time.Duration(random.IntN(200)) * time.Millisecond
	switch choice := random.IntN(10); {
	case choice < 3:
		act = pay
	case choice < 4:
		act, thinking = pay, thinking+900*time.Millisecond // just as the order expires
	case choice < 8:
		act = func() bool { return w.shop.cancel(ctx, shopper, c.order) }
	default:
		return
	}
	pause(going, thinking)
	for wait := retryEvery; !act(); wait = min(2*wait, longestRetryWait) {
		if !pause(going, wait) {
			within(ctx, lastTries, act)
			return
		}
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	return load.WaitUntil(ctx, time.Now().Add(length)) && ctx.Err() == nil
}

// within reports whether the condition came true in time.
func within(ctx context.Context, limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); {
		if time.Now().After(deadline) || !pause(ctx, retryEvery) {
			return false
		}
	}
	return true
}
