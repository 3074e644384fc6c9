package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// saleModel is what the API promises, in as few rules as can say it. It keeps
// no counts, and uses none of the product's rules.
type saleModel struct {
	items          map[string]sale.Item
	onePerActivity bool
	orders         []*modelOrder
}

type modelOrder struct {
	id                   sale.OrderID
	shopper, item        string
	quantity             int64
	status               string
	keptSold, overbooked bool
}

func (m *saleModel) counts(itemID string) (counts sale.Counts) {
	for _, o := range m.orders {
		if o.item == itemID && o.status == "unpaid" {
			counts.Held += o.quantity
		} else if o.item == itemID && (o.status == "confirmed" || o.keptSold) {
			counts.Sold += o.quantity
		}
	}
	if item := m.items[itemID]; counts.Sold < int64(item.Stock) {
		counts.Available = int64(item.Stock) + item.Overbook - counts.Held - counts.Sold
	}
	return counts
}

// claim returns the right answers, of which a node may give any.
func (m *saleModel) claim(order *modelOrder) (answers []string) {
	for _, o := range m.orders {
		if o.shopper == order.shopper && (o.status == "unpaid" || o.status == "confirmed") && (m.onePerActivity || o.item == order.item) {
			answers = append(answers, "already_claimed "+o.id.String())
		}
	}
	switch counts := m.counts(order.item); {
	case counts.Available == 0:
		return append(answers, "sold_out")
	case answers != nil:
		return answers
	case order.quantity > min(counts.Available, int64(m.items[order.item].Stock)-counts.Sold):
		return []string{"insufficient_stock"}
	}
	order.status = "unpaid"
	if m.items[order.item].Price == 0 {
		order.status = "confirmed"
	}
	m.orders = append(m.orders, order)
	return []string{"won"}
}

// pay returns "confirmed", or why the money is due back.
func (m *saleModel) pay(order *modelOrder, rightAmount bool) string {
	stock := int64(m.items[order.item].Stock)
	switch {
	case order.status == "confirmed":
		return "already_paid"
	case order.overbooked:
		return "overbooked"
	case order.status != "unpaid":
		return "late"
	case !rightAmount:
		return "amount_mismatch"
	}
	order.status = "confirmed"
	for _, o := range m.orders {
		if o.item == order.item && o.status == "unpaid" && m.counts(order.item).Sold+o.quantity > stock {
			o.status, o.overbooked = "cancelled", true
		}
	}
	return "confirmed"
}

func (o *modelOrder) cancel() (ok bool) {
	if o.status == "unpaid" {
		o.status = "cancelled"
	}
	return o.status == "cancelled"
}

func (o *modelOrder) refund(restock bool) (ok bool) {
	if o.status == "confirmed" {
		o.status, o.keptSold = "refunded", !restock
	}
	return o.status == "refunded" && o.keptSold != restock
}

// propertyT hands the harness's failures to rapid, which then shrinks the sequence.
type propertyT struct {
	testing.TB
	rapid *rapid.T
}

func (t propertyT) Errorf(format string, args ...any) { t.rapid.Errorf(format, args...) }
func (t propertyT) Fatalf(format string, args ...any) { t.rapid.Fatalf(format, args...) }
func (t propertyT) FailNow()                          { t.rapid.FailNow() }
func (t propertyT) Cleanup(f func())                  { t.rapid.Cleanup(f) }

// modelRun plays one sequence on the cluster and on the model.
type modelRun struct {
	t       propertyT
	c       *harness.Cluster
	shop    sale.ShopActivity
	model   saleModel
	notices []sale.Notice
	answers map[string]string
	// seen counts what all sequences have met.
	seen map[string]int
}

func (r *modelRun) open(rt *rapid.T) {
	shoe := harness.Item("shoe", 499, rapid.Int64Range(1, 4).Draw(rt, "shoes"))
	shoe.Overbook = rapid.SampledFrom([]int64{3, 1, 0}).Draw(rt, "overbook")
	gift := harness.Coupon("gift", rapid.Int64Range(1, 3).Draw(rt, "gifts"))
	shoe.MaxQuantity, gift.MaxQuantity = 2, 2
	definition := harness.Activity(r.t, shoe, gift)
	r.model = saleModel{items: map[string]sale.Item{"shoe": shoe, "gift": gift}, onePerActivity: rapid.Bool().Draw(rt, "one per activity")}
	if r.model.onePerActivity {
		definition.LimitScope = sale.ScopeActivity
	}
	r.shop = r.c.Open(r.t, definition)
}

// pick draws an order, the newest being the likeliest. With a status, it draws among those.
func (r *modelRun) pick(rt *rapid.T, status string) *modelOrder {
	orders := slices.DeleteFunc(slices.Clone(r.model.orders), func(o *modelOrder) bool { return status != "" && o.status != status })
	if len(orders) == 0 {
		rt.Skip("no such order yet")
	}
	return orders[len(orders)-1-rapid.IntRange(0, len(orders)-1).Draw(rt, "orders back")]
}

func (r *modelRun) claim(rt *rapid.T) {
	item := r.shop.Items[rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(rt, "item")]
	order := &modelOrder{
		item: item.ID, shopper: rapid.SampledFrom([]string{"A", "B", "C", "D", "E"}).Draw(rt, "shopper"),
		quantity: rapid.Int64Range(1, 2).Draw(rt, "quantity"),
	}
	node := r.c.Nodes(r.t)[rapid.IntRange(0, 2).Draw(rt, "node")]
	right := r.model.claim(order)
	harness.WaitFor(r.t, "an answer of "+fmt.Sprint(right), func(context.Context) error {
		reply := r.c.As(r.t, order.shopper, http.MethodPost, node+item.ClaimURL, map[string]int64{"quantity": order.quantity})
		answer := string(reply.Code())
		r.seen[answer]++
		if reply.Status == http.StatusAccepted {
			answer, order.id = "won", reply.OrderID()
		} else if reply.Code() == sale.CodeAlreadyClaimed {
			answer += " " + reply.OrderID().String()
		}
		// A node may not have heard of a returned unit yet.
		if !slices.Contains(right, answer) && (answer == "sold_out" || answer == "rate_limited") {
			return errors.New(answer)
		}
		require.Contains(r.t, right, answer)
		return nil
	})
}

func (r *modelRun) send(notice sale.Notice, want string, replayed bool) {
	payment := r.c.Pay(r.t, notice)
	answer := string(payment.Outcome)
	if payment.Outcome == sale.OutcomeRefundDue {
		answer = string(payment.Reason)
	}
	require.Equal(r.t, want, answer)
	require.Equal(r.t, replayed, payment.Replayed)
	r.seen[answer]++
}

func (r *modelRun) pay(rt *rapid.T) {
	order := r.pick(rt, rapid.SampledFrom([]string{"unpaid", ""}).Draw(rt, "among"))
	surplus := rapid.SampledFrom([]int64{0, 0, 1}).Draw(rt, "surplus")
	notice := harness.Payment(sale.Order{ID: order.id, Amount: 499*order.quantity + surplus, Currency: "CNY"})
	r.notices, r.answers[notice.PaymentID] = append(r.notices, notice), r.model.pay(order, surplus == 0)
	r.send(notice, r.answers[notice.PaymentID], false)
}

func (r *modelRun) repeatNotice(rt *rapid.T) {
	if len(r.notices) == 0 {
		rt.Skip("no notice yet")
	}
	notice := r.notices[rapid.IntRange(0, len(r.notices)-1).Draw(rt, "notice")]
	r.send(notice, r.answers[notice.PaymentID], true)
}

func (r *modelRun) requireAccepted(reply *harness.Reply, accepted bool) {
	if accepted {
		reply.Require(r.t, http.StatusOK)
	} else {
		reply.RequireProblem(r.t, http.StatusConflict, sale.CodeConflict)
	}
}

func (r *modelRun) cancel(rt *rapid.T) {
	order := r.pick(rt, "")
	r.requireAccepted(r.c.As(r.t, order.shopper, http.MethodPost, orderPath(order.id)+"/cancel", nil), order.cancel())
}

func (r *modelRun) refund(rt *rapid.T) {
	order, restock := r.pick(rt, ""), rapid.Bool().Draw(rt, "restock")
	r.requireAccepted(r.c.Admin(r.t, http.MethodPost, adminOrderPath(order.id)+"/refund", map[string]bool{"restock": restock}), order.refund(restock))
}

// expire brings one order's deadline forward, and leaves the rest to the real sweep.
func (r *modelRun) expire(rt *rapid.T) {
	order := r.pick(rt, "unpaid")
	order.status = "expired"
	_, err := r.c.SQL(r.t).ExecContext(rt.Context(), "UPDATE holds SET expires_at = UTC_TIMESTAMP(3) WHERE order_id = ?", int64(order.id))
	require.NoError(r.t, err)
	r.c.AwaitStatus(r.t, order.id, sale.StatusExpired)
}

// compare runs after each step.
func (r *modelRun) compare(*rapid.T) {
	r.c.RequireCleanAudit(r.t, r.shop.ID)
	for _, item := range r.c.Activity(r.t, r.shop.ID).Items {
		require.Equal(r.t, r.model.counts(item.ID), item.Counts, item.ID)
	}
	want, got := map[sale.OrderID]string{}, map[sale.OrderID]string{}
	for _, o := range r.model.orders {
		want[o.id] = fmt.Sprintln(o.shopper, o.item, o.quantity, o.status)
		r.seen[o.status]++
	}
	for _, o := range r.c.Orders(r.t, r.shop.ID) {
		got[o.ID] = fmt.Sprintln(o.ShopperID, o.ItemID, o.Quantity, o.Status)
	}
	require.Equal(r.t, want, got)
}

// Explore further with, for example, -rapid.seed=7 -rapid.checks=100.
func TestRandomSequencesMatchTheModel(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.steps": "25", "rapid.nofailfile": "true"} {
		if setting := flag.Lookup(name).Value; !given[name] {
			before := setting.String()
			require.NoError(t, setting.Set(value))
			t.Cleanup(func() { _ = setting.Set(before) })
		}
	}

	seen := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		r := &modelRun{t: propertyT{t, rt}, c: c, answers: map[string]string{}, seen: seen}
		r.open(rt)
		// Claims and payments are listed twice, so that orders pile up and compete.
		rt.Repeat(map[string]func(*rapid.T){
			"": r.compare, "a claim": r.claim, "a payment": r.pay, "another claim": r.claim, "another payment": r.pay,
			"cancel": r.cancel, "expire": r.expire, "refund": r.refund, "repeat a notice": r.repeatNotice,
		})
		require.Len(r.t, paymentsOf(r.t, c, r.shop.ID), len(r.notices))
	})
	t.Log(seen)
	if !given["rapid.seed"] && !given["rapid.checks"] {
		require.Subset(t, slices.Collect(maps.Keys(seen)), []string{
			"sold_out", "already_claimed", "insufficient_stock", "confirmed", "cancelled", "expired", "refunded",
			"late", "already_paid", "amount_mismatch", "overbooked",
		}, "the seed no longer reaches every outcome")
	}
}
