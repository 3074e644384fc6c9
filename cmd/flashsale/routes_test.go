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
	"flashsale/internal/httpapi"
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
	require.ElementsMatch(t, withoutParameterNames(checker.Routes()), withoutParameterNames(served))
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
