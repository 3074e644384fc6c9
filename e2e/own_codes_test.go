package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func codesPath(activityID, itemID string) string {
	return activityPath(activityID) + "/items/" + itemID + "/codes"
}

func TestNoMoreIsHeldThanThereAreOwnCodesFor(t *testing.T) {
	t.Parallel()
	c, prefix := harness.Shared(t), harness.NewID(t)
	item := harness.Item("voucher", 100, 10)
	item.MaxQuantity, item.Coupon = 2, &sale.CouponTerms{Value: 500, Codes: sale.CodesOwn}
	definition := harness.Activity(t, item, harness.Coupon("minted", 1))
	shop := c.Open(t, definition)
	claimURL := shop.Items[0].ClaimURL
	awaitRefusal(t, c, shop, sale.StateSoldOut)
	c.Admin(t, http.MethodPost, codesPath(shop.ID, "minted"), "A1").RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Admin(t, http.MethodPost, codesPath(shop.ID, "other"), "A1").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	c.Admin(t, http.MethodPost, codesPath(shop.ID, "voucher"), prefix+"\n#REF!").RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)

	// The long note takes the file past the limit of other bodies.
	file := fmt.Sprintf("Discount code;note\n%[1]s/a%%;%[2]s\n%[1]s/b;\n%[1]s/b;\n", prefix, strings.Repeat("x", 1<<20))
	assert.Equal(t, sale.UploadedCodes{Added: 2, Duplicates: 1, Unused: 2},
		harness.Decode[sale.UploadedCodes](t, c.Admin(t, http.MethodPost, codesPath(shop.ID, "voucher"), file)))
	awaitItemState(t, c, shop.ID, sale.StateOpen)
	pair := c.Stored(t, c.As(t, "ann", http.MethodPost, claimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID())
	unpaid := c.Stored(t, c.Win(t, claimURL, "bob"))
	awaitRefusal(t, c, shop, sale.StateAllHeld)
	c.Admin(t, http.MethodPost, activityPath(shop.ID)+"/rebuild", nil).Require(t, http.StatusOK)
	awaitRefusal(t, c, shop, sale.StateAllHeld)
	definition.Items[0].Coupon = &sale.CouponTerms{Value: 500}
	c.Admin(t, http.MethodPut, activityPath(shop.ID), definition).RequireProblem(t, http.StatusConflict, sale.CodeConflict)

	c.Pay(t, harness.Payment(pair))
	coupon := harness.Decode[sale.Coupon](t, c.Admin(t, http.MethodGet, "/admin/v1/coupons/"+url.PathEscape(prefix+"/a%"), nil))
	assert.Equal(t, []any{prefix + "/a%", pair.ID}, []any{coupon.Code, coupon.OrderID})
	c.Admin(t, http.MethodPost, adminOrderPath(pair.ID)+"/refund", nil).Require(t, http.StatusOK)
	c.Admin(t, http.MethodPost, adminOrderPath(unpaid.ID)+"/cancel", nil).Require(t, http.StatusOK)
	last := c.Stored(t, winOnceReturned(t, c, claimURL, "cy"))
	c.Pay(t, harness.Payment(last))
	assert.Equal(t, prefix+"/b", *c.Stored(t, last.ID).CouponCode)
	awaitRefusal(t, c, shop, sale.StateSoldOut)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 1})
	assert.Equal(t, new(int64(0)), c.Activity(t, shop.ID).Items[0].UnusedCodes)
}

func TestACrowdGetsEachUploadedCodeOnce(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	item := harness.Coupon("c", 100)
	item.Coupon.Codes, item.Coupon.Per = sale.CodesOwn, sale.PerUnit
	shop := c.Open(t, harness.Activity(t, item))
	var codes, given []string
	var claims []harness.Request
	for n := range 60 {
		codes, claims = append(codes, fmt.Sprint(shop.ID, n)), append(claims, c.ClaimRequest(shop.Items[0].ClaimURL, fmt.Sprint(n)))
	}
	upload := harness.Command{Args: []string{"coupons", "upload", shop.ID, "c", "-"}, Env: []string{"FLASHSALE_DIR=" + c.Dir}, Stdin: strings.Join(codes[:40], "\r\n")}
	require.Equal(t, "Codes added: 40\nKnown already, or repeated: 0\nUnused now: 40\n", harness.Run(t, upload).Output(t))
	c.AwaitNodes(t, shop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining == 40 })

	c.AtOnce(t, claims...)
	requireUnits(t, c, shop.ID, sale.Counts{Sold: 40})
	for _, order := range c.Orders(t, shop.ID) {
		require.Equal(t, sale.StatusConfirmed, order.Status)
		given = append(given, *order.CouponCode)
	}
	assert.ElementsMatch(t, codes[:40], given)
}
