package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestACouponFromTheFormThroughTheShopToItsVoiding(t *testing.T) {
	c := harness.Shared(t)
	voucher := harness.Item("voucher", 0, 10)
	voucher.MaxQuantity = 2
	id := c.Put(t, harness.Activity(t, voucher)).ID
	admin := openEditor(t, c, id)
	admin.click("summary", "Coupon")
	admin.fill("items[0].coupon", "amount", "items[0].coupon.value", "20", "items[0].coupon", "percent", "items[0].coupon.percent", "15",
		"items[0].coupon.max_value", "50", "items[0].coupon.min_spend", "199", "items[0].coupon.valid_for_seconds", "7")
	admin.inspect("en", "console-edit-coupon")
	admin.save()
	want := &sale.CouponTerms{Percent: 15, MaxValue: 5000, MinSpend: 19900, ValidForSeconds: 7 * 86400, Per: sale.PerUnit}
	assert.Equal(t, want, c.Activity(t, id).Items[0].Coupon)

	p := visitSale(t, c, c.URL, id)
	p.see(".item", "15% off when you spend CN¥199 or more, at most CN¥50. Valid for 7 days once it is yours. A code for each one.")
	p.click(`[aria-label="One more"]`, "")
	p.claim("voucher")
	p.see("dialog .coupon-code + .coupon-code", "")
	p.inspect("en", "shop-two-coupons")
	p.closeDialog()

	admin.click(`[data-sale="`+id+`"] a`, "Coupons")
	admin.click("button", "Extend issued coupons")
	admin.fill("expires_at", "2097-07-01T12:00")
	admin.click("dialog [type=submit]", "Extend")
	admin.see(".toast", "Coupons extended: 2.")
	admin.inspect("en", "console-coupons")
	admin.click("button", "Void issued coupons")
	admin.click("dialog [type=submit]", "Void")
	admin.see(".toast", "Coupons voided: 2.")

	p.goTo("#/coupons")
	p.reload()
	assert.Contains(t, p.see(".coupon + .coupon", "Void"), "Valid until Jul 1, 2097")
}

func TestOwnCodesAreUploadedInParts(t *testing.T) {
	const codes = 20_110 // The top of the file, a whole part, and a little.
	c := harness.Shared(t)
	id := c.Put(t, harness.Activity(t, harness.Coupon("c", 10))).ID
	p := openEditor(t, c, id)
	p.expectStatus(http.StatusBadRequest)
	p.fill("items[0].coupon.codes", "own")
	p.save()
	p.click(`[data-sale="`+id+`"] a`, "Coupons")
	p.see(".notice", "There are no unused codes")

	var file strings.Builder
	file.WriteString("\ufeffSpring export\r\nNote;Discount code*\r\n")
	for n := range codes {
		fmt.Fprintf(&file, "5\" shoes;%s-%d\r\n", id[len(id)-10:], n)
	}
	p.upload(file.String() + "too long;" + strings.Repeat("X", 500) + "\r\n")
	assert.Regexp(t, fmt.Sprintf(`(?s)row %d\b.*Codes added: 20,098\.`, codes+3), p.see(".notice.error", "Choose the file again"))
	p.upload(file.String())
	p.see("progress[value='1'] + .success", "Codes added: 12. Known already: 20,098.")
	p.see("b", "Unused codes: 20,110")
	p.inspect("en", "console-codes")
}
