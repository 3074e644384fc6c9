package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

// adminIf sends an admin's request with a precondition.
func adminIf(t testing.TB, c *harness.Cluster, method, path string, body any, header, tag string) *harness.Reply {
	t.Helper()
	return c.Do(t, harness.Request{Method: method, Path: path, Token: c.AdminToken, Body: body, Header: http.Header{header: {tag}}})
}

func warningCodes(warnings []sale.Warning) (codes []sale.WarningCode) {
	for _, warning := range warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

func TestAPutWarnsAndAStrictOneRefuses(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("c", 5))
	definition.Items[0].Coupon.ExpiresAt = new(definition.EndsAt.Add(time.Hour))
	path := activityPath(definition.ID)
	c.Admin(t, http.MethodPut, path+"?dry_run=true", definition).Require(t, http.StatusOK)
	created := adminIf(t, c, http.MethodPut, path+"?strict=true", definition, "If-None-Match", "*").Require(t, http.StatusCreated)
	assert.Contains(t, string(created.Body), `"warnings":[]`)
	adminIf(t, c, http.MethodPut, path, definition, "If-None-Match", "*").RequireProblem(t, http.StatusPreconditionFailed, sale.CodePreconditionFailed)
	c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "alice")

	later := c.Activity(t, definition.ID).Definition()
	later.Items[0].Coupon.ExpiresAt = new(definition.EndsAt.Add(48 * time.Hour))
	problem := c.Admin(t, http.MethodPut, path+"?strict=true", later).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	assert.Contains(t, problem.Detail, sale.WarnIssuedCouponsUnchanged)
	assert.Equal(t, definition, c.Activity(t, definition.ID).Definition())

	reply := c.Admin(t, http.MethodPut, path, later)
	assert.Equal(t, []sale.WarningCode{sale.WarnIssuedCouponsUnchanged}, warningCodes(harness.Decode[sale.PutResult](t, reply).Warnings))
	c.Admin(t, http.MethodPut, path+"?strict=true", json.RawMessage(reply.Body)).Require(t, http.StatusOK)

	pausing := harness.Decode[sale.PutResult](t, c.Admin(t, http.MethodPut, path, strings.Replace(string(reply.Body), `"paused":false`, `"paused":true`, 1)))
	assert.Equal(t, []sale.WarningCode{sale.WarnIgnoredField}, warningCodes(pausing.Warnings))
}

func TestAnImportWarnsAndAStrictOneRefuses(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("a", 5), harness.Coupon("b", 5))
	c.Put(t, definition)
	file := "activity_id,item_id,stock,coupon_value,owner\n" + definition.ID + ",a,5,60,Ren\xe9\n,b,9,,"

	importFile(t, c, "strict=true", file).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid)
	assert.Equal(t, definition, c.Activity(t, definition.ID).Definition())
	assert.Equal(t, []sale.WarningCode{sale.WarnIgnoredColumn, sale.WarnCouponRemoved}, warningCodes(imported(t, c, "dry_run=true&encoding=latin1", file).Warnings))
	assert.Equal(t, []sale.WarningCode{sale.WarnGuessedEncoding, sale.WarnIgnoredColumn, sale.WarnCouponRemoved}, warningCodes(imported(t, c, "", file).Warnings))
}

func TestApplyPrintsWarningsAndForeseesConflicts(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	definition := harness.Activity(t, harness.Coupon("card", 5))
	definition.Items[0].Price, definition.Items[0].MaxQuantity = 4000, 2
	apply := func(flags ...string) harness.Result {
		document, err := json.Marshal(definition)
		require.NoError(t, err)
		return c.CLI(t, append([]string{"activity", "apply", fileToApply(t, "card.json", string(document))}, flags...)...)
	}
	requireExit(t, apply("--strict"), 2, "one_coupon_per_order")
	c.Admin(t, http.MethodGet, activityPath(definition.ID), nil).Require(t, http.StatusNotFound)
	applied := apply()
	assert.Contains(t, applied.Output(t), "created")
	assert.True(t, strings.HasPrefix(applied.Stderr, "warning: activity "+definition.ID+": item card: "), applied.Stderr)

	c.Win(t, c.Open(t, definition).Items[0].ClaimURL, "alice")
	definition.Items[0].Stock = 0
	requireExit(t, apply("--dry-run"), 4, "stock_below_taken")
	definition.Items[0].ID = "other"
	requireExit(t, apply("--dry-run"), 4, "cannot be dropped")
}
