package harness

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Metric reads one series, such as `flashsale_claims_total{outcome="won"}`, at a service's base URL.
func (c *Cluster) Metric(t testing.TB, baseURL, series string) float64 {
	t.Helper()
	body := string(c.Get(t, baseURL+"/metrics").Require(t, http.StatusOK).Body)
	_, rest, found := strings.Cut(body, "\n"+series+" ")
	require.True(t, found, "%s has no series %s", baseURL, series)
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return value
}

// AwaitMetric waits until a series has that value.
func (c *Cluster) AwaitMetric(t testing.TB, baseURL, series string, want float64) {
	t.Helper()
	WaitFor(t, fmt.Sprint(series, " to be ", want), func(context.Context) error {
		if got := c.Metric(t, baseURL, series); got != want {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
}
