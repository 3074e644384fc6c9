package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/tools/stack"
)

// redisTraces finds the id in the names of keys, and in what the catalog's keys hold.
func redisTraces(ctx context.Context, client redis.UniversalClient, id string) ([]string, error) {
	traces, err := client.Keys(ctx, "*"+id+"*").Result()
	if err != nil {
		return nil, err
	}
	shared, err := client.Keys(ctx, "fs:{.catalog}:*").Result()
	for _, key := range shared {
		var names []string
		switch client.Type(ctx, key).Val() {
		case "hash":
			names = client.HKeys(ctx, key).Val()
		case "zset":
			names = client.ZRange(ctx, key, 0, -1).Val()
		case "set":
			names = client.SMembers(ctx, key).Val()
		}
		if strings.Contains(strings.Join(names, " "), id) {
			traces = append(traces, key)
		}
	}
	return traces, err
}

func znodeTraces(conn *zk.Conn, znode, id string) (traces []string, err error) {
	if strings.Contains(znode, id) {
		return []string{znode}, nil
	}
	children, _, err := conn.Children(znode)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, nil
	}
	for _, child := range children {
		below, belowErr := znodeTraces(conn, path.Join(znode, child), id)
		traces, err = append(traces, below...), errors.Join(err, belowErr)
	}
	return traces, err
}

// awaitNoTrace waits until neither Redis nor ZooKeeper has anything of an activity.
func awaitNoTrace(t testing.TB, c *harness.Cluster, id string) {
	t.Helper()
	client, zookeeper := c.Redis(t), c.Process(t, stack.ZooKeeper)
	conn, _, err := zk.Connect([]string{zookeeper.Addr}, harness.Patience, zk.WithLogInfo(false))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.AddAuth("digest", []byte(zookeeper.Auth)))
	harness.WaitFor(t, "no trace of "+id, func(ctx context.Context) error {
		keys, redisErr := redisTraces(ctx, client, id)
		znodes, zkErr := znodeTraces(conn, "/flashsale", id)
		if len(keys)+len(znodes) > 0 {
			return fmt.Errorf("found in %q and %q", keys, znodes)
		}
		return errors.Join(redisErr, zkErr)
	})
}

func TestAnArchivedActivityLeavesOnlyItsOrders(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	c.Replace(t, sale.RoleCouponSync, "--archive-after", "100ms")
	definition := harness.Activity(t, harness.Coupon("c", 2), harness.Item("shoe", 499, 1))
	shop := c.Open(t, definition)
	spent, refunded := storedWin(t, c, shop.Items[0], "alice"), storedWin(t, c, shop.Items[0], "bob")
	unpaid := storedWin(t, c, shop.Items[1], "carol")
	traces, err := redisTraces(t.Context(), c.Redis(t), shop.ID)
	require.NoError(t, err)
	require.NotEmpty(t, traces)
	awaitArchived := func(id string) {
		harness.Await(t, c, activityPath(id), c.AdminToken, func(a sale.AdminActivity) bool { return a.ArchivedAt != nil })
		awaitUnlisted(t, c, id)
	}

	control(t, c, shop.ID, "end")
	endsLater := harness.Activity(t, harness.Coupon("c", 1))
	endsLater.EndsAt = time.Now().Add(200 * time.Millisecond)
	c.Put(t, endsLater)
	awaitArchived(endsLater.ID)
	require.Nil(t, c.Activity(t, shop.ID).ArchivedAt, "an unpaid order holds a unit")

	require.Equal(t, sale.OutcomeConfirmed, c.Pay(t, harness.Payment(unpaid)).Outcome)
	awaitArchived(shop.ID)
	awaitNoTrace(t, c, shop.ID)
	c.Claim(t, shop.Items[0].ClaimURL, "dave").RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)

	assert.Equal(t, spent.CouponCode, harness.Decode[sale.Order](t, c.As(t, "alice", http.MethodGet, orderPath(spent.ID), nil)).CouponCode)
	redeem := func(order sale.Order) *harness.Reply {
		return c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", map[string]string{"code": *order.CouponCode, "reference": "cart-1"})
	}
	redeem(spent).Require(t, http.StatusOK)
	c.Admin(t, http.MethodPost, adminOrderPath(refunded.ID)+"/refund", nil).Require(t, http.StatusOK)
	redeem(refunded).RequireProblem(t, http.StatusConflict, sale.CodeCouponVoid)
	assert.Len(t, exportedOrders(t, c, shop.ID), 3)

	putActivity(t, c, withStock(definition, 9)).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	c.Admin(t, http.MethodPost, activityPath(shop.ID)+"/rebuild", nil).RequireProblem(t, http.StatusConflict, sale.CodeConflict)
	requireUnits(t, c, shop.ID, sale.Counts{Available: 1, Sold: 1})
	awaitNoTrace(t, c, shop.ID)
	awaitUnlisted(t, c, shop.ID)
}
