// Package message reads the queue message in which the claim script records
// the wins of one batch. Version 2 is a header, a line for each win, and then a
// line for each change of an entry:
//
//	2 ACTIVITY EPOCH CLAIMED_AT CURRENCY LIMIT_SCOPE PAY_WITHIN_SECONDS GRACE_SECONDS WAITS
//	ORDER QUANTITY[@ENTRY] ITEM[/KEY] PRICE COUPON_VALUE COUPON_EXPIRES_AT TERMS SHOPPER
//	TICKET @[ENTRY] SERIAL STANDING QUANTITY ITEM PRICE SHOPPER
//
// Times are Unix milliseconds, and 0 stands for no coupon or no expiry. WAITS is
// 0 or 1, KEY is the claim's idempotency key, and TERMS is JSON with no space in
// it. The shopper id is last, with "%" and the line feed written as %25 and %0A.
// Every line ends with a line feed. A win carries the terms it was won at, so a
// later edit cannot change its order. A win from the line names its entry, and a
// new entry has its ticket for an id.
//
// Version 1 has no WAITS, KEY, TERMS or entries.
package message

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/snowflake"

	"flashsale/internal/core/sale"
)

// Version is the format that the claim script writes.
const Version = 2

// Message is the wins of one batch.
type Message struct {
	ActivityID string
	Epoch      int64
	ClaimedAt  time.Time
	Currency   string
	LimitScope sale.LimitScope
	PayWithin  time.Duration
	Grace      time.Duration
	// Waits says that the node answers these wins only after the broker's confirm.
	Waits   bool
	Wins    []Win
	Entries []EntryChange
}

// Win is one won claim.
type Win struct {
	sale.LiveClaim
	Price  int64
	Coupon *sale.CouponTerms
	Terms
	// EntryID is 0 unless the win was granted to an entry.
	EntryID sale.EntryID
}

// Terms are those of a win that most sales do without. The gate copies them
// from the item to the message unread, so a new one needs no change in Lua.
type Terms struct {
	Allowance sale.Allowance `json:"allowance,omitzero"`
	SKU       string         `json:"sku,omitempty"`
	// FullCoupon is set for a coupon that is more than a value and an expiry.
	FullCoupon *sale.CouponTerms `json:"coupon,omitempty"`
}

// TermsOf returns the terms on which an item is won.
func TermsOf(spec *sale.Spec, item sale.Item) Terms {
	terms := Terms{Allowance: spec.Allowance(item), SKU: item.SKU}
	if item.Coupon != nil && !item.Coupon.Plain() {
		terms.FullCoupon = item.Coupon
	}
	return terms
}

// Encode spells the terms as one word.
func (t Terms) Encode() string {
	encoded, _ := json.Marshal(t) // Plain values always encode.
	return strings.ReplaceAll(string(encoded), " ", `\u0020`)
}

var (
	escaper   = strings.NewReplacer("%", "%25", "\n", "%0A")
	unescaper = strings.NewReplacer("%25", "%", "%0A", "\n")
)

// EscapeShopper returns a shopper id as messages and gates spell it.
func EscapeShopper(id string) string { return escaper.Replace(id) }

// UnescapeShopper is the reverse of EscapeShopper.
func UnescapeShopper(spelled string) string {
	if !strings.Contains(spelled, "%") {
		return spelled
	}
	return unescaper.Replace(spelled)
}

// LineEnd is how every line about a shopper ends. So do those about one whose id has more before a space.
func LineEnd(shopperID string) string { return " " + EscapeShopper(shopperID) + "\n" }

// ReplaceShopper returns the body that m was decoded from, with another id on one shopper's lines.
func (m Message) ReplaceShopper(body, shopperID, replacement string) string {
	lines := strings.SplitAfter(body, "\n")
	for n := range m.Len() {
		if n < len(m.Wins) && m.Wins[n].ShopperID == shopperID || n >= len(m.Wins) && m.Entries[n-len(m.Wins)].ShopperID == shopperID {
			lines[1+n] = strings.TrimSuffix(lines[1+n], LineEnd(shopperID)) + LineEnd(replacement)
		}
	}
	return strings.Join(lines, "")
}

// CorrelationPrefix starts the correlation id of every message whose orders
// come from the same worker as this one.
func CorrelationPrefix(id sale.OrderID) string {
	return fmt.Sprintf("%04d-", int64(id)>>snowflake.StepBits&(1<<snowflake.NodeBits-1))
}

// CorrelationID names the message whose last order has this id. All snowflake
// ids from 2018 to 2080 have 19 digits, so one worker's names sort by time.
func CorrelationID(last sale.OrderID) string { return CorrelationPrefix(last) + last.String() }

// WrittenAt returns when the message with that correlation id was made.
func WrittenAt(correlationID string) time.Time {
	_, order, _ := strings.Cut(correlationID, "-")
	id, _ := sale.ParseOrderID(order)
	return time.UnixMilli(int64(id)>>(snowflake.StepBits+snowflake.NodeBits) + snowflake.Epoch)
}

// CorrelationID names the message's entry in the outbox.
func (m Message) CorrelationID() string {
	var last sale.OrderID
	if len(m.Wins) > 0 {
		last = m.Wins[len(m.Wins)-1].OrderID
	}
	if len(m.Entries) > 0 {
		last = max(last, m.Entries[len(m.Entries)-1].Ticket)
	}
	return CorrelationID(last)
}

// Len counts the lines after the header.
func (m Message) Len() int { return len(m.Wins) + len(m.Entries) }

// Part returns the message with only some of those lines.
func (m Message) Part(from, to int) Message {
	wins := len(m.Wins)
	m.Wins, m.Entries = m.Wins[min(from, wins):min(to, wins)], m.Entries[max(from-wins, 0):max(to-wins, 0)]
	return m
}

// CountWins counts the wins and changes in a body without reading them.
func CountWins(body string) int { return max(strings.Count(body, "\n")-1, 0) }

// Order returns the win as a queued order.
func (m Message) Order(win Win) sale.Order {
	order := sale.Order{
		ID: win.OrderID, ActivityID: m.ActivityID, ItemID: win.ItemID, ShopperID: win.ShopperID,
		Quantity: win.Quantity, Amount: win.Price * win.Quantity, Currency: m.Currency,
		Status: sale.StatusQueued, Live: true, ClaimedAt: m.ClaimedAt,
	}
	if win.EntryID != 0 {
		order.EntryID = new(win.EntryID)
	}
	if win.SKU != "" {
		order.SKU = new(win.SKU)
	}
	order.SetCouponTerms(win.Coupon)
	return order
}

// Find returns the queued order with that id.
func (m Message) Find(id sale.OrderID) (sale.Order, bool) {
	for _, win := range m.Wins {
		if win.OrderID == id {
			return m.Order(win), true
		}
	}
	return sale.Order{}, false
}

// Decode reads a message, which has at least one win or change.
func Decode(body string) (Message, error) {
	line, rest, _ := strings.Cut(body, "\n")
	header := fields{rest: line}
	version := header.number(1, 1<<31)
	if header.bad {
		return Message{}, errors.New("not a message of wins: it does not start with a format version")
	}
	if version > Version {
		return Message{}, fmt.Errorf("the message has format version %d, and this program knows only %d: upgrade it", version, Version)
	}
	m := Message{
		ActivityID: header.word(),
		Epoch:      header.number(1, 1<<62),
		ClaimedAt:  time.UnixMilli(header.number(1, lastMillisecond)).UTC(),
		Currency:   header.word(),
		LimitScope: sale.LimitScope(header.word()),
		PayWithin:  time.Duration(header.number(1, 1<<31)) * time.Second,
		Grace:      time.Duration(header.number(0, 1<<31)) * time.Second,
		Waits:      version > 1 && header.number(0, 1) == 1,
	}
	if header.bad || header.rest != "" || len(m.Currency) != 3 || sale.CheckID("activity", m.ActivityID) != nil ||
		m.LimitScope != sale.ScopeItem && m.LimitScope != sale.ScopeActivity {
		return Message{}, errors.New("the message's header is malformed")
	}
	if !strings.HasSuffix(rest, "\n") {
		return Message{}, errors.New("the message is cut short")
	}
	wins := winReader{hasTerms: version > 1}
	if isEntryChange(rest) {
		m.Entries = make([]EntryChange, 0, CountWins(body))
	} else {
		m.Wins = make([]Win, 0, CountWins(body))
	}
	for line := range strings.Lines(rest) {
		if line = line[:len(line)-1]; version > 1 && isEntryChange(line) {
			change, ok := readEntryChange(line)
			if !ok {
				return Message{}, fmt.Errorf("change %d of the message is malformed", len(m.Entries)+1)
			}
			m.Entries = append(m.Entries, change)
			continue
		}
		win, ok := wins.read(line)
		if !ok || len(m.Entries) > 0 {
			return Message{}, fmt.Errorf("win %d of the message is malformed", len(m.Wins)+1)
		}
		m.Wins = append(m.Wins, win)
	}
	return m, nil
}

// lastMillisecond ends the year 9999, as do SQL's and JSON's times.
const lastMillisecond = 253402300799999

// winReader remembers the last terms, which nearly all wins of a message share.
type winReader struct {
	hasTerms bool
	spelled  string
	terms    Terms
}

func (r *winReader) readTerms(word string) (ok bool) {
	if word == r.spelled {
		return true
	}
	r.spelled, r.terms = word, Terms{}
	return json.Unmarshal([]byte(word), &r.terms) == nil && r.terms.Allowance.Valid() && sale.CheckSKU("sku", r.terms.SKU) == nil &&
		(r.terms.FullCoupon == nil || r.terms.FullCoupon.Check("") == nil)
}

func (r *winReader) read(line string) (Win, bool) {
	f := fields{rest: line}
	var win Win
	win.OrderID = sale.OrderID(f.number(1, 1<<63-1))
	win.Quantity, win.EntryID = f.grant()
	win.ItemID, win.Key = sale.CutKey(f.word())
	win.Price = f.number(0, sale.MaxMoney/max(win.Quantity, 1))
	value, expires := f.number(0, sale.MaxMoney), f.number(0, lastMillisecond)
	if value > 0 {
		win.Coupon = &sale.CouponTerms{Value: value}
		if expires > 0 {
			win.Coupon.ExpiresAt = new(time.UnixMilli(expires).UTC())
		}
	}
	if r.hasTerms && !r.readTerms(f.word()) {
		return win, false
	}
	win.Terms, win.Coupon, win.ShopperID = r.terms, cmp.Or(r.terms.FullCoupon, win.Coupon), UnescapeShopper(f.rest)
	f.bad = f.bad || win.Coupon.Count(win.Quantity) > sale.MaxCouponsPerOrder
	return win, !f.bad && len(win.ItemID) <= sale.MaxIDBytes && sale.ValidKey(win.Key) && sale.ValidShopperID(win.ShopperID)
}

// fields reads the words of a line, and remembers whether any was bad.
type fields struct {
	rest string
	bad  bool
}

func (f *fields) word() (word string) {
	word, f.rest, _ = strings.Cut(f.rest, " ")
	f.bad = f.bad || word == ""
	return word
}

func (f *fields) number(lowest, highest int64) int64 {
	n, err := strconv.ParseInt(f.word(), 10, 64)
	f.bad = f.bad || err != nil || n < lowest || n > highest
	return n
}
