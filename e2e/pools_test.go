package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// pooled puts all the items into the pool "hall".
func pooled(definition sale.Definition, stock int64) sale.Definition {
	return edited(definition, func(d *sale.Definition) {
		d.Pools = []sale.Pool{{ID: "hall", Stock: stock}}
		for n := range d.Items {
			d.Items[n].Pool = "hall"
		}
	})
}

func TestAPoolIsEditedLiveAndSurvivesARebuild(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	d := pooled(harness.Activity(t, harness.Item("adult", 60, int64(sale.NoOwnStock)), harness.Item("child", 30, 9)), 2)
	d.Items[1].SKU = "HALL/B 1\n\"é\""
	shop := c.Open(t, d)
	first := storedWin(t, c, shop.Items[1], "ann")
	assert.Equal(t, &d.Items[1].SKU, first.SKU)
	paidOrder(t, c, shop.Items[1], "bo")
	awaitRefusal(t, c, shop, sale.StateAllHeld)

	assert.Contains(t, putActivity(t, c, pooled(d, 1)).RequireProblem(t, http.StatusConflict, sale.CodeStockBelowTaken).Detail, "pool hall has 2 already held or sold")
	for cause, change := range map[string]func(*sale.Definition){
		"the pool of item child":             func(d *sale.Definition) { d.Items[1].Pool = "" },
		"whether there is a max_per_shopper": func(d *sale.Definition) { d.MaxPerShopper = 2 },
		"whether item adult has":             func(d *sale.Definition) { d.Items[0].MaxPerShopper = 2 },
	} {
		assert.Contains(t, putActivity(t, c, edited(d, change)).RequireProblem(t, http.StatusConflict, sale.CodeConflict).Detail, cause)
	}

	control(t, c, d.ID, "rebuild")
	awaitRefusal(t, c, shop, sale.StateAllHeld)
	c.As(t, "ann", http.MethodPost, orderPath(first.ID)+"/cancel", nil).Require(t, http.StatusOK)
	winOnceReturned(t, c, shop.Items[0].ClaimURL, "cy")

	imported(t, c, "", "activity_id,sku,pool_stock\n"+d.ID+",adult,5")
	c.AwaitNodes(t, d.ID, func(listed sale.ShopActivity) bool { return listed.Items[1].Remaining == 3 })
	claims := append(newShoppers(t, c, shop.Items[0].ClaimURL, 10), newShoppers(t, c, shop.Items[1].ClaimURL, 10)...)
	assert.Len(t, harness.Wins(c.AtOnce(t, claims...)), 3)
	c.RequireCleanAudit(t, d.ID)
	assert.Equal(t, sale.Counts{Held: 4, Sold: 1}, c.Activity(t, d.ID).Pools[0].Counts)
}

func TestAnAllowanceIsEditedLiveAndSurvivesARebuild(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	d := harness.Activity(t, harness.Item("shoe", 100, 50), harness.Item("sock", 10, 50))
	d.MaxPerShopper, d.Items[0].MaxPerShopper, d.Items[0].MaxQuantity, d.Items[1].MaxQuantity = 4, 3, 4, 4
	shop, ann := c.Open(t, d), c.Token("ann")
	shoe, sock := shop.Items[0], shop.Items[1]
	requireLeft := func(item sale.ShopItem, want int64) {
		t.Helper()
		refusal := c.Insist(t, keyedClaim(item, ann, "more", 4)).RequireProblem(t, http.StatusConflict, sale.CodeLimitReached)
		require.Equal(t, &want, refusal.Remaining)
	}

	tap := keyedClaim(shoe, ann, "a/b", 1)
	taps := c.AtOnce(t, tap, tap)
	require.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeAlreadyClaimed: 1}, harness.Outcomes(taps))
	keyless := c.Win(t, shoe.ClaimURL, "ann")
	c.Insist(t, keyedClaim(shoe, ann, strings.Repeat("k", 65), 1)).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)

	c.AtRest(t, d.ID)
	control(t, c, d.ID, "rebuild")
	assert.Equal(t, taps[0].OrderID().String(), c.Insist(t, tap).RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed).OrderID)
	assert.Equal(t, keyless, c.Insist(t, c.ClaimRequest(shoe.ClaimURL, "ann")).OrderID())
	requireLeft(shoe, 1)
	requireLeft(sock, 2)

	putActivity(t, c, edited(d, func(d *sale.Definition) { d.MaxPerShopper = 0 })).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Put(t, edited(d, func(d *sale.Definition) { d.MaxPerShopper = 1 }))
	requireLeft(sock, 0)
	c.RequireCleanAudit(t, d.ID)

	c.Put(t, edited(d, func(d *sale.Definition) { d.MaxPerShopper = 5 }))
	requireLeft(sock, 3)
	c.As(t, "ann", http.MethodPost, orderPath(keyless)+"/cancel", nil).Require(t, http.StatusOK)
	harness.WaitFor(t, "the cancelled unit to count no more", func(context.Context) error {
		if reply := c.Insist(t, keyedClaim(sock, ann, "more", 4)); reply.Status != http.StatusAccepted {
			return errors.New(reply.String())
		}
		return nil
	})
	assert.Len(t, c.Claims(t, d.ID, "ann"), 2)
	c.RequireCleanAudit(t, d.ID)
}
