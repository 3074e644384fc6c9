package message_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"flashsale/internal/core/message"
	"flashsale/internal/core/sale"
)

const (
	header  = "1 winter 7 1798183332000 CNY item 900 5\n"
	header2 = "2 winter 7 1798183332000 CNY item 900 5 1\n"
	wins    = "2136361859576569856 2 shoe 49900 0 0 a b%0A100%25\n2136361859576569857 1 c10 0 1000 1798183999000 买家\n"
)

func TestDecodeVersion1(t *testing.T) {
	m, err := message.Decode(header + wins)
	require.NoError(t, err)
	require.Equal(t, message.Message{
		ActivityID: "winter", Epoch: 7, ClaimedAt: time.UnixMilli(1798183332000).UTC(), Currency: "CNY",
		LimitScope: sale.ScopeItem, PayWithin: 15 * time.Minute, Grace: 5 * time.Second,
		Wins: []message.Win{
			{LiveClaim: sale.LiveClaim{ShopperID: "a b\n100%", ItemID: "shoe", OrderID: 2136361859576569856, Quantity: 2}, Price: 49900},
			{
				LiveClaim: sale.LiveClaim{ShopperID: "买家", ItemID: "c10", OrderID: 2136361859576569857, Quantity: 1},
				Coupon:    &sale.CouponTerms{Value: 1000, ExpiresAt: new(time.UnixMilli(1798183999000).UTC())},
			},
		},
	}, m)
	require.Equal(t, int64(99800), m.Order(m.Wins[0]).Amount)
	require.Equal(t, 2, message.CountWins(header+wins))
	require.Regexp(t, `^\d{4}-2136361859576569857$`, m.CorrelationID())
	require.Equal(t, "2026-12-25", message.WrittenAt(m.CorrelationID()).UTC().Format(time.DateOnly))
}

func TestDecodeVersion2(t *testing.T) {
	terms := message.Terms{Allowance: sale.Allowance{Activity: 4, Item: 2}}
	m, err := message.Decode(header2 + "1 2 shoe/a/%b 5 0 0 " + terms.Encode() + " a b\n2 1 hat 0 0 0 {} c\n")
	require.NoError(t, err)
	require.True(t, m.Waits)
	require.Equal(t, []message.Win{
		{LiveClaim: sale.LiveClaim{ShopperID: "a b", ItemID: "shoe", Key: "a/%b", OrderID: 1, Quantity: 2}, Price: 5, Terms: terms},
		{LiveClaim: sale.LiveClaim{ShopperID: "c", ItemID: "hat", OrderID: 2, Quantity: 1}},
	}, m.Wins)
}

func TestDecodeEntries(t *testing.T) {
	m, err := message.Decode(header2 + "8 2@3 shoe 5 0 0 {} a\n7 @ 4 d 1 hat 9 b c\n9 @2 4 l 1 hat 9 d\n")
	require.NoError(t, err)
	require.Equal(t, new(sale.EntryID(3)), m.Order(m.Wins[0]).EntryID)
	require.Equal(t, []message.EntryChange{
		{
			Entry:     sale.Entry{ID: 7, ItemID: "hat", Quantity: 1, Price: 9, Status: sale.EntryWaiting},
			ShopperID: "b c", Standing: message.ForDraw, Ticket: 7, Serial: 4,
		},
		{
			Entry:     sale.Entry{ID: 2, ItemID: "hat", Quantity: 1, Price: 9, Status: sale.EntrySkipped, Reason: new(sale.SkippedLimitReached)},
			ShopperID: "d", Standing: message.LimitReached, Ticket: 9, Serial: 4,
		},
	}, m.Entries)
	require.Equal(t, message.CorrelationID(9), m.CorrelationID())
	require.Equal(t, message.CorrelationID(8), m.Part(0, 2).CorrelationID())
	require.Equal(t, m.Entries[1:], m.Part(2, 3).Entries)
}

func TestDecodeRefuses(t *testing.T) {
	for name, c := range map[string]struct{ body, cause string }{
		"nothing":                {"", "format version"},
		"JSON":                   {`{"order_id":"1"}`, "format version"},
		"a later version":        {"3" + header[1:] + wins, "version 3"},
		"no word on waiting":     {"2" + header[1:] + wins, "header"},
		"no terms":               {header2 + wins, "win 1"},
		"too large an allowance": {header2 + `1 1 shoe 1 0 0 {"allowance":{"item":101}} a` + "\n", "win 1"},
		"an unknown standing":    {header2 + "7 @ 4 q 1 hat 9 b\n", "change 1"},
		"a win behind a change":  {header2 + "7 @ 4 d 1 hat 9 b\n8 1 hat 0 0 0 {} c\n", "win 1"},
		"no wins":                {header, "cut short"},
		"half a line":            {header + wins[:20], "cut short"},
		"a bad scope":            {strings.Replace(header, "item", "shop", 1) + wins, "header"},
		"no quantity":            {header + "1 0 shoe 1 0 0 a\n", "win 1"},
		"no shopper":             {header + wins + "1 1 shoe 1 0 0 \n", "win 3"},
		"too much money":         {header + "1 2 shoe 9007199254740991 0 0 a\n", "win 1"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := message.Decode(c.body)
			require.ErrorContains(t, err, c.cause)
		})
	}
}

func FuzzShopperSurvives(f *testing.F) {
	for _, shopper := range []string{"a", " a ", "%0A", "%25\n%", "\r\n", "1 1 x 0 0 0 y"} {
		f.Add(shopper)
	}
	f.Fuzz(func(t *testing.T, shopper string) {
		m, err := message.Decode(header + "1 1 shoe 0 0 0 " + message.EscapeShopper(shopper) + "\n")
		require.Equal(t, sale.ValidShopperID(shopper), err == nil)
		if err == nil {
			require.Len(t, m.Wins, 1)
			require.Equal(t, shopper, m.Wins[0].ShopperID)
		}
	})
}
