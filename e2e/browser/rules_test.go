package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func itemCard(id string) string { return `[data-item="` + id + `"] ` }

func TestTheShopSaysWhoMayClaimAndHowManyMore(t *testing.T) {
	c, member := harness.Shared(t), shopperPrefix+harness.NewID(t)
	adult, student := harness.Item("adult", 6000, 100), harness.Item("student", 3000, 100)
	adult.Title, adult.MaxQuantity = "Adult ticket", 4
	student.Title, student.Audience = "Student ticket", &sale.Audience{Claim: "student", AnyOf: []string{"true"}, Label: "students"}
	concert := harness.Activity(t, adult, student)
	concert.Title, concert.MaxPerShopper = "New Year concert", 3
	concert.EarlyAccess = &sale.EarlyAccess{StartsAt: concert.StartsAt, Audience: &sale.Audience{Claim: "tier", AnyOf: []string{"gold"}, Label: "Gold members"}}
	concert.StartsAt = time.Now().Add(30 * time.Minute)
	c.Open(t, concert)

	p := visitSale(t, c, c.URL, concert.ID)
	assert.Contains(t, p.see(".banner", "Open to all in"), "Early access for Gold members")
	p.see(itemCard("adult")+":has(.claim:disabled)", "Your account has no early access.")
	assert.Contains(t, p.see(itemCard("student"), "Your account isn’t in this group."), "Only for students")
	p.inspect("en", "shop-not-eligible")

	p.goTo("#token=" + c.TokenWith(member, "tier", "gold"))
	p.see(".account", member)
	p.showSale(concert.ID)
	p.see(itemCard("adult"), "You may take 3.")
	p.tapRepeatedly(itemCard("adult")+".claim", "Claim early", 8)
	p.see("dialog", "You got it!")
	p.closeDialog()
	p.see(itemCard("adult"), "You may take 2 more.")
	p.inspect("en", "shop-allowance")
	p.click(itemCard("adult")+`[aria-label="One more"]`, "")
	p.see(itemCard("adult")+`[aria-label="One more"]:disabled`, "")
	p.tapRepeatedly(itemCard("adult")+".claim", "Claim more", 2)
	p.see("dialog", "Pay CN¥120.00")
	p.closeDialog()
	p.see(itemCard("adult")+".mine", "View my order")
	var quantities []int64
	for _, order := range c.Orders(t, concert.ID) {
		assert.Equal(t, sale.StatusUnpaid, order.Status, "a repeated tap does not pay")
		quantities = append(quantities, order.Quantity)
	}
	assert.Equal(t, []int64{1, 2}, quantities, "a run of taps buys once")

	block := map[string][]string{"shopper_ids": {member}}
	c.Admin(t, http.MethodPost, "/admin/v1/blocks", block).Require(t, http.StatusOK)
	harness.Await(t, c, "/api/v1/activities/"+concert.ID+"/eligibility", c.Token(member), func(e sale.Eligibility) bool {
		return e.Items[0].Reason == sale.ExcludedByBlock
	})
	p.reload()
	p.see(itemCard("student"), "The shop has blocked your account.")
	c.Admin(t, http.MethodPost, "/admin/v1/blocks/remove", block).Require(t, http.StatusOK)
}

func TestTheShopCountsDownToTheNextRoundAndClaimsInIt(t *testing.T) {
	c := harness.Shared(t)
	poster := harness.Coupon("poster", 2)
	poster.Releases = []sale.Release{{At: time.Now().Add(30 * time.Minute), Units: 1}}
	definition := harness.Activity(t, poster)
	c.Stored(t, c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "faster"))

	p := visitSale(t, c, c.URL, definition.ID)
	p.see(".countdown", "Next round in")
	assert.Regexp(t, `Next round in (30|2\d):\d\d`, p.see(itemCard("poster")+":has(.claim:disabled)", "Between rounds"))
	p.inspect("en", "shop-between-rounds")
	place := call("findShown", ".claim", "") + ".getBoundingClientRect().y"
	before := evaluate[float64](p, place)

	definition.Items[0].Releases[0].At = time.Now().Add(3 * time.Second)
	c.Put(t, definition)
	p.see(".claim:enabled", "Claim now")
	assert.InDelta(t, before, evaluate[float64](p, place), 1, "the button stays under the finger")
	p.claim("poster")
	p.see("dialog", "It’s yours!")
}
