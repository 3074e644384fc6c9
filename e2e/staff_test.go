package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"flashsale/e2e/harness"
	"flashsale/internal/core/sale"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/httpapi/openapi/conformance"
	"flashsale/internal/tools/stack"
	"flashsale/internal/tools/stack/stacktest"
)

const (
	keysPath = "/admin/v1/keys"
	mePath   = "/admin/v1/me"
)

func keyPath(key staff.IssuedKey) string { return fmt.Sprintf("%s/%d", keysPath, key.ID) }

// adminRoutes returns the documented ones, such as "GET /admin/v1/orders/{id}".
func adminRoutes(t *testing.T) []string {
	t.Helper()
	checker, err := conformance.New()
	require.NoError(t, err)
	return slices.DeleteFunc(checker.Routes(), func(route string) bool { return !strings.Contains(route, " /admin/") })
}

func TestAKeyWorksOnEveryServiceUntilItIsRevokedOrExpires(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	key := c.NewKey(t, staff.Viewer)
	expiring := harness.Decode[staff.IssuedKey](t, c.Admin(t, http.MethodPost, keysPath,
		map[string]any{"name": "Zoe\u0308 李", "role": "owner", "expires_at": time.Now().Add(3 * time.Second)}))
	assert.Equal(t, "Zoë 李", expiring.Name)
	services := []string{c.At(t, sale.RoleCouponSync), c.At(t, sale.RoleOrderService)}
	for _, service := range services {
		assert.Equal(t, key.Actor(), harness.Decode[staff.Actor](t, c.Bearing(t, key.Token, http.MethodGet, service+mePath, nil)))
	}
	assert.Subset(t, harness.List[staff.Key](t, c, keysPath, c.AdminToken), []staff.Key{key.Key, expiring.Key})
	assert.Empty(t, sqlTraces(t, c, strings.TrimPrefix(key.Token, staff.TokenPrefix)))

	c.Admin(t, http.MethodDelete, keyPath(key), nil).Require(t, http.StatusOK)
	c.Admin(t, http.MethodDelete, keyPath(key), nil).RequireProblem(t, http.StatusNotFound, sale.CodeNotFound)
	for _, service := range services {
		for _, token := range []string{key.Token, expiring.Token} {
			stacktest.Eventually(t, "the key's end", func() bool {
				return c.Bearing(t, token, http.MethodGet, service+mePath, nil).Code() == sale.CodeUnauthorized
			})
		}
	}

	for body, field := range map[string]string{
		`{"role": "viewer"}`:                                                    "name",
		`{"name": "a\nb", "role": "viewer"}`:                                    "name",
		`{"name": "Poll", "role": "viewer"}`:                                    "name",
		`{"name": "poll\u200b", "role": "viewer"}`:                              "name",
		`{"name": "\u200b", "role": "viewer"}`:                                  "name",
		`{"name": "a\u2028b", "role": "viewer"}`:                                "name",
		`{"name": "a\u202eb", "role": "viewer"}`:                                "name",
		`{"name": "` + key.Token + `", "role": "viewer"}`:                       "name",
		`{"name": "` + c.AdminToken + `", "role": "viewer"}`:                    "name",
		`{"name": "a", "role": "viewer", "expiresAt": "2097-01-01T00:00:00Z"}`:  "expiresAt",
		`{"name": "a", "role": "admin"}`:                                        "role",
		`{"name": "a", "role": "viewer", "expires_at": "2020-01-01T00:00:00Z"}`: "expires_at",
		`{"name": "a", "role": "viewer", "expires_at": "soon"}`:                 "expires_at",
	} {
		assert.Regexp(t, "^"+field, c.Admin(t, http.MethodPost, keysPath, body).RequireProblem(t, http.StatusBadRequest, sale.CodeInvalid).Detail, body)
	}
}

func TestManagingKeysFromTheCommandLine(t *testing.T) {
	t.Parallel()
	c, name := harness.Shared(t), harness.NewID(t)
	token := strings.TrimSpace(c.CLI(t, "keys", "create", name, "--role", "support", "--expires-at", "2099-01-01T00:00:00Z").Output(t))
	assert.Equal(t, name+" (support)\n", c.CLI(t, "whoami", "--admin-token", token).Output(t))
	requireExit(t, c.CLI(t, "keys", "--admin-token", token), 5, "forbidden")
	row := regexp.MustCompile(`(?m)^ *(\d+) +` + name + ` +support .* 209\d-`).FindStringSubmatch(c.CLI(t, "keys").Output(t))
	require.NotNil(t, row)
	assert.Contains(t, c.CLI(t, "keys", "revoke", row[1]).Output(t), name)
	assert.NotContains(t, c.CLI(t, "keys", "list").Output(t), name)
}

// The routes' ids name nothing, so nothing changes.
func TestEachRoleOpensItsRoutesAndNoOthers(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	for _, role := range staff.Roles {
		key := c.NewKey(t, role)
		for _, route := range adminRoutes(t) {
			method, template, _ := strings.Cut(route, " ")
			path := pathParameter.ReplaceAllString(template, "0")
			want := sale.CodeForbidden
			if slices.Contains(openapi.InputsOf(method, path).Roles, role) {
				want = sale.CodeInvalid
			}
			assert.Equal(t, want, c.Bearing(t, key.Token, method, path+"?colour=red&strict=true", nil).Code(), "%s as %s", route, role)
		}
		assert.Equal(t, sale.CodeNotFound, c.Bearing(t, key.Token, http.MethodGet, "/admin/v1/nothing", nil).Code(), role)
	}
}

func TestOnlySomeRolesSeeCouponCodes(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	shop := c.Open(t, harness.Activity(t, harness.Coupon("c", 1)))
	order := storedWin(t, c, shop.Items[0], harness.NewID(t))
	code, filter := *order.CouponCode, "?activity="+shop.ID
	c.Admin(t, http.MethodPost, "/admin/v1/coupons/redeem", map[string]string{"code": code, "reference": "cart-7/" + code}).Require(t, http.StatusOK)
	order = c.Stored(t, order.ID)
	showing := []string{
		adminOrderPath(order.ID), "/admin/v1/orders" + filter, "/admin/v1/orders?q=" + order.ID.String(),
		exportPath(shop.ID, "csv"), exportPath(shop.ID, "jsonl"), "/admin/v1/coupons?shopper_id=" + order.ShopperID, "/admin/v1/coupons/" + code,
	}
	paths := slices.Clone(showing)
	for _, route := range adminRoutes(t) {
		if path, reads := strings.CutPrefix(route, "GET "); reads {
			paths = append(paths, pathParameter.ReplaceAllString(path, shop.ID)+filter+"&order=desc")
		}
	}
	read := func(key staff.IssuedKey, path string) string {
		return string(c.Bearing(t, key.Token, http.MethodGet, path, nil).Body)
	}
	for _, role := range []staff.Role{staff.Viewer, staff.Editor} {
		key := c.NewKey(t, role)
		for _, path := range paths {
			assert.NotContains(t, read(key, path), code, "%s as %s", path, role)
		}
		assert.Empty(t, harness.List[sale.Order](t, c, "/admin/v1/orders?q="+code, key.Token))
		assert.Equal(t, []sale.Order{order.WithoutCodes()}, harness.List[sale.Order](t, c, "/admin/v1/orders"+filter, key.Token))
	}
	support := c.NewKey(t, staff.Support)
	for _, path := range append(showing, "/admin/v1/orders?q="+code) {
		assert.Contains(t, read(support, path), code, path)
	}
}

func TestSigningInDuringAnOutage(t *testing.T) {
	harness.Alone(t)
	c := harness.Shared(t)
	key := c.NewKey(t, staff.Support)
	me := func(token string) staff.Actor {
		return harness.Decode[staff.Actor](t, c.Bearing(t, token, http.MethodGet, mePath, nil))
	}
	for _, service := range []string{sale.RoleCouponSync, sale.RoleOrderService} {
		c.Down(t, service, syscall.SIGKILL)
		assert.Equal(t, []staff.Actor{staff.AdminToken, key.Actor()}, []staff.Actor{me(c.AdminToken), me(key.Token)}, "without %s", service)
		c.Resume(t, service)
	}

	c.Down(t, stack.MySQL, syscall.SIGKILL)
	assert.Equal(t, []staff.Actor{staff.AdminToken, staff.CheckoutToken}, []staff.Actor{me(c.AdminToken), me(c.CheckoutToken)})
	stacktest.Eventually(t, "the key to be unchecked", func() bool {
		reply := c.Bearing(t, key.Token, http.MethodGet, mePath, nil)
		require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, reply.Status)
		return reply.Code() == sale.CodeUnavailable
	})

	c.Down(t, sale.RoleCouponSync, syscall.SIGKILL)
	c.Down(t, sale.RoleOrderService, syscall.SIGKILL)
	c.Admin(t, http.MethodGet, mePath, nil).RequireProblem(t, http.StatusServiceUnavailable, sale.CodeUnavailable)
}

// sqlTraces names the columns, of any table, in which some row holds the text.
func sqlTraces(t *testing.T, c *harness.Cluster, text string) (traces []string) {
	t.Helper()
	db := c.SQL(t)
	rows, err := db.QueryContext(t.Context(), "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = DATABASE()")
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var table, column string
		var found bool
		require.NoError(t, rows.Scan(&table, &column))
		query := fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM `%s` WHERE INSTR(CAST(`%s` AS BINARY), ?))", table, column)
		require.NoError(t, db.QueryRowContext(t.Context(), query, []byte(text)).Scan(&found))
		if found {
			traces = append(traces, table+"."+column)
		}
	}
	require.NoError(t, rows.Err())
	return traces
}
