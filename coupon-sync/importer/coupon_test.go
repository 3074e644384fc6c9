package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/sale"
)

const couponHeader = header + ",Coupon value,coupon_percent,coupon_max_value,coupon_free_shipping,coupon_min_spend,coupon_valid_for_seconds,coupon_per"

func couponsOf(t *testing.T, file string, current *sale.Definition) (sale.Definition, []*sale.CouponTerms) {
	t.Helper()
	all, err := importAll([]byte(file), current)
	require.NoError(t, err)
	var terms []*sale.CouponTerms
	for _, item := range all[0].Items {
		terms = append(terms, item.Coupon)
	}
	return all[0], terms
}

func TestEveryKindOfCouponFitsARow(t *testing.T) {
	file := couponHeader + "\n" + activity + "amount,,0,1,20,,,no,199.00,\"604,800\",Unit\n" +
		",,,,,percent,,0,1,,15%,¥50,,,,order\n,,,,,shipping,,0,1,0,,,yes,,,\n,,,,,shoe,,499,1,,,,FALSE,0,,unit"
	stored, terms := couponsOf(t, file, nil)
	assert.Equal(t, []*sale.CouponTerms{
		{Value: 2000, MinSpend: 19900, ValidForSeconds: 604800, Per: sale.PerUnit}, {Percent: 15, MaxValue: 5000}, {FreeShipping: true}, nil,
	}, terms)
	requireWarnings(t, file, nil)
	requireWarnings(t, file, &stored)

	_, kept := couponsOf(t, "activity_id,item_id,coupon_value\na,percent,\na,shipping,0", &stored)
	assert.Equal(t, terms, kept, "a sheet that knows only values leaves the other kinds alone")
	_, changed := couponsOf(t, "activity_id,item_id,coupon_value\na,percent,5\na,amount,", &stored)
	assert.Equal(t, []*sale.CouponTerms{nil, {Value: 500}, {FreeShipping: true}, nil}, changed)
	_, changed = couponsOf(t, "activity_id,item_id,coupon_percent\na,amount,10", &stored)
	assert.Equal(t, &sale.CouponTerms{Percent: 10, MinSpend: 19900, ValidForSeconds: 604800, Per: sale.PerUnit}, changed[0])
	requireWarnings(t, "activity_id,item_id,coupon_min_spend\na,amount,", &stored, `coupon_min_spend \(C\) \(value_cleared`)

	_, err := importAll([]byte("activity_id,item_id,currency,price,coupon_value\na,amount,JPY,0,300\na,shoe,,9000,"), &stored)
	assert.ErrorContains(t, err, "the amounts of item amount anew", "its min_spend would become 19900 JPY")
}

func TestDoubtfulCouponCellsAreNamed(t *testing.T) {
	const item = activity + "x,,0,1,"
	requireWarnings(t, header+",coupon_percent,coupon_per,Min spend\n"+item+"0.15,household,199", nil,
		`Min spend \(L\) is ignored: to have it read, call it coupon_min_spend`, `coupon_percent \(J\) is ignored.*whole number`, `coupon_per \(K\) is ignored.*order or unit`)
	requireWarnings(t, header+",coupon_min_spend\n"+item+"199", nil, `row 2 has terms of a coupon, but the item has no coupon_value.*ignored_field`)
	for cells, want := range map[string]string{
		"20,15,,,,,": `coupon_percent \(K\): "15" cannot go with a value`,
		",150,,,,,":  `coupon_percent \(K\): "150" must be from 1 to 100`,
		"20,,50,,,,": `coupon_max_value \(L\): "50" is only for a coupon with a percent$`,
	} {
		_, err := importAll([]byte(couponHeader+"\n"+item+cells), nil)
		assert.Regexp(t, want, err)
	}
}
