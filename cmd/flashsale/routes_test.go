package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	couponsync "flashsale/coupon-sync"
	"flashsale/internal/core/staff"
	"flashsale/internal/httpapi"
	"flashsale/internal/httpapi/openapi"
	"flashsale/internal/httpapi/openapi/conformance"
	"flashsale/node"
	orderservice "flashsale/order-service"
	"flashsale/web"
)

func TestOpenAPIHasExactlyTheServicesRoutes(t *testing.T) {
	checker, err := conformance.New()
	require.NoError(t, err)
	probes, pages := fiber.New(), fiber.New()
	httpapi.MountProbes(probes, prometheus.NewRegistry(), nil, nil)
	web.Mount(pages)

	served := routeNames(slices.Concat(node.Routes(), couponsync.Routes(), orderservice.Routes(), probes.GetRoutes(true)))
	pageRoutes := routeNames(pages.GetRoutes(true))
	served = slices.DeleteFunc(served, func(route string) bool { return slices.Contains(pageRoutes, route) })
	slices.Sort(served) // Two services answer GET /admin/v1/me.
	require.ElementsMatch(t, withoutParameterNames(checker.Routes()), withoutParameterNames(slices.Compact(served)))
}

func TestEveryAdminRouteNamesItsRoles(t *testing.T) {
	for _, route := range routeNames(slices.Concat(couponsync.Routes(), orderservice.Routes())) {
		if method, path, _ := strings.Cut(route, " "); strings.HasPrefix(path, "/admin/") {
			documented := openapi.InputsOf(method, path)
			require.NotNil(t, documented, route)
			require.Contains(t, documented.Roles, staff.Owner, "%s needs x-roles in openapi.yaml, and an owner may do everything", route)
			require.Subset(t, staff.Roles, documented.Roles, route)
		}
	}
}

// routeNames leaves out the HEAD route that Fiber adds for each GET.
func routeNames(routes []fiber.Route) (names []string) {
	for _, route := range routes {
		if route.Method != fiber.MethodHead {
			names = append(names, route.Method+" "+route.Path)
		}
	}
	return names
}

func withoutParameterNames(routes []string) []string {
	return strings.Split(regexp.MustCompile(`:\w+|\{\w+\}`).ReplaceAllString(strings.Join(routes, "\n"), "{}"), "\n")
}
