package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

func claimWith(claimURL, token string) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: claimURL, Token: token}
}

func eligibility(t *testing.T, c *harness.Cluster, activityID, token string) sale.Eligibility {
	t.Helper()
	request := harness.Request{Method: http.MethodGet, Path: "/api/v1/activities/" + activityID + "/eligibility", Token: token}
	return harness.Decode[sale.Eligibility](t, c.Insist(t, request))
}

func TestAClaimMustBeInTheActivitysAudienceAndTheItems(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	d := harness.Activity(t, harness.Coupon("any", 9), harness.Coupon("student", 9))
	d.Audience = &sale.Audience{Claim: "tier", AnyOf: []string{"silver", "gold"}, Label: "Members"}
	d.Items[1].Audience = &sale.Audience{Claim: "groups", AnyOf: []string{"student"}}
	shop := c.Open(t, d)
	assert.Equal(t, &sale.Audience{Claim: "tier", Label: "Members"}, shop.Audience)
	assert.Equal(t, &sale.Audience{Claim: "groups"}, shop.Items[1].Audience)

	member := c.TokenWith("ann", "tier", "gold")
	both := strings.TrimSpace(c.CLI(t, "token", "bo", "--claim", "tier=silver", "--claim", "groups=a,b", "--claim", "groups=student").Output(t))
	for _, claim := range []harness.Request{
		claimWith(shop.Items[0].ClaimURL, c.Token("cy")),
		claimWith(shop.Items[1].ClaimURL, c.TokenWith("cy", "groups", "student")),
		claimWith(shop.Items[1].ClaimURL, member),
	} {
		assert.Equal(t, sale.ExcludedByAudience, c.Do(t, claim).RequireProblem(t, http.StatusForbidden, sale.CodeNotEligible).Reason)
	}
	assert.Equal(t, []sale.ItemEligibility{{ItemID: "any", Eligible: true}, {ItemID: "student", Reason: sale.ExcludedByAudience}},
		eligibility(t, c, d.ID, member).Items)
	wins := harness.Wins(c.AtOnce(t, claimWith(shop.Items[0].ClaimURL, member), claimWith(shop.Items[1].ClaimURL, both)))
	require.Len(t, wins, 2)

	d.Audience = nil
	c.Put(t, d)
	c.AwaitNodes(t, d.ID, func(listed sale.ShopActivity) bool { return listed.Audience == nil })
	c.RequireOrders(t, d.ID, append(wins, c.Win(t, shop.Items[0].ClaimURL, "cy"))...)
}

func TestEarlyAccessGivesWayToTheStart(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	d := harness.Activity(t, harness.Coupon("c", 3), harness.Coupon("rare", 1))
	d.EarlyAccess = &sale.EarlyAccess{StartsAt: d.StartsAt, Audience: &sale.Audience{Claim: "tier", AnyOf: []string{"gold"}}}
	d.StartsAt = d.EndsAt.Add(-time.Minute)
	early := c.Open(t, d)
	member := c.TokenWith("ann", "tier", "gold")
	assert.Equal(t, sale.StateEarlyAccess, early.Items[0].State)
	assert.True(t, eligibility(t, c, d.ID, member).EarlyAccess)
	assert.False(t, eligibility(t, c, d.ID, c.Token("bo")).EarlyAccess)

	for _, item := range early.Items {
		c.Do(t, claimWith(item.ClaimURL, member)).Require(t, http.StatusAccepted)
	}
	control(t, c, d.ID, "rebuild")
	c.AwaitNodes(t, d.ID, func(listed sale.ShopActivity) bool { return listed.Items[1].State == sale.StateSoldOut })
	c.Insist(t, claimWith(early.Items[0].ClaimURL, c.TokenWith("cy", "tier", "gold"))).Require(t, http.StatusAccepted)
	c.Do(t, claimWith(early.Items[1].ClaimURL, c.TokenWith("cy", "tier", "gold"))).RequireProblem(t, http.StatusConflict, sale.CodeSoldOut)
	for _, item := range early.Items {
		c.Claim(t, item.ClaimURL, "bo").RequireProblem(t, http.StatusConflict, sale.CodeNotStarted)
	}

	d.StartsAt = time.Now().Add(time.Second)
	c.Put(t, d)
	open := c.AwaitNodes(t, d.ID, func(listed sale.ShopActivity) bool { return listed.Items[0].State == sale.StateOpen })
	c.Claim(t, early.Items[0].ClaimURL, "bo").RequireProblem(t, http.StatusForbidden, sale.CodeWrongCode)
	c.Do(t, claimWith(open.Items[0].ClaimURL, member)).RequireProblem(t, http.StatusConflict, sale.CodeAlreadyClaimed)
	c.Win(t, open.Items[0].ClaimURL, "bo")
	requireUnits(t, c, d.ID, sale.Counts{Sold: 3})
}

const blocksPath = "/admin/v1/blocks"

func changeBlocks(t *testing.T, c *harness.Cluster, path string, request sale.BlockRequest) sale.BlockResult {
	t.Helper()
	return harness.Decode[sale.BlockResult](t, c.Admin(t, http.MethodPost, path, request))
}

// awaitBlocked waits until the nodes agree on whether a shopper is blocked.
func awaitBlocked(t *testing.T, c *harness.Cluster, nodes []string, activityID, shopper string, want bool) {
	t.Helper()
	for _, node := range nodes {
		harness.Await(t, c, node+"/api/v1/activities/"+activityID+"/eligibility", c.Token(shopper), func(e sale.Eligibility) bool {
			return (e.Items[0].Reason == sale.ExcludedByBlock) == want
		})
	}
}

func TestABlockedShopperKeepsTheirOrdersAndWinsNoMore(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop, bot := c.Open(t, harness.Activity(t, harness.Item("shoe", 100, 5), harness.Coupon("c", 5))), harness.NewID(t)+" \"'%\n机器人"
	order := storedWin(t, c, shop.Items[0], bot)

	assert.EqualValues(t, 1, changeBlocks(t, c, blocksPath, sale.BlockRequest{ShopperIDs: []string{bot, bot}, Reason: "a script"}).Changed)
	assert.Zero(t, changeBlocks(t, c, blocksPath, sale.BlockRequest{ShopperIDs: []string{bot}}).Changed)
	awaitBlocked(t, c, c.Nodes(t), shop.ID, bot, true)
	assert.Equal(t, sale.ExcludedByBlock, c.Claim(t, shop.Items[1].ClaimURL, bot).RequireProblem(t, http.StatusForbidden, sale.CodeNotEligible).Reason)
	c.Win(t, shop.Items[1].ClaimURL, strings.ToUpper(bot))
	assert.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(order)).Outcome)
	listed := harness.List[sale.Block](t, c, blocksPath+"?shopper_id="+url.QueryEscape(bot), c.AdminToken)
	require.Len(t, listed, 1)
	assert.Equal(t, new("a script"), listed[0].Reason)

	for _, body := range []string{``, `{"shopper_ids": []}`, `{"shopper_ids": "a"}`, `{"shopper_ids": ["a", ""]}`, `{"shopper_ids": [42]}`} {
		assert.Contains(t, c.Admin(t, http.MethodPost, blocksPath, body).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, "shopper_ids")
	}

	assert.EqualValues(t, 1, changeBlocks(t, c, blocksPath+"/remove", sale.BlockRequest{ShopperIDs: []string{bot, "never blocked"}}).Changed)
	awaitBlocked(t, c, c.Nodes(t), shop.ID, bot, false)
	c.Win(t, shop.Items[1].ClaimURL, bot)
}

func TestTheBlocksCommandBlocksTheShoppersOfAnExport(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop, bot, other := c.Open(t, harness.Activity(t, harness.Coupon("c", 5))), "="+harness.NewID(t), harness.NewID(t)
	storedWin(t, c, shop.Items[0], bot)
	export := fileToApply(t, "bots.csv", string(exportOf(t, c, shop.ID, "csv")))

	assert.Contains(t, c.CLI(t, "blocks", "add", other, "--file", export, "--reason", "a script").Output(t), "Blocked 2 more")
	awaitBlocked(t, c, c.Nodes(t), shop.ID, bot, true)
	assert.Regexp(t, bot+" .* a script\n$", c.CLI(t, "blocks", "--shopper", bot).Output(t))
	assert.EqualValues(t, 2, printedJSON[sale.BlockResult](t, c, "blocks", "remove", bot, other).Changed)
	requireExit(t, c.CLI(t, "blocks", "add", ""), 2, "shopper_ids[0]")
}

func TestAFullListOfBlocksOutlivesRedis(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 5)))
	var bots []string
	for n := harness.Decode[sale.BlockPage](t, c.Admin(t, http.MethodGet, blocksPath, nil)).Total; n < sale.MaxBlocks; n++ {
		bots = append(bots, fmt.Sprint("robot-no-", n))
	}
	first, last := bots[0], bots[len(bots)-1]
	// In parts, so that the machine's speed does not decide whether a change fits into the route's minute.
	changeAll := func(path string) (all sale.BlockResult) {
		for part := range slices.Chunk(bots, sale.MaxBlocks/5) {
			result := changeBlocks(t, c, path, sale.BlockRequest{ShopperIDs: part})
			all.Changed, all.Total = all.Changed+result.Changed, result.Total
		}
		return all
	}
	assert.EqualValues(t, sale.MaxBlocks, changeAll(blocksPath).Total)
	oneTooMany := sale.BlockRequest{ShopperIDs: append([]string{"one more"}, bots[1:]...)}
	c.Admin(t, http.MethodPost, blocksPath, oneTooMany).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	awaitBlocked(t, c, c.Nodes(t), shop.ID, last, true)

	c.Down(t, stack.Redis, syscall.SIGKILL)
	c.Admin(t, http.MethodPost, blocksPath+"/remove", sale.BlockRequest{ShopperIDs: []string{first}}).Require(t, http.StatusServiceUnavailable)
	c.Resume(t, stack.Redis)
	awaitBlocked(t, c, c.Nodes(t), shop.ID, first, false)

	c.Wipe(t, stack.Redis)
	harness.WaitFor(t, "the sale to reopen", func(context.Context) error {
		c.Claim(t, shop.Items[0].ClaimURL, last).RequireProblem(t, http.StatusForbidden, sale.CodeNotEligible)
		if reply := c.Claim(t, shop.Items[0].ClaimURL, first); reply.OrderID() == 0 {
			return errors.New(reply.String())
		}
		return nil
	})
	fresh := c.StartService(t, sale.RoleNode)
	c.Claim(t, fresh.URL+shop.Items[0].ClaimURL, last).RequireProblem(t, http.StatusForbidden, sale.CodeNotEligible)
	removed := changeAll(blocksPath + "/remove")
	assert.EqualValues(t, len(bots)-1, removed.Changed)
	assert.EqualValues(t, sale.MaxBlocks-len(bots), removed.Total)
}
