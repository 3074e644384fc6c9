package ledger_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/internal/core/ledger"
	"flashsale/internal/core/sale"
)

func (d desk) upload(item ledger.ItemKey, codes ...string) sale.UploadedCodes {
	result, err := d.AddCodes(d.t.Context(), item, codes)
	assert.NoError(d.t, err)
	return result
}

func TestOwnCodesAreGivenOutAsUploadedAndNoWinIsStoredWithoutOne(t *testing.T) {
	t.Parallel()
	d := sellCoupons(t, 0, sale.CouponTerms{Value: 500, Codes: sale.CodesOwn})
	var codes []string
	for n := range 30 { // Enough of each kind for a statement of their own.
		codes = append(codes, fmt.Sprintf("00%d", n), fmt.Sprintf(`券'"\?%%%d`, n))
	}
	assert.Equal(t, sale.UploadedCodes{Added: 60, Duplicates: 1, Unused: 60}, d.upload(theItem, append(codes, "000")...))

	orders := d.Win("a", slices.Repeat([]int64{2}, 61)...)
	for n, code := range codes {
		require.Equal(t, code, *orders[n].CouponCode)
	}
	assert.Equal(t, sale.StatusRejected, orders[60].Status)
	assert.Equal(t, "redeemed", d.redeem(codes[1], "cart", 1000)())
}

func TestUnpaidOrdersKeepTheirCodesAndARefundReturnsNone(t *testing.T) {
	t.Parallel()
	d := sellCoupons(t, 100, sale.CouponTerms{Value: 500, Codes: sale.CodesOwn, Per: sale.PerUnit})
	d.upload(theItem, "a", "b", "c", "d")
	o := d.Win("a", 2, 2, 1)
	assert.Equal(t, sale.StatusRejected, o[2].Status)
	assert.Equal(t, []string{"cancelled", "confirmed"}, d.together(d.cancel(o[0]), d.pay(o[1], "p")))
	assert.Equal(t, "refunded", d.refund(o[1], true)())

	later := d.Win("a", 3, 2)
	assert.Equal(t, sale.StatusRejected, later[0].Status)
	d.Pay(later[1])
	coupons := d.Reread(later[1]).Coupons
	assert.Equal(t, []string{"c", "d"}, []string{coupons[0].Code, coupons[1].Code})
	assert.Equal(t, sale.UploadedCodes{Duplicates: 1}, d.upload(theItem, "a"))
}

func TestACodeIsFoundExactlyOrIfOnlyOneFits(t *testing.T) {
	t.Parallel()
	d := sellCoupons(t, 0, sale.CouponTerms{Value: 500, Codes: sale.CodesOwn})
	d.Sell("b", sale.Item{Stock: 1, Coupon: &sale.CouponTerms{Value: 1}})
	minted := *d.Win("b", 1)[0].CouponCode
	codes := []string{"SAVE-1O", "SAVE-10", "Hello-2", "скидка-5", minted + "!", "AB0", "ABO"}
	assert.EqualValues(t, 1, d.upload(theItem, append(codes, minted)...).Duplicates)
	d.Win("a", 1, 1, 1, 1, 1, 1)

	for typed, want := range map[string]string{
		"SAVE-1O": "SAVE-1O", " SAVE-10 ": "SAVE-10", "save10": "", "he11o 2": "Hello-2", "优惠码：Ｈｅｌｌｏ－２": "Hello-2",
		"СКИДКА 5": "скидка-5", "5": "", "": "", minted: minted, minted + "!": minted + "!", minted + "?": "", "AB0": "AB0", "ABO": "",
	} {
		coupon, err := d.Coupon(t.Context(), typed, nil)
		assert.Equal(t, want, coupon.Code, typed)
		assert.Equal(t, want == "", sale.CodeOf(err) == sale.CodeNotFound, typed)
	}
}

func TestACodeBelongsToOneItemUntilThatIsDropped(t *testing.T) {
	t.Parallel()
	terms := sale.CouponTerms{Value: 500, Codes: sale.CodesOwn}
	d, other := sellCoupons(t, 0, terms), ledger.ItemKey{ActivityID: "b", ItemID: "i"}
	d.Sell("b", sale.Item{Stock: 1, Coupon: &terms})
	assert.Equal(t, sale.UploadedCodes{Added: 2, Unused: 2}, d.upload(other, "x", "y"))
	assert.Equal(t, sale.UploadedCodes{Added: 1, Duplicates: 1, Unused: 1}, d.upload(theItem, "y", "z"))

	deleted, err := d.Activities(t.Context(), "b")
	require.NoError(t, err)
	require.NoError(t, d.Purge(t.Context(), deleted[0]))
	assert.Equal(t, sale.UploadedCodes{Added: 2, Unused: 3}, d.upload(theItem, "x", "y"))
}
