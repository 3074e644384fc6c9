package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/node/captcha"
)

// guardedSale is an activity with a captcha, whose answers the test can work out.
type guardedSale struct {
	sale.ShopActivity
	c      *harness.Cluster
	secret string
}

type solvedCaptcha struct {
	ID     string `json:"captcha_id,omitempty"`
	Answer string `json:"captcha_answer,omitempty"`
	Price  int64  `json:"price,omitempty"`
}

func openGuardedSale(t *testing.T, c *harness.Cluster) guardedSale {
	t.Helper()
	definition := harness.Activity(t, harness.Coupon("first", 50), harness.Coupon("second", 50), harness.Coupon("third", 50))
	definition.Challenge = sale.ChallengeCaptcha
	listed := c.Open(t, definition)
	var secret string
	require.NoError(t, c.SQL(t).QueryRowContext(t.Context(), "SELECT secret FROM activities WHERE id = ?", listed.ID).Scan(&secret))
	return guardedSale{listed, c, secret}
}

func (g guardedSale) solve(t *testing.T, shopper string) solvedCaptcha {
	t.Helper()
	reply := g.c.As(t, shopper, http.MethodPost, "/api/v1/activities/"+g.ID+"/captchas", nil).Require(t, http.StatusOK)
	issued := harness.Decode[struct{ ID, Image string }](t, reply)
	assert.Regexp(t, "^data:image/", issued.Image)
	assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
	return solvedCaptcha{ID: issued.ID, Answer: captcha.Answer(g.secret, issued.ID)}
}

func (g guardedSale) claim(t *testing.T, shopper string, with solvedCaptcha) *harness.Reply {
	t.Helper()
	return g.c.As(t, shopper, http.MethodPost, g.Items[0].ClaimURL, with)
}

func TestAClaimNeedsItsShoppersFreshCaptcha(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop, other := openGuardedSale(t, c), openGuardedSale(t, c)
	for name, unusable := range map[string]func(t *testing.T, shopper string) solvedCaptcha{
		"none":               func(*testing.T, string) solvedCaptcha { return solvedCaptcha{} },
		"made up":            func(*testing.T, string) solvedCaptcha { return solvedCaptcha{ID: "made-up", Answer: "1234"} },
		"another activity's": other.solve,
		"another shopper's":  func(t *testing.T, _ string) solvedCaptcha { t.Helper(); return drop.solve(t, "neighbour") },
		"no answer": func(t *testing.T, shopper string) solvedCaptcha {
			t.Helper()
			return solvedCaptcha{ID: drop.solve(t, shopper).ID}
		},
		"expired": func(t *testing.T, shopper string) solvedCaptcha {
			t.Helper()
			id, _, err := captcha.Issue(drop.secret, shopper, time.Now().Add(-61*time.Second))
			require.NoError(t, err)
			return solvedCaptcha{ID: id, Answer: captcha.Answer(drop.secret, id)}
		},
		"spent by a wrong answer": func(t *testing.T, shopper string) solvedCaptcha {
			t.Helper()
			solved := drop.solve(t, shopper)
			drop.claim(t, shopper, solvedCaptcha{ID: solved.ID, Answer: solved.Answer + "7"}).RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
			return solved
		},
		"spent by a claim that was refused": func(t *testing.T, shopper string) solvedCaptcha {
			t.Helper()
			solved := drop.solve(t, shopper)
			drop.claim(t, shopper, solvedCaptcha{solved.ID, solved.Answer, 1}).RequireProblem(t, http.StatusConflict, sale.CodePriceChanged)
			return solved
		},
	} {
		t.Run(name, func(t *testing.T) {
			drop.claim(t, name, unusable(t, name)).RequireProblem(t, http.StatusForbidden, sale.CodeCaptchaFailed)
			assert.Empty(t, c.Claims(t, drop.ID, name))
			drop.claim(t, name, drop.solve(t, name)).Require(t, http.StatusAccepted)
		})
	}
	c.RequireCleanAudit(t, drop.ID)

	c.Do(t, harness.Request{Method: http.MethodPost, Path: "/api/v1/activities/" + drop.ID + "/captchas"}).RequireProblem(t, http.StatusUnauthorized, sale.CodeUnauthorized)
	c.As(t, "a", http.MethodPost, "/api/v1/activities/unknown/captchas", nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
}

func TestOneCaptchaOnThreeNodesAtOnceWinsOnce(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	drop := openGuardedSale(t, c)
	solved := drop.solve(t, "a")
	var requests []harness.Request
	for n, node := range c.Nodes(t) {
		requests = append(requests, harness.Request{Method: http.MethodPost, Path: node + drop.Items[n].ClaimURL, Token: c.Token("a"), Body: solved})
	}

	replies := c.AtOnce(t, requests...)

	assert.Equal(t, map[sale.Code]int{harness.Won: 1, sale.CodeCaptchaFailed: 2}, harness.Outcomes(replies))
	c.RequireOrders(t, drop.ID, harness.Wins(replies)...)
}
