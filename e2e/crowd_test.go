package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
)

func TestDemoCrowdClaimsPaysAndCancels(t *testing.T) {
	harness.Alone(t)
	const route = "/admin/v1/demo/crowd"
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Item("shoe", 499, 100)))
	body := fmt.Sprintf(`{"activity_id":%q,"shoppers":20,"seconds":2}`, shop.ID)
	c.Admin(t, http.MethodPost, route, body).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	c.Replace(t, sale.RoleOrderService, "--demo")
	harness.WaitFor(t, "nginx to reach the new order-service", func(context.Context) error {
		if reply := c.Do(t, harness.Request{Method: http.MethodPost, Path: route, Body: body}); reply.Code() != sale.CodeUnauthorized {
			return fmt.Errorf("a request without the admin token got %s", reply)
		}
		return nil
	})
	c.Admin(t, http.MethodPost, route, body).Require(t, http.StatusAccepted)

	want := map[sale.Status]int{sale.StatusConfirmed: 14, sale.StatusCancelled: 4, sale.StatusUnpaid: 2}
	harness.WaitFor(t, "the crowd to check out", func(context.Context) error {
		got := map[sale.Status]int{}
		for _, order := range c.Orders(t, shop.ID) {
			assert.Regexp(t, "^simulated:", order.ShopperID)
			got[order.Status]++
		}
		if !assert.ObjectsAreEqual(want, got) {
			return fmt.Errorf("the orders are %v", got)
		}
		return nil
	})
	c.RequireCleanAudit(t, shop.ID)
}
