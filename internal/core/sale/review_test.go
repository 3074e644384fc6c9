package sale_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

var reviewTime = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func day(n int) *time.Time { return new(reviewTime.AddDate(0, 0, n)) }

// giftCards runs from day 1 to day 3, and deserves no warning.
func giftCards() sale.Definition {
	d := sale.Definition{ID: "cards", Header: sale.DefaultHeader(), Items: []sale.Item{
		{ID: "sku-001", Title: "R&D <3, sizes <M> & up", Price: 4000, Stock: 5, MaxQuantity: 1, Coupon: &sale.CouponTerms{Value: 5000, ExpiresAt: day(30)}},
		{ID: "007", Price: 100, Stock: 5, MaxQuantity: 2},
	}}
	d.Title, d.Currency, d.StartsAt, d.EndsAt, d.VisibleFrom = "Gift cards", "EUR", *day(1), *day(3), day(1)
	return d
}

func TestReviewWarnsOfWhatIsProbablyNotMeant(t *testing.T) {
	type situation struct {
		sale.Definition
		endedAt *time.Time
		sold    int64
	}
	add := func(id string) func(*situation) {
		return func(s *situation) { s.Items = append(s.Items, sale.Item{ID: id}) }
	}
	for name, c := range map[string]struct {
		edit   func(*situation)
		code   sale.WarningCode
		detail string
	}{
		"nothing":                      {edit: func(s *situation) { s.sold = 1 }},
		"an ended sale, sent again":    {edit: func(s *situation) { s.endedAt = day(0) }},
		"new terms before any order":   {edit: func(s *situation) { s.Items[0].Coupon.ExpiresAt = day(60) }},
		"another item":                 {edit: add("sku-002")},
		"an item renamed":              {edit: func(s *situation) { s.Items[1].ID = "7" }},
		"a free coupon to the end":     {edit: func(s *situation) { s.Items[0].Price, s.Items[0].Coupon.ExpiresAt = 0, day(3) }},
		"a currency's nickname":        {func(s *situation) { s.Currency = "RMB" }, sale.WarnUnknownCurrency, "RMB"},
		"visible after the start":      {func(s *situation) { s.VisibleFrom = day(2) }, sale.WarnVisibleLate, "first 24h"},
		"visible at the end":           {func(s *situation) { s.VisibleFrom = day(3) }, sale.WarnNeverVisible, "visible_from"},
		"a window in the past":         {func(s *situation) { s.StartsAt, s.EndsAt, s.VisibleFrom = *day(-2), *day(-1), nil }, sale.WarnAlreadyOver, "2026-12-31"},
		"new dates for an ended sale":  {func(s *situation) { s.endedAt, s.EndsAt = day(0), *day(9) }, sale.WarnAlreadyOver, "for good"},
		"new stock for an ended sale":  {func(s *situation) { s.endedAt, s.Items[1].Stock = day(0), 9 }, sale.WarnAlreadyOver, "for good"},
		"tags":                         {func(s *situation) { s.Items[1].Description = "Wool<br />One size" }, sale.WarnHTMLInText, "item 007:"},
		"an entity":                    {func(s *situation) { s.Title = "Hats &amp; caps" }, sale.WarnHTMLInText, "HTML"},
		"an id in another case":        {add("SKU-001"), sale.WarnSimilarItemID, "SKU-001 (like sku-001)"},
		"an id without its zeros":      {add("7"), sale.WarnSimilarItemID, "7 (like 007)"},
		"two units for one coupon":     {func(s *situation) { s.Items[0].MaxQuantity = 2 }, sale.WarnOneCouponPerOrder, "item sku-001:"},
		"an expired coupon":            {func(s *situation) { s.Items[0].Coupon.ExpiresAt = day(-1) }, sale.WarnCouponExpiresEarly, "in the past"},
		"a coupon expiring midway":     {func(s *situation) { s.Items[0].Coupon.ExpiresAt = day(2) }, sale.WarnCouponExpiresEarly, "before the sale"},
		"a coupon expiring while paid": {func(s *situation) { s.Items[0].Coupon.ExpiresAt = day(3) }, sale.WarnCouponExpiresEarly, "time to pay"},
		"a coupon removed":             {func(s *situation) { s.Items[0].Coupon = nil }, sale.WarnCouponRemoved, "item sku-001:"},
		"a later expiry after orders":  {func(s *situation) { s.sold, s.Items[0].Coupon.ExpiresAt = 1, day(60) }, sale.WarnIssuedCouponsUnchanged, "item sku-001:"},
		"another value after orders":   {func(s *situation) { s.sold, s.Items[0].Coupon.Value = 1, 6000 }, sale.WarnIssuedCouponsUnchanged, "item sku-001:"},
	} {
		t.Run(name, func(t *testing.T) {
			s := situation{Definition: giftCards()}
			c.edit(&s)
			current := &sale.Spec{Definition: giftCards(), Controls: sale.Controls{EndedAt: s.endedAt}}
			warnings := sale.Review(current, s.Definition, map[string]sale.Tally{"sku-001": {Sold: s.sold}}, reviewTime)
			if c.code == "" {
				assert.Empty(t, warnings)
				return
			}
			require.Len(t, warnings, 1)
			assert.Equal(t, c.code, warnings[0].Code)
			assert.Equal(t, "cards", warnings[0].ActivityID)
			assert.Contains(t, warnings[0].Detail, c.detail)
		})
	}
}

func TestItemsWithTheSameFaultShareAWarning(t *testing.T) {
	d := giftCards()
	for n := range 500 {
		d.Items = append(d.Items, sale.Item{ID: fmt.Sprint("i", n), Description: "<p>Warm</p>"})
	}
	warnings := sale.Review(nil, d, nil, reviewTime)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Detail, "i19 and 480 more: ")
}
