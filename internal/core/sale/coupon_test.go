package sale_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

func parseCoupon(itemFields, coupon string) (*sale.CouponTerms, error) {
	d, err := sale.ParseDefinition("a", fmt.Appendf(nil, `{"title": "t", "currency": "CNY", "starts_at": "2027-01-10T10:00:00Z",
		"ends_at": "2027-01-11T10:00:00Z", "items": [{"id": "i", "price": 1, "stock": 1, %s "coupon": {%s}}]}`, itemFields, coupon))
	if err != nil {
		return nil, err
	}
	return d.Items[0].Coupon, nil
}

func TestACouponIsOfOneKind(t *testing.T) {
	terms, err := parseCoupon("", `"value": 0, "percent": 15, "free_shipping": false, "min_spend": 0, "per": "order"`)
	require.NoError(t, err)
	assert.Equal(t, &sale.CouponTerms{Percent: 15}, terms)

	for coupon, want := range map[string]string{
		``:                                    "value: must be at least 1, unless",
		`"free_shipping": false`:              "value: must be at least 1, unless",
		`"value": -1`:                         "value: must be from 1",
		`"value": 1, "percent": 1`:            "percent: cannot go with a value",
		`"percent": 1, "free_shipping": true`: "free_shipping: cannot go with",
		`"percent": 101`:                      "percent: must be from 1 to 100",
		`"percent": 0.15`:                     "percent: must be a whole number",
		`"percent": 5, "max_value": 0`:        "max_value: must not be 0",
		`"value": 5, "max_value": 5`:          "max_value: is only for",
		`"value": 5, "min_spend": 199.00`:     "min_spend: must be a whole number: money is in minor units",
		`"value": 5, "valid_for_seconds": 0`:  "valid_for_seconds: must not be 0",
		`"value": 5, "valid_for_seconds": -1`: "valid_for_seconds: must be from 1",
		`"value": 5, "per": "item"`:           `per: must be "order" or "unit"`,
	} {
		_, err := parseCoupon("", coupon)
		assert.ErrorContains(t, err, "items[0].coupon."+want, coupon)
	}
	_, err = parseCoupon(`"max_quantity": 101,`, `"value": 5, "per": "unit"`)
	assert.ErrorContains(t, err, "items[0].max_quantity: must be at most 100")
}

func TestADiscountIsRoundedDownAndNeverAboveTheTotal(t *testing.T) {
	for _, c := range []struct {
		terms    sale.CouponTerms
		total    *int64
		discount int64
		refusal  sale.Code
	}{
		{sale.CouponTerms{Value: 2000}, nil, 2000, ""},
		{sale.CouponTerms{Value: 2000}, new(int64(1500)), 1500, ""},
		{sale.CouponTerms{Value: 2000}, new(int64(0)), 0, ""},
		{sale.CouponTerms{Value: 2000, MinSpend: 19900}, nil, 0, sale.CodeInvalid},
		{sale.CouponTerms{Value: 2000, MinSpend: 19900}, new(int64(19899)), 0, sale.CodeBelowMinSpend},
		{sale.CouponTerms{Value: 2000, MinSpend: 19900}, new(int64(19900)), 2000, ""},
		{sale.CouponTerms{Percent: 15}, nil, 0, sale.CodeInvalid},
		{sale.CouponTerms{Percent: 15, MaxValue: 5000}, new(int64(999)), 149, ""},
		{sale.CouponTerms{Percent: 15, MaxValue: 5000}, new(int64(40000)), 5000, ""},
		{sale.CouponTerms{Percent: 100}, new(int64(sale.MaxMoney)), sale.MaxMoney, ""},
		{sale.CouponTerms{FreeShipping: true}, nil, 0, sale.CodeInvalid},
		{sale.CouponTerms{FreeShipping: true}, new(int64(999)), 0, ""},
	} {
		discount, err := c.terms.Discount(c.total)
		assert.Equal(t, c.refusal, sale.CodeOf(err), "%+v", c)
		assert.Equal(t, c.discount, discount, "%+v", c)
	}
}
