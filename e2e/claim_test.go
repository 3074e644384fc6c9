package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestRepeatedClaimsTakeNoMoreStock(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 2)))
	claimURL := drop.Items[0].ClaimURL

	won := c.Claim(t, claimURL, "a").Require(t, http.StatusAccepted)
	assert.JSONEq(t, `{"order_id": "`+won.OrderID().String()+`", "status": "queued"}`, string(won.Body))
	for range 4 {
		problem := c.Claim(t, claimURL, "a").RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
		assert.Equal(t, won.OrderID().String(), problem.OrderID)
	}
	c.RequireOrders(t, drop.ID, won.OrderID(), c.Win(t, claimURL, "b"))
}

func TestLimitScopes(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("first", 5), harness.Coupon("second", 5))
	t.Run("item", func(t *testing.T) {
		drop := c.Open(t, definition)
		c.RequireOrders(t, drop.ID, c.Win(t, drop.Items[0].ClaimURL, "a"), c.Win(t, drop.Items[1].ClaimURL, "a"))
	})
	t.Run("activity", func(t *testing.T) {
		definition.ID, definition.LimitScope = harness.NewID(t), sale.ScopeActivity
		drop, nodes := c.Open(t, definition), c.Nodes(t)
		replies := c.AtOnce(t, c.ClaimRequest(nodes[0]+drop.Items[0].ClaimURL, "a"), c.ClaimRequest(nodes[1]+drop.Items[1].ClaimURL, "a"))
		require.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeAlreadyClaimed: 1}, harness.Outcomes(replies))
		assert.Equal(t, replies[0].OrderID(), replies[1].OrderID())
		c.RequireOrders(t, drop.ID, replies[0].OrderID(), c.Win(t, drop.Items[1].ClaimURL, "b"))
	})
}

func TestQuantitiesAreWonWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 49900, 5)
	shoe.MaxQuantity = 3
	drop := c.Open(t, harness.Activity(t, shoe))
	claim := func(shopper, body string) *harness.Reply {
		return c.As(t, shopper, http.MethodPost, drop.Items[0].ClaimURL, body)
	}

	three := claim("a", `{"quantity": 3, "price": 49900}`).Require(t, http.StatusAccepted).OrderID()
	claim("b", `{"quantity": 3}`).RequireProblem(t, http.StatusConflict, sale.CodeInsufficientStock)
	assert.EqualValues(t, 2, c.Activity(t, drop.ID).Items[0].Available)
	two := claim("b", `{"quantity": 2, "unknown": true}`).Require(t, http.StatusAccepted).OrderID()
	assert.Equal(t, sale.StateAllHeld, claim("c", "").RequireProblem(t, http.StatusConflict, sale.CodeSoldOut).State)

	order := c.Stored(t, three)
	assert.Equal(t, []int64{3, 3 * 49900}, []int64{order.Quantity, order.Amount})
	c.RequireOrders(t, drop.ID, three, two)
}

func TestTheClaimsLookupShowsOnlyTheCallersEvenWhenSoldOut(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shoe := harness.Item("shoe", 499, 2)
	shoe.MaxQuantity = 2
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1), shoe))
	path := "/api/v1/activities/" + drop.ID + "/claims"
	assert.JSONEq(t, `{"data": [], "next": null}`, string(c.As(t, "a", http.MethodGet, path, nil).Body))

	coupon := c.Win(t, drop.Items[0].ClaimURL, "a")
	pair := c.As(t, "a", http.MethodPost, drop.Items[1].ClaimURL, `{"quantity": 2}`).Require(t, http.StatusAccepted).OrderID()
	c.AwaitNodes(t, drop.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].Remaining+listed.Items[1].Remaining == 0 })

	assert.ElementsMatch(t, []sale.LiveClaim{{ItemID: "c", OrderID: coupon, Quantity: 1}, {ItemID: "shoe", OrderID: pair, Quantity: 2}}, c.Claims(t, drop.ID, "a"))
	first := harness.Decode[sale.Page[sale.LiveClaim]](t, c.As(t, "a", http.MethodGet, path+"?limit=1", nil))
	second := harness.Decode[sale.Page[sale.LiveClaim]](t, c.As(t, "a", http.MethodGet, path+"?cursor="+*first.Next, nil))
	assert.Equal(t, c.Claims(t, drop.ID, "a"), append(first.Data, second.Data...))
	assert.Nil(t, second.Next)
	assert.Empty(t, c.Claims(t, drop.ID, "b"))
	c.Get(t, path).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	c.As(t, "a", http.MethodGet, "/api/v1/activities/unknown/claims", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
}

func TestIDsCompareByteForByte(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shoppers := []string{
		"ann", "Ann", "ann ", " ann", " ", "ann\x00", "a\nn", "a\r\nn", "a:n", "a n", `a'"\n`, "%s", "\u00e9", "e\u0301", "🎁", "007", "7",
		strings.Repeat("长", 42) + "xy",
	}
	drop := c.Open(t, harness.Activity(t, harness.Coupon("c", 100), harness.Coupon("C", 100)))
	var wins []sale.OrderID
	for _, shopper := range shoppers {
		for _, item := range drop.Items {
			id := c.Win(t, item.ClaimURL, shopper)
			order := c.Stored(t, id)
			assert.Equal(t, []string{shopper, item.ID, "confirmed"}, []string{order.ShopperID, order.ItemID, string(order.Status)})
			wins = append(wins, id)
		}
		assert.Len(t, c.Claims(t, drop.ID, shopper), 2, "%q", shopper)
	}
	c.RequireOrders(t, drop.ID, wins...)
}
